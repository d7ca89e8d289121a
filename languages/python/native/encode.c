/* Walks a value, and writes its tokens. A hook can change any container, so no size is trusted. */
#include "codec.h"

/* `describe` gives this kind with a head that is to cross in the value's place. */
enum { REPLACED = 0 };

static bool put(struct encoder *, PyObject *, int depth);

static bool fail(PyObject *type, const char *text) {
  PyErr_SetString(type, text);
  return false;
}

/* Takes over a new reference, which may be null. */
static bool put_new(struct encoder *encoder, PyObject *value, int depth) {
  bool is_put = value && put(encoder, value, depth);
  Py_XDECREF(value);
  return is_put;
}

static bool put_big(struct encoder *encoder, PyObject *value, bool is_negative) {
  PyObject *magnitude = is_negative ? PyNumber_Invert(value) : Py_NewRef(value);
  PyObject *bits = magnitude ? PyObject_CallMethod(magnitude, "bit_length", NULL) : NULL;
  Py_ssize_t size = bits ? (PyLong_AsSsize_t(bits) + 7) / 8 : 0;
  PyObject *bytes = bits ? PyObject_CallMethod(magnitude, "to_bytes", "ns", size, "big") : NULL;
  Py_XDECREF(magnitude);
  Py_XDECREF(bits);
  cleave_put_tag(&encoder->writer, is_negative ? CLEAVE_TAG_NEGATIVE_BIG : CLEAVE_TAG_BIG);
  return put_new(encoder, bytes, 0);
}

static bool put_text(struct encoder *encoder, PyObject *value) {
  Py_ssize_t size;
  const char *text = PyUnicode_AsUTF8AndSize(value, &size);
  if (text) {
    cleave_put_text(&encoder->writer, text, (size_t)size);
    return true;
  }
  PyErr_Clear();
  cleave_put_tag(&encoder->writer, TAG_SURROGATES);
  return put_new(encoder, PyUnicode_AsEncodedString(value, "utf-8", "surrogatepass"), 0);
}

static bool put_tuple(struct encoder *encoder, PyObject *tuple, int depth) {
  Py_ssize_t count = PyTuple_Size(tuple);
  cleave_put_array(&encoder->writer, (size_t)count);
  for (Py_ssize_t i = 0; i < count; i++)
    if (!put(encoder, PyTuple_GetItem(tuple, i), depth))
      return false;
  return count >= 0;
}

/* The contents of a buffer are a view, which is written as bytes without another copy. */
static bool put_contents(struct encoder *encoder, PyObject *contents, int depth) {
  Py_buffer view;
  if (!PyMemoryView_Check(contents))
    return put_tuple(encoder, contents, depth);
  if (PyObject_GetBuffer(contents, &view, PyBUF_SIMPLE) < 0)
    return false;
  cleave_put_array(&encoder->writer, 1);
  cleave_put_bytes(&encoder->writer, view.buf, (size_t)view.len);
  PyBuffer_Release(&view);
  return true;
}

static bool put_list(struct encoder *encoder, PyObject *list, int depth) {
  Py_ssize_t count = PyList_Size(list);
  cleave_put_tag(&encoder->writer, TAG_LIST);
  cleave_put_array(&encoder->writer, (size_t)count);
  for (Py_ssize_t i = 0; i < count; i++)
    if (!put_new(encoder, Py_XNewRef(PyList_GetItem(list, i)), depth))
      return false;
  return true;
}

static bool put_dict(struct encoder *encoder, PyObject *dict, int depth) {
  Py_ssize_t count = PyDict_Size(dict), position = 0;
  cleave_put_map(&encoder->writer, (size_t)count);
  for (PyObject *key, *value; count > 0; count--) {
    if (!PyDict_Next(dict, &position, &key, &value))
      return fail(PyExc_RuntimeError, "a dict changed size while it was being copied");
    Py_INCREF(value);
    bool is_put = put_new(encoder, Py_NewRef(key), depth) && put(encoder, value, depth);
    Py_DECREF(value);
    if (!is_put)
      return false;
  }
  return true;
}

static bool put_set(struct encoder *encoder, PyObject *set, enum tag tag, int depth) {
  encoder->is_reshaped = true;
  cleave_put_tag(&encoder->writer, tag);
  return put_new(encoder, PySequence_Tuple(set), depth - 1);
}

static bool set_number(struct encoder *encoder, PyObject *value, Py_ssize_t index) {
  PyObject *id = PyLong_FromVoidPtr(value), *number = PyLong_FromSsize_t(index);
  bool is_set = id && number && PyDict_SetItem(encoder->numbers, id, number) == 0;
  Py_XDECREF(id);
  Py_XDECREF(number);
  return is_set;
}

