/* The part of `_cleave.native` that both sides have. runtime/native.pyi describes its functions. */
#include "codec.h"

/* The first kinds of message in runtime/edge.py. */
enum { RESULT, RAISED, BAD_REPLY, BAD_REQUEST };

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
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Py_BuildValue("iN()", kind, error);
}

static bool send_message(PyObject *message, PyObject *known, struct cleave_bytes *answer) {
  if (PyBytes_CheckExact(message)) {
    struct cleave_bytes bytes = {(void *)PyBytes_AsString(message), (size_t)PyBytes_Size(message)};
    return keep_input() && converse(bytes, answer);
  }
  struct encoder encoder;
  bool is_sent = encode(&encoder, message, known, false) && keep_input() &&
                 converse(bytes_of(&encoder), answer);
  finish(&encoder);
  return is_sent;
}

static PyObject *exchange(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  if (count != 3 || !PyList_CheckExact(arguments[1]) || !PyList_CheckExact(arguments[2]))
    return PyErr_Format(PyExc_TypeError, "exchange takes a message and two lists");
  /* A collection could use the line, so nothing is allocated while an answer lies unread. */
  PyObject *arrived = PyList_New(0), *result = NULL;
  struct cleave_bytes answer;
  if (arrived && send_message(arguments[0], arguments[1], &answer)) {
    bool replies = is_reply(answer);
    PyObject *message = decode_answer(answer, replies ? arguments[2] : arrived);
    if (message && !(PyTuple_CheckExact(message) && PyTuple_Size(message) > 0)) {
      Py_CLEAR(message);
      PyErr_SetString(PyExc_ValueError, "a message across the enclave's boundary is malformed");
    }
    message = message ? message : failure_as_message(replies ? BAD_REPLY : BAD_REQUEST);
    result = message ? PyTuple_Pack(2, message, arrived) : NULL;
    Py_XDECREF(message);
  }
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
