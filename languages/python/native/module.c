/* The part of `_cleave.native` that both sides have. runtime/native.pyi describes its functions. */
#include "codec.h"

struct hooks hooks;

static PyObject *configure(PyObject *module, PyObject *arguments) {
  if (!PyArg_ParseTuple(arguments, "OOOO!", &hooks.describe, &hooks.revive, &hooks.fill,
                        &PyDict_Type, &hooks.spoiled))
    return NULL;
  /* The hooks last as long as the process. */
  Py_INCREF(arguments);
  Py_RETURN_NONE;
}

static bool is_reply(struct cleave_bytes message) {
  struct cleave_token token;
  return cleave_take(&message, &token) == CLEAVE_ARRAY &&
         cleave_take(&message, &token) == CLEAVE_INTEGER && token.count <= RAISED;
}

static PyObject *failure_as_message(int kind) {
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  PyErr_NormalizeException(&type, &error, &traceback);
  if (traceback)
    PyException_SetTraceback(error, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Py_BuildValue("iN()", kind, error);
}

static bool send_message(PyObject *message, PyObject *known, struct cleave_bytes *answer) {
  if (PyBytes_CheckExact(message)) {
    struct cleave_bytes bytes = {(void *)PyBytes_AsString(message), (size_t)PyBytes_Size(message)};
    return keep_input() && converse(message, bytes, answer);
  }
  struct encoder encoder;
  bool is_sent = encode(&encoder, message, known, false) && keep_input() &&
                 converse(message, bytes_of(&encoder), answer);
  finish(&encoder);
  return is_sent;
}

PyObject *send_and_receive(PyObject *outgoing, PyObject *known, PyObject *pending,
                           PyObject *arrived) {
  struct cleave_bytes answer;
  if (!send_message(outgoing, known, &answer))
    return NULL;
  bool replies = is_reply(answer);
  PyObject *message = decode_answer(answer, replies ? pending : arrived);
  if (message && !(PyTuple_CheckExact(message) && PyTuple_Size(message) > 0)) {
    Py_CLEAR(message);
    PyErr_SetString(PyExc_ValueError, "a message across the enclave's boundary is malformed");
  }
  return message ? message : failure_as_message(replies ? BAD_REPLY : FAILED);
}

/* Takes over a call that has nothing to copy back, and returns the next message. If it fails, that
 * is one by which runtime/edge.py takes the rest. */
static PyObject *serve(PyObject *request, PyObject *callee, PyObject *pending, PyObject *arrived) {
  Py_INCREF(callee);
  PyObject *value = PyObject_Call(callee, PyTuple_GetItem(request, 2), NULL);
  PyObject *next = value ? NULL : failure_as_message(FAILED);
  Py_DECREF(request);
  bool may_reply = note_served(callee);
  if (!value)
    return next;
  /* These are all singletons. */
  PyObject *kind = PyLong_FromLong(RESULT), *no_changes = PyTuple_New(0);
  PyObject *reply = PyTuple_Pack(3, kind, value, no_changes);
  if (!may_reply || !reply || !(next = send_and_receive(reply, NULL, pending, arrived))) {
    PyErr_Clear();
    next = Py_BuildValue("iO", SERVED, value);
  }
  Py_XDECREF(reply);
  Py_DECREF(no_changes);
  Py_DECREF(kind);
  Py_DECREF(value);
  return next;
}

static PyObject *exchange(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  if (count != 3 || !PyList_CheckExact(arguments[1]) || !PyList_CheckExact(arguments[2]))
    return PyErr_Format(PyExc_TypeError, "exchange takes a message and two lists");
  /* A collection could use the line, so this is not allocated while an answer lies unread. */
  PyObject *arrived = PyList_New(0), *pending = arguments[2], *callee;
  PyObject *message =
      arrived ? send_and_receive(arguments[0], arguments[1], pending, arrived) : NULL;
  while (message && (callee = quick_callee(message)) && PyList_Size(arrived) == 0)
    message = serve(message, callee, pending, arrived);
  PyObject *result = message ? PyTuple_Pack(2, message, arrived) : NULL;
  Py_XDECREF(message);
  Py_XDECREF(arrived);
  return result;
}

static PyObject *encode_value(PyObject *module, PyObject *arguments) {
  PyObject *value, *bytes = NULL;
  int is_plain;
  if (!PyArg_ParseTuple(arguments, "Op", &value, &is_plain))
    return NULL;
  struct encoder encoder;
  if (encode(&encoder, value, NULL, is_plain))
    bytes = PyBytes_FromStringAndSize((char *)encoder.writer.start, encoder.writer.size);
  finish(&encoder);
  return bytes;
}

static PyObject *decode_value(PyObject *module, PyObject *bytes) {
  char *start;
  Py_ssize_t size;
  if (PyBytes_AsStringAndSize(bytes, &start, &size) < 0)
    return NULL;
  return decode((struct cleave_bytes){(void *)start, (size_t)size}, NULL);
}

static bool holds(PyObject *view, PyObject *bytes) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(view, &buffer, PyBUF_SIMPLE) < 0) {
    PyErr_Clear();
    return false;
  }
  bool is_equal = buffer.len == PyBytes_Size(bytes) &&
                  memcmp(buffer.buf, PyBytes_AsString(bytes), (size_t)buffer.len) == 0;
  PyBuffer_Release(&buffer);
  return is_equal;
}

static bool are_same(PyObject *one, PyObject *other, int depth) {
  if (one == other)
    return true;
  if (Py_TYPE(one) != Py_TYPE(other) || depth > DEEPEST)
    return false;
  if (PyFloat_CheckExact(one)) {
    double both[] = {PyFloat_AsDouble(one), PyFloat_AsDouble(other)};
    return memcmp(both, both + 1, sizeof *both) == 0;
  }
  if (PyLong_CheckExact(one) || PyUnicode_CheckExact(one) || PyBytes_CheckExact(one))
    return PyObject_RichCompareBool(one, other, Py_EQ) == 1;
  if (!PyTuple_CheckExact(one) || PyTuple_Size(one) != PyTuple_Size(other))
    return false;
  for (Py_ssize_t i = PyTuple_Size(one); i-- > 0;)
    if (!are_same(PyTuple_GetItem(one, i), PyTuple_GetItem(other, i), depth + 1))
      return false;
  return true;
}

static PyObject *same(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  if (count != 2)
    return PyErr_Format(PyExc_TypeError, "same takes two values");
  if (PyBytes_CheckExact(arguments[0]) && PyMemoryView_Check(arguments[1]))
    return PyBool_FromLong(holds(arguments[1], arguments[0]));
  return PyBool_FromLong(are_same(arguments[0], arguments[1], 0));
}

static PyMethodDef functions[] = {
    {"configure", configure, METH_VARARGS},
    {"exchange", (PyCFunction)(void (*)(void))exchange, METH_FASTCALL},
    {"encode", encode_value, METH_VARARGS},
    {"decode", decode_value, METH_O},
    {"same", (PyCFunction)(void (*)(void))same, METH_FASTCALL},
    {NULL},
};

PyObject *create_module(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_cleave.native", NULL, -1, functions};
  PyObject *module = PyModule_Create(&definition);
  if (module && PyModule_AddFunctions(module, side_functions) < 0)
    Py_CLEAR(module);
  return module;
}
