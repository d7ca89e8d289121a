/* A world's half of `_cleave.native`: the events of the pair. */
#include "codec.h"

static PyObject *on_disagreement, *exported, *served, *borrowed;
/* The public world's, which is no use to encode. */
static PyObject *unknown;

static PyObject *attend(PyObject *module, PyObject *arguments) {
  if (!PyArg_ParseTuple(arguments, "OO!O!OO!", &on_disagreement, &PyDict_Type, &exported,
                        &PyList_Type, &served, &unknown, &PyDict_Type, &borrowed))
    return NULL;
  Py_INCREF(arguments);
  Py_RETURN_NONE;
}

PyObject *quick_callee(PyObject *request) {
  PyObject **fields = &PyTuple_GET_ITEM(request, 0);
  bool is_simple = PyTuple_GET_SIZE(request) == 4 && PyLong_CheckExact(fields[0]) &&
                   PyLong_AsLongAndOverflow(fields[0], &(int){0}) == CALL &&
                   PyLong_CheckExact(fields[1]) && PyTuple_CheckExact(fields[2]) &&
                   fields[3] == Py_None;
  return is_simple ? PyDict_GetItemWithError(exported, fields[1]) : NULL;
}

bool note_served(PyObject *callee) {
  PyList_SetItem(served, 0, callee);
  return PyDict_GET_SIZE(borrowed) == 0;
}

/* Only the public world hears of a disagreement, and its hook stops with the place. */
static void stop_if_disagreed(int outcome, PyObject *message) {
  if (outcome == CLEAVE_DISAGREED) {
    PyErr_Clear();
    PyObject_CallOneArg(on_disagreement, message);
    cleave_script_stop(CLEAVE_DIVERGED, 0, 0);
  }
}

static bool has_passed(int outcome) {
  stop_if_disagreed(outcome, Py_None);
  if (outcome == 0)
    return true;
  errno = outcome;
  return PyErr_SetFromErrno(PyExc_OSError);
}

bool converse(PyObject *message, struct cleave_bytes bytes, struct cleave_bytes *answer) {
  int outcome = cleave_script_exchange(bytes.start, bytes.size, answer);
  stop_if_disagreed(outcome, message);
  if (outcome != 0)
    cleave_script_stop(CLEAVE_OUT_OF_MEMORY, 0, 0);
  return true;
}

PyObject *decode_answer(struct cleave_bytes answer, PyObject *known) {
  return decode(answer, known);
}

static PyObject *bytes_after(int outcome, const struct cleave_bytes *answer) {
  if (!has_passed(outcome))
    return NULL;
  return PyBytes_FromStringAndSize((const char *)answer->start, (Py_ssize_t)answer->size);
}

static bool is_scalar(PyObject *value) {
  return PyLong_CheckExact(value) || PyFloat_CheckExact(value) || PyUnicode_CheckExact(value) ||
         PyBytes_CheckExact(value) || PyBool_Check(value);
}

/* Each world keeps its own object if that is just like the copy, so that aliases of it agree. An
 * empty release says that it is not plain data. */
static PyObject *release(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  if (count != 2)
    return PyErr_Format(PyExc_TypeError, "declassify takes one value");
  uint32_t site = (uint32_t)PyLong_AsLong(arguments[0]);
  PyObject *value = arguments[1], *result = NULL;
  struct encoder encoder = {0};
  struct cleave_bytes own = {0}, answer;
  bool is_wanted = cleave_script_is_secret() || !(value == unknown || is_scalar(value));
  if (is_wanted && encode(&encoder, value, NULL, true))
    own = bytes_of(&encoder);
  PyErr_Clear();
  if (keep_input() && has_passed(cleave_script_release(site, own.start, own.size, &answer))) {
    bool is_own = own.size == answer.size && !encoder.is_reshaped &&
                  (own.start == answer.start || memcmp(own.start, answer.start, own.size) == 0);
    if (answer.size == 0)
      PyErr_SetString(PyExc_TypeError,
                      "declassify takes plain data, of up to 1 GiB and 500 levels");
    else
      result = is_own ? Py_NewRef(value) : decode(answer, NULL);
  }
  if (is_wanted)
    finish(&encoder);
  return result;
}

static PyObject *transform(PyObject *arguments, typeof(cleave_script_seal) *event) {
  const char *label, *start;
  Py_ssize_t size;
  struct cleave_bytes answer;
  if (!PyArg_ParseTuple(arguments, "sy#", &label, &start, &size) || !keep_input())
    return NULL;
  return bytes_after(event(label, start, (size_t)size, &answer), &answer);
}

static PyObject *seal(PyObject *module, PyObject *arguments) {
  return transform(arguments, cleave_script_seal);
}

static PyObject *unseal(PyObject *module, PyObject *arguments) {
  return transform(arguments, cleave_script_unseal);
}

static PyObject *provision(PyObject *module, PyObject *arguments) {
  int socket;
  const uint8_t *owner;
  Py_ssize_t size;
  struct cleave_bytes answer;
  if (!PyArg_ParseTuple(arguments, "iy#", &socket, &owner, &size) || !keep_input())
    return NULL;
  return bytes_after(size == 32 ? cleave_script_provision(socket, owner, &answer) : EINVAL,
                     &answer);
}

static PyObject *random_bytes(PyObject *module, PyObject *number) {
  Py_ssize_t size = PyLong_AsSsize_t(number);
  PyObject *bytes = PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(NULL, size);
  if (bytes)
    cleave_script_random(PyBytes_AS_STRING(bytes), (size_t)size);
  return bytes;
}

static PyObject *notice(PyObject *module, PyObject *bytes) {
  if (!PyBytes_CheckExact(bytes))
    return PyErr_Format(PyExc_TypeError, "a notice is bytes");
  cleave_script_notice(PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes));
  Py_RETURN_NONE;
}

static PyObject *files(PyObject *module, PyObject *lengths) {
  if (!PyBytes_CheckExact(lengths))
    return PyErr_Format(PyExc_TypeError, "the lengths are bytes");
  cleave_script_files((const uint32_t *)PyBytes_AS_STRING(Py_NewRef(lengths)),
                      (size_t)PyBytes_GET_SIZE(lengths) / sizeof(uint32_t));
  Py_RETURN_NONE;
}

static PyObject *blame(PyObject *module, PyObject *arguments) {
  unsigned cause, file, line;
  if (!PyArg_ParseTuple(arguments, "III", &cause, &file, &line))
    return NULL;
  cleave_script_blame(cause, file, line);
  Py_RETURN_NONE;
}

static PyObject *stop(PyObject *module, PyObject *arguments) {
  unsigned cause = CLEAVE_RUNTIME_FAILED, file = 0, line = 0;
  PyArg_ParseTuple(arguments, "III", &cause, &file, &line);
  cleave_script_stop(cause, file, line);
}

static PyObject *is_secret(PyObject *module, PyObject *unused) {
  return PyBool_FromLong(cleave_script_is_secret());
}

PyMethodDef side_functions[] = {
    {"attend_inside", attend, METH_VARARGS},
    {"release", (PyCFunction)(void (*)(void))release, METH_FASTCALL},
    {"seal", seal, METH_VARARGS},
    {"unseal", unseal, METH_VARARGS},
    {"provision", provision, METH_VARARGS},
    {"random", random_bytes, METH_O},
    {"notice", notice, METH_O},
    {"files", files, METH_O},
    {"blame", blame, METH_VARARGS},
    {"stop", stop, METH_VARARGS},
    {"is_secret", is_secret, METH_NOARGS},
    {NULL},
};
