/* The host's half of `_cleave.native`. It keeps to the limited API, so any later CPython loads it.
 */
#include "codec.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static PyObject *on_notices, *on_stop, *acquire, *release, *follow;
/* They came with the answer that is about to be decoded. */
static struct cleave_bytes notices;

/* Python acts on Ctrl-C only once the enclave has answered, which may be never. */
static volatile sig_atomic_t is_waiting, is_interrupted;
static struct sigaction pythons;

static void on_interrupt(int number) {
  static const char text[] = "cleave: the enclave is at work; interrupt again to end at once\n";
  int kept = errno;
  if (is_waiting && is_interrupted) {
    signal(number, SIG_DFL);
    raise(number);
  } else if (is_waiting) {
    is_interrupted = true;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
  }
  errno = kept;
  pythons.sa_handler(number);
}

static void notice_interrupts(void) {
  sigaction(SIGINT, NULL, &pythons);
  struct sigaction ours = pythons;
  ours.sa_handler = on_interrupt;
  bool is_handled = pythons.sa_handler != SIG_DFL && pythons.sa_handler != SIG_IGN;
  if (is_handled && !(pythons.sa_flags & SA_SIGINFO))
    sigaction(SIGINT, &ours, NULL);
}

static PyObject *attend(PyObject *module, PyObject *arguments) {
  if (!PyArg_ParseTuple(arguments, "OOOOO", &on_notices, &on_stop, &acquire, &release, &follow))
    return NULL;
  Py_INCREF(arguments);
  Py_RETURN_NONE;
}

/* The host has chores before each reply. */
PyObject *quick_callee(PyObject *request) { return NULL; }
bool note_served(PyObject *callee) { return false; }

bool converse(PyObject *message, struct cleave_bytes bytes, struct cleave_bytes *answer) {
  static bool has_started;
  struct cleave_reply reply;
  PyThreadState *thread = PyEval_SaveThread();
  is_waiting = true;
  if (!has_started)
    cleave_script_receive(&reply);
  has_started = true;
  cleave_script_send(bytes.start, bytes.size);
  bool is_running = cleave_script_receive(&reply);
  is_waiting = is_interrupted = false;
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

static PyObject *result_of(PyObject *request) {
  PyObject *sent = PyList_New(0), *arrived = PyList_New(0), *result = NULL;
  PyObject *message = sent && arrived ? send_and_receive(request, sent, sent, arrived) : NULL;
  if (message) {
    bool is_plain_result = PyLong_AsLong(PyTuple_GetItem(message, 0)) == RESULT &&
                           PyTuple_Size(PyTuple_GetItem(message, 2)) == 0;
    result = is_plain_result ? Py_NewRef(PyTuple_GetItem(message, 1))
                             : PyObject_CallFunctionObjArgs(follow, message, arrived, sent, NULL);
  }
  Py_XDECREF(message);
  Py_XDECREF(arrived);
  Py_XDECREF(sent);
  return result;
}

static bool call_method(PyObject *method) {
  PyObject *result = PyObject_CallNoArgs(method);
  Py_XDECREF(result);
  return result;
}

static PyObject *ask(PyObject *module, PyObject *request) {
  if (!call_method(acquire))
    return NULL;
  PyObject *result = result_of(request), *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  call_method(release);
  PyErr_Restore(type, error, traceback);
  return result;
}

PyMethodDef side_functions[] = {{"attend", attend, METH_VARARGS}, {"ask", ask, METH_O}, {NULL}};

/* The enclave starts its interpreters while the host imports what the script needs. */
PyMODINIT_FUNC PyInit_native(void) {
  cleave_script_send("", 0);
  notice_interrupts();
  return create_module();
}
