/* The host's half of `_cleave.native`. It keeps to the limited API, so any later CPython loads it.
 */
#include "codec.h"

static PyObject *on_notices, *on_stop;
/* They came with the answer that is about to be decoded. */
static struct cleave_bytes notices;

static PyObject *attend(PyObject *module, PyObject *arguments) {
  if (!PyArg_ParseTuple(arguments, "OO", &on_notices, &on_stop))
    return NULL;
  Py_INCREF(arguments);
  Py_RETURN_NONE;
}

/* The host has chores before each reply. */
PyObject *quick_callee(PyObject *request) { return NULL; }
void note_served(PyObject *callee) {}

bool converse(PyObject *message, struct cleave_bytes bytes, struct cleave_bytes *answer) {
  static bool has_started;
  struct cleave_reply reply;
  PyThreadState *thread = PyEval_SaveThread();
  if (!has_started)
    cleave_script_receive(&reply);
  has_started = true;
  cleave_script_send(bytes.start, bytes.size);
  bool is_running = cleave_script_receive(&reply);
  PyEval_RestoreThread(thread);
  if (is_running) {
    *answer = reply.message;
    notices = reply.notices;
    return true;
  }
  const char *phrase = cleave_script_phrase(reply.stop.cause);
  PyObject *error = PyObject_CallFunction(on_stop, "sII", phrase, reply.stop.file, reply.stop.line);
  if (error)
    PyErr_SetObject((PyObject *)Py_TYPE(error), error);
  Py_XDECREF(error);
  return false;
}

/* The message may still use a handle that the notices give back, so they come after it. */
PyObject *decode_answer(struct cleave_bytes answer, PyObject *known) {
  if (notices.size == 0)
    return decode(answer, known);
  PyObject *heard = PyBytes_FromStringAndSize((char *)notices.start, (Py_ssize_t)notices.size);
  PyObject *message = heard ? decode(answer, known) : NULL;
  PyObject *result = message ? PyObject_CallFunctionObjArgs(on_notices, heard, NULL) : NULL;
  if (!result)
    Py_CLEAR(message);
  Py_XDECREF(result);
  Py_XDECREF(heard);
  return message;
}

PyMethodDef side_functions[] = {{"attend", attend, METH_VARARGS}, {NULL}};

/* The enclave starts its interpreters while the host imports what the script needs. */
PyMODINIT_FUNC PyInit_native(void) {
  cleave_script_send("", 0);
  return create_module();
}