/* Most messages have no mutable object, and so do without these. */
static bool prepare_numbers(struct encoder *encoder) {
  if (encoder->numbers)
    return true;
  if (!(encoder->known || (encoder->known = PyList_New(0))) || !(encoder->numbers = PyDict_New()))
    return false;
  for (Py_ssize_t i = 0; i < PyList_Size(encoder->known); i++)
    if (!set_number(encoder, PyList_GetItem(encoder->known, i), i))
      return false;
  return true;
}

static bool number(struct encoder *encoder, PyObject *value) {
  return set_number(encoder, value, PyList_Size(encoder->known)) &&
         PyList_Append(encoder->known, value) == 0;
}

static bool put_described(struct encoder *encoder, PyObject *value, int depth) {
  PyObject *mode = encoder->is_plain ? Py_True : Py_False, *head, *contents;
  PyObject *parts = PyObject_CallFunctionObjArgs(hooks.describe, value, mode, NULL);
  int kind;
  bool is_put = parts && PyArg_ParseTuple(parts, "iOO", &kind, &head, &contents);
  if (is_put && kind == REPLACED) {
    encoder->is_reshaped = true;
    is_put = put(encoder, head, depth);
  } else if (is_put) {
    cleave_put_tag(&encoder->writer, contents == Py_None ? TAG_DESCRIBED : TAG_FILLED);
    cleave_put_integer(&encoder->writer, kind);
    is_put = put(encoder, head, depth);
    if (is_put && contents != Py_None)
      is_put = number(encoder, value) && put_contents(encoder, contents, depth);
  }
  Py_XDECREF(parts);
  return is_put;
}

static bool put_object(struct encoder *encoder, PyObject *value, int depth) {
  PyObject *id = prepare_numbers(encoder) ? PyLong_FromVoidPtr(value) : NULL;
  if (!id)
    return false;
  PyObject *known_as = PyDict_GetItem(encoder->numbers, id);
  bool is_spoiled = PyDict_GetItem(hooks.spoiled, id);
  Py_DECREF(id);
  if (is_spoiled)
    return put_described(encoder, value, depth);
  if (known_as) {
    cleave_put_tag(&encoder->writer, TAG_KNOWN);
    return put(encoder, known_as, depth);
  }
  if (PyList_CheckExact(value))
    return number(encoder, value) && put_list(encoder, value, depth);
  if (PyDict_CheckExact(value))
    return number(encoder, value) && put_dict(encoder, value, depth);
  if (PySet_CheckExact(value))
    return number(encoder, value) && put_set(encoder, value, TAG_SET, depth);
  if (PyFrozenSet_CheckExact(value))
    return put_set(encoder, value, TAG_FROZENSET, depth);
  return put_described(encoder, value, depth);
}

static bool is_written(const struct cleave_writer *writer) {
  if (writer->failure == CLEAVE_TOO_LONG)
    return fail(PyExc_ValueError, "data of more than 1 GiB cannot cross the enclave's boundary");
  return !writer->failure || fail(PyExc_MemoryError, "no memory is left for a message");
}

static bool put(struct encoder *encoder, PyObject *value, int depth) {
  struct cleave_writer *writer = &encoder->writer;
  if (PyLong_CheckExact(value)) {
    int overflow;
    long long integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow)
      return put_big(encoder, value, overflow < 0);
    cleave_put_integer(writer, integer);
  } else if (PyFloat_CheckExact(value)) {
    cleave_put_float(writer, PyFloat_AsDouble(value));
  } else if (PyUnicode_CheckExact(value)) {
    return put_text(encoder, value);
  } else if (value == Py_None) {
    cleave_put_simple(writer, CLEAVE_NULL);
  } else if (PyBool_Check(value)) {
    cleave_put_simple(writer, value == Py_True ? CLEAVE_TRUE : CLEAVE_FALSE);
  } else if (PyBytes_CheckExact(value)) {
    cleave_put_bytes(writer, PyBytes_AsString(value), (size_t)PyBytes_Size(value));
  } else if (depth >= DEEPEST) {
    return fail(PyExc_ValueError,
                "data that is nested over 500 deep cannot cross the enclave's boundary");
  } else if (!is_written(writer)) {
    return false;
  } else {
    return (PyTuple_CheckExact(value) ? put_tuple : put_object)(encoder, value, depth + 1);
  }
  return true;
}

/* The last encoder's room, for the next one. */
static struct cleave_writer spare;

bool encode(struct encoder *encoder, PyObject *value, PyObject *known, bool is_plain) {
  *encoder = (struct encoder){spare, Py_XNewRef(known), .is_plain = is_plain};
  spare = (struct cleave_writer){0};
  return put(encoder, value, 0) && is_written(&encoder->writer);
}

void finish(struct encoder *encoder) {
  bool has_spare = spare.start;
  cleave_clear_writer(&encoder->writer, has_spare);
  if (!has_spare)
    spare = encoder->writer;
  Py_CLEAR(encoder->known);
  Py_CLEAR(encoder->numbers);
}
