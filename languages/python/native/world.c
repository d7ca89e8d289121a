/* Starts one interpreter. It is linked twice, with all of CPython, so that the worlds share none of
 * its state. Only CPython's core is initialised: it has no files, streams, signals or search path.
 */
#include "codec.h"

#include <internal/pycore_codecs.h>
#include <internal/pycore_import.h>
#include <internal/pycore_pylifecycle.h>
#include <marshal.h>

#include "Python/frozen_modules/importlib._bootstrap.h"

/* front/standard.py lists these too. */
// clang-format off
#define MODULES(X) \
  X(_abc) X(_ast) X(_bisect) X(_blake2) X(_codecs) X(_collections) X(_contextvars) X(_csv) \
  X(_datetime) X(_decimal) X(_functools) X(_heapq) X(_imp) X(_io) X(_json) X(_md5) X(_opcode) \
  X(_operator) X(_random) X(_sha1) X(_sha2) X(_sha3) X(_sre) X(_stat) X(_statistics) \
  X(_string) X(_struct) X(_thread) X(_tokenize) X(_typing) X(_weakref) X(array) X(atexit) \
  X(binascii) X(cmath) X(errno) X(gc) X(itertools) X(math) X(time) X(unicodedata) X(zlib)
// clang-format on

#define DECLARE(name) PyObject *PyInit_##name(void);
#define ENTRY(name) {#name, PyInit_##name},
MODULES(DECLARE)
PyObject *PyMarshal_Init(void);

/* These stand in for CPython's config.c and frozen.c. */
struct _inittab _PyImport_Inittab[] = {
    {"builtins"},         {"sys"}, {"marshal", PyMarshal_Init}, {"_warnings", _PyWarnings_Init},
    MODULES(ENTRY){NULL},
};
static const struct _frozen frozen[] = {
    {"_frozen_importlib", _Py_M__importlib__bootstrap, sizeof _Py_M__importlib__bootstrap},
    {NULL},
};
const struct _frozen *_PyImport_FrozenBootstrap = frozen, *_PyImport_FrozenStdlib = frozen + 1,
                     *_PyImport_FrozenTest = frozen + 1, *PyImport_FrozenModules;
static const struct _module_alias no_aliases[1];
const struct _module_alias *_PyImport_FrozenAliases = no_aliases;

extern const char cleave_script_bundle[];

static bool start_interpreter(void) {
  PyPreConfig before;
  PyPreConfig_InitIsolatedConfig(&before);
  before.utf8_mode = 1;
  if (PyStatus_Exception(Py_PreInitialize(&before)))
    return false;
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config._init_main = config.site_import = config.write_bytecode = 0;
  config.module_search_paths_set = 1;
  return !PyStatus_Exception(Py_InitializeFromConfig(&config)) &&
         _PySys_UpdateConfig(PyThreadState_Get()) == 0;
}

/* It imports `encodings`, so it must wait until the bundle can be imported from. */
static PyObject *start_codecs(PyObject *, PyObject *) {
  if (PyStatus_Exception(_PyCodec_InitRegistry(PyInterpreterState_Get())))
    cleave_script_stop(CLEAVE_RUNTIME_FAILED, 0, 0);
  Py_RETURN_NONE;
}

static void run_bundle(void) {
  static PyMethodDef starter = {"start_codecs", start_codecs, METH_NOARGS};
  Py_ssize_t size;
  memcpy(&size, cleave_script_bundle, sizeof size);
  char *start = (char *)cleave_script_bundle + sizeof size;
  PyObject *head = PyMarshal_ReadObjectFromString(start, size), *code, *index;
  if (!head || !PyArg_ParseTuple(head, "OO", &code, &index))
    return;
  PyObject *globals =
      Py_BuildValue("{sOsOsNsNsN}", "__builtins__", PyEval_GetBuiltins(), "INDEX", index, "BUNDLE",
                    PyMemoryView_FromMemory(start, size, PyBUF_READ), "NATIVE", create_module(),
                    "START_CODECS", PyCFunction_New(&starter, NULL));
  if (globals)
    PyEval_EvalCode(code, globals, globals);
}

_Noreturn void cleave_python_world(struct cleave_bytes first) {
  bool has_started = start_interpreter();
  if (has_started)
    run_bundle();
  bool lacks_heap = has_started && PyErr_ExceptionMatches(PyExc_MemoryError);
  cleave_script_stop(lacks_heap ? CLEAVE_OUT_OF_MEMORY : CLEAVE_RUNTIME_FAILED, 0, 0);
}
