/* Builds a value from tokens that may be hostile. */
#include "codec.h"

struct decoder {
  struct cleave_bytes rest;
  PyObject *known;
  /* Holds `rest` once `keep_input` has moved it. */
  void *copy;
};

/* The one whose input the line's next use would overwrite. */
static struct decoder *exposed;

static PyObject *take(struct decoder *, int depth);

static PyObject *malformed(void) {
  PyErr_SetString(PyExc_ValueError, "a message across the enclave's boundary is malformed");
  return NULL;
}

static bool expect(struct decoder *decoder, enum cleave_token_kind kind,
                   struct cleave_token *token) {
  return cleave_take(&decoder->rest, token) == kind || malformed();
}

/* Takes over a new reference, which may be null, and gives it back with a number. */
static PyObject *numbered(struct decoder *decoder, PyObject *value) {
  if (!decoder->known && value)
    decoder->known = PyList_New(0);
  if (value && (!decoder->known || PyList_Append(decoder->known, value) < 0))
    Py_CLEAR(value);
  return value;
}

static PyObject *take_tuple(struct decoder *decoder, uint64_t count, int depth) {
  PyObject *tuple = PyTuple_New((Py_ssize_t)count);
  for (Py_ssize_t i = 0; tuple && i < (Py_ssize_t)count; i++) {
    PyObject *item = take(decoder, depth);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0)
      Py_CLEAR(tuple);
  }
  return tuple;
}

/* A hook can see the container meanwhile, so it never has an empty slot. */
static PyObject *take_items(struct decoder *decoder, PyObject *container,
                            int (*add)(PyObject *, PyObject *), int depth) {
  struct cleave_token array;
  if (container && !expect(decoder, CLEAVE_ARRAY, &array))
    Py_CLEAR(container);
  for (uint64_t i = 0; container && i < array.count; i++) {
    PyObject *item = take(decoder, depth);
    if (!item || add(container, item) < 0)
      Py_CLEAR(container);
    Py_XDECREF(item);
  }
  return container;
}

static PyObject *take_dict(struct decoder *decoder, uint64_t count, int depth) {
  PyObject *dict = numbered(decoder, PyDict_New());
  for (; dict && count > 0; count--) {
    PyObject *key = take(decoder, depth), *value = key ? take(decoder, depth) : NULL;
    if (!value || PyDict_SetItem(dict, key, value) < 0)
      Py_CLEAR(dict);
    Py_XDECREF(key);
    Py_XDECREF(value);
  }
  return dict;
}

static PyObject *take_big(struct decoder *decoder, bool is_negative) {
  struct cleave_token token;
  PyObject *bytes = expect(decoder, CLEAVE_BYTES, &token)
                        ? PyBytes_FromStringAndSize((char *)token.start, (Py_ssize_t)token.count)
                        : NULL;
  PyObject *type = (PyObject *)&PyLong_Type;
  PyObject *magnitude = bytes ? PyObject_CallMethod(type, "from_bytes", "Ns", bytes, "big") : NULL;
  if (!magnitude || !is_negative)
    return magnitude;
  PyObject *value = PyNumber_Invert(magnitude);
  Py_DECREF(magnitude);
  return value;
}

static PyObject *take_described(struct decoder *decoder, bool is_filled, int depth) {
  struct cleave_token kind, array;
  PyObject *head = expect(decoder, CLEAVE_INTEGER, &kind) ? take(decoder, depth) : NULL;
  if (!head)
    return NULL;
  PyObject *value = PyObject_CallFunction(hooks.revive, "LNi", kind.integer, head, is_filled);
  if (!is_filled || !(value = numbered(decoder, value)))
    return value;
  PyObject *contents =
      expect(decoder, CLEAVE_ARRAY, &array) ? take_tuple(decoder, array.count, depth) : NULL;
  PyObject *result =
      contents ? PyObject_CallFunctionObjArgs(hooks.fill, value, contents, NULL) : NULL;
  if (!result)
    Py_CLEAR(value);
  Py_XDECREF(result);
  Py_XDECREF(contents);
  return value;
}

static PyObject *take_tagged(struct decoder *decoder, uint64_t tag, int depth) {
  struct cleave_token token;
  switch (tag) {
  case CLEAVE_TAG_BIG:
  case CLEAVE_TAG_NEGATIVE_BIG:
    return take_big(decoder, tag == CLEAVE_TAG_NEGATIVE_BIG);
  case TAG_LIST:
    return take_items(decoder, numbered(decoder, PyList_New(0)), PyList_Append, depth);
  case TAG_SET:
    return take_items(decoder, numbered(decoder, PySet_New(NULL)), PySet_Add, depth);
  case TAG_FROZENSET:
    return take_items(decoder, PyFrozenSet_New(NULL), PySet_Add, depth);
  case TAG_SURROGATES:
    if (!expect(decoder, CLEAVE_BYTES, &token))
      return NULL;
    /* Its error handler allocates, and so can run a finalizer. */
    PyObject *bytes = PyBytes_FromStringAndSize((char *)token.start, (Py_ssize_t)token.count);
    PyObject *text = bytes ? PyUnicode_FromEncodedObject(bytes, "utf-8", "surrogatepass") : NULL;
    Py_XDECREF(bytes);
    return text;
  case TAG_KNOWN:
    if (!expect(decoder, CLEAVE_INTEGER, &token) || !decoder->known ||
        token.count >= (uint64_t)PyList_Size(decoder->known))
      return malformed();
    return Py_NewRef(PyList_GetItem(decoder->known, token.integer));
  case TAG_DESCRIBED:
  case TAG_FILLED:
    return take_described(decoder, tag == TAG_FILLED, depth);
  default:
    return malformed();
  }
}

static PyObject *take(struct decoder *decoder, int depth) {
  struct cleave_token token;
  switch (depth > DEEPEST ? CLEAVE_MALFORMED : cleave_take(&decoder->rest, &token)) {
  case CLEAVE_INTEGER:
    return PyLong_FromLongLong(token.integer);
  case CLEAVE_FLOAT:
    return PyFloat_FromDouble(token.real);
  case CLEAVE_TEXT:
    return PyUnicode_FromStringAndSize((const char *)token.start, (Py_ssize_t)token.count);
  case CLEAVE_BYTES:
    return PyBytes_FromStringAndSize((const char *)token.start, (Py_ssize_t)token.count);
  case CLEAVE_ARRAY:
    return take_tuple(decoder, token.count, depth + 1);
  case CLEAVE_MAP:
    return take_dict(decoder, token.count, depth + 1);
  case CLEAVE_TAG:
    return take_tagged(decoder, token.count, depth + 1);
  case CLEAVE_SIMPLE:
    if (token.count == CLEAVE_UNDEFINED)
      return malformed();
    return Py_NewRef(token.count == CLEAVE_NULL   ? Py_None
                     : token.count == CLEAVE_TRUE ? Py_True
                                                  : Py_False);
  default:
    return malformed();
  }
}

bool keep_input(void) {
  if (!exposed)
    return true;
  if (!(exposed->copy = PyMem_Malloc(exposed->rest.size)))
    return PyErr_NoMemory();
  exposed->rest.start = memcpy(exposed->copy, exposed->rest.start, exposed->rest.size);
  exposed = NULL;
  return true;
}

PyObject *decode(struct cleave_bytes bytes, PyObject *known) {
  if (!keep_input())
    return NULL;
  struct decoder decoder = {bytes, Py_XNewRef(known), NULL};
  exposed = &decoder;
  PyObject *value = take(&decoder, 0);
  exposed = NULL;
  PyMem_Free(decoder.copy);
  Py_XDECREF(decoder.known);
  if (!value || decoder.rest.size == 0)
    return value;
  Py_DECREF(value);
  return malformed();
}
