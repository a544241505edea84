/* gpuir._native: gpuir.h for Python. python/gpuir/_native.pyi describes it. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "foreign.h"
#include "xla.h"

#include <string.h>

enum { MOST_OPTIONS = 4, MOST_RANK = 64 };

static PyObject *error_type;

static PyObject *raise_error(GpuirError *error) {
  const char *text = gpuir_error_message(error);
  text += strncmp(text, "error: ", strlen("error: ")) == 0 ? strlen("error: ") : 0;
  PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
  if (message)
    PyErr_SetObject(error_type, message);
  Py_XDECREF(message);
  gpuir_error_free(error);
  return NULL;
}

static Registered *handle_of(PyObject *capsule) { return PyCapsule_GetPointer(capsule, "gpuir"); }

static void free_handle(PyObject *capsule) {
  Registered *handle = handle_of(capsule);
  PyThreadState *thread = PyEval_SaveThread();
  xla_unregister(handle);
  gpuir_function_free(handle->function);
  PyEval_RestoreThread(thread);
  PyMem_Free(handle);
}

static PyObject *compile(PyObject *self, PyObject *arguments) {
  const char *text, *name, *options[MOST_OPTIONS + 1] = {0};
  Py_ssize_t length;
  if (!PyArg_ParseTuple(arguments, "s#s|ssss", &text, &length, &name, &options[0], &options[1],
                        &options[2], &options[3]))
    return NULL;
  Registered *handle = PyMem_Calloc(1, sizeof *handle);
  if (!handle)
    return PyErr_NoMemory();
  PyThreadState *thread = PyEval_SaveThread();
  GpuirModule *module;
  GpuirError *error = gpuir_parse(text, (size_t)length, name, &module);
  error = error ? error : gpuir_compile(module, options, &handle->function);
  gpuir_module_free(module);
  if (!error)
    xla_register(handle);
  PyEval_RestoreThread(thread);
  if (!error)
    return Py_BuildValue("NL", PyCapsule_New(handle, "gpuir", free_handle),
                         (long long)handle->number);
  PyMem_Free(handle);
  return raise_error(error);
}

static PyObject *tuple_of(const int64_t *sizes, int rank) {
  PyObject *tuple = PyTuple_New(rank);
  for (int i = 0; tuple && i < rank; i++)
    PyTuple_SetItem(tuple, i, PyLong_FromLongLong(sizes[i]));
  return tuple;
}

static PyObject *signature(PyObject *self, PyObject *capsule) {
  const Registered *handle = handle_of(capsule);
  if (!handle)
    return NULL;
  const GpuirFunction *f = handle->function;
  size_t arguments = gpuir_argument_count(f), count = arguments + gpuir_result_count(f);
  PyObject *ports = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; ports && i < count; i++) {
    const DLTensor *t = i < arguments ? gpuir_argument(f, i) : gpuir_result(f, i - arguments);
    PyList_SetItem(ports, (Py_ssize_t)i,
                   Py_BuildValue("N(ii)Nn", tuple_of(t->shape, t->ndim), t->dtype.code,
                                 t->dtype.bits, PyBool_FromLong(gpuir_argument_is_written(f, i)),
                                 i < arguments ? -1 : gpuir_result_donor(f, i - arguments)));
  }
  return Py_BuildValue("nN", (Py_ssize_t)arguments, ports);
}

/* The tensors of one call. Those that Python described have their sizes and strides in bytes
 * objects. */
typedef struct Tensors {
  const Registered *handle;
  DLTensor *at;
  size_t count;
} Tensors;

static bool read_description(PyObject *description, DLTensor *tensor) {
  unsigned long long address;
  int device_type;
  Py_ssize_t shape_bytes, stride_bytes;
  *tensor = (DLTensor){.dtype.lanes = 1};
  if (!PyArg_ParseTuple(description, "K(ii)(bb)y#y#", &address, &device_type,
                        &tensor->device.device_id, &tensor->dtype.code, &tensor->dtype.bits,
                        &tensor->shape, &shape_bytes, &tensor->strides, &stride_bytes))
    return false;
  tensor->data = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
  tensor->device.device_type = (DLDeviceType)device_type;
  tensor->ndim = (int)(shape_bytes / (Py_ssize_t)sizeof(int64_t));
  tensor->strides = stride_bytes == shape_bytes ? tensor->strides : NULL;
  return true;
}

static const Exchange *exchange_of(PyObject *capsule) {
  const Exchange *exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
  if (!exchange || (exchange->major == EXCHANGE_MAJOR_VERSION && exchange->borrow))
    return exchange;
  PyErr_SetString(error_type, "this framework's version of DLPack is too new");
  return NULL;
}

/* From a handle, a list and an exchange. The caller frees `at` whatever this gives. */
static bool read_tensors(PyObject *const *arguments, Tensors *tensors) {
  Py_ssize_t count = PyList_Size(arguments[1]);
  const Exchange *exchange = arguments[2] == Py_None ? NULL : exchange_of(arguments[2]);
  *tensors = (Tensors){handle_of(arguments[0])};
  if (PyErr_Occurred())
    return false;
  if (!(tensors->at = PyMem_Calloc((size_t)count + 1, sizeof(DLTensor))))
    return PyErr_NoMemory();
  for (; tensors->count < (size_t)count; tensors->count++) {
    PyObject *item = PyList_GetItem(arguments[1], (Py_ssize_t)tensors->count);
    DLTensor *tensor = &tensors->at[tensors->count];
    if (!exchange || PyTuple_CheckExact(item) ? !read_description(item, tensor)
                                              : exchange->borrow(item, tensor) != 0)
      return false;
  }
  return true;
}

static PyObject *find_shapes(const Tensors *tensors, int64_t **shapes, size_t count) {
  GpuirFunction *function = tensors->handle->function;
  int64_t *sizes = (int64_t *)(shapes + count);
  for (size_t i = 0; i < count; i++)
    shapes[i] = sizes + i * MOST_RANK;
  PyThreadState *thread = PyEval_SaveThread();
  GpuirError *error = gpuir_result_shapes(function, tensors->at, tensors->count, shapes, count);
  PyEval_RestoreThread(thread);
  PyObject *list = error ? raise_error(error) : PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++)
    PyList_SetItem(list, (Py_ssize_t)i, tuple_of(shapes[i], gpuir_result(function, i)->ndim));
  return list;
}

static PyObject *result_shapes(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
  if (count != 3)
    return PyErr_Format(PyExc_TypeError, "expected 3 arguments");
  Tensors tensors;
  PyObject *list = NULL;
  if (read_tensors(arguments, &tensors)) {
    size_t results = gpuir_result_count(tensors.handle->function);
    int64_t **shapes = PyMem_Calloc(results + 1, sizeof *shapes + MOST_RANK * sizeof **shapes);
    list = shapes ? find_shapes(&tensors, shapes, results) : PyErr_NoMemory();
    PyMem_Free(shapes);
  }
  PyMem_Free(tensors.at);
  return list;
}

static PyObject *run_on(const Tensors *tensors, void *stream) {
  GpuirFunction *function = tensors->handle->function;
  size_t results = gpuir_result_count(function);
  results = results < tensors->count ? results : tensors->count;
  size_t arguments = tensors->count - results;
  PyThreadState *thread = PyEval_SaveThread();
  GpuirError *error =
      gpuir_run(function, tensors->at, arguments, tensors->at + arguments, results, stream);
  PyEval_RestoreThread(thread);
  return error ? raise_error(error) : Py_NewRef(Py_None);
}

static PyObject *run(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
  if (count != 4)
    return PyErr_Format(PyExc_TypeError, "expected 4 arguments");
  void *stream = PyLong_AsVoidPtr(arguments[3]);
  Tensors tensors;
  PyObject *result = read_tensors(arguments, &tensors) ? run_on(&tensors, stream) : NULL;
  PyMem_Free(tensors.at);
  return result;
}

static PyObject *xla_handlers(PyObject *self, PyObject *nothing) {
  return Py_BuildValue("{sNsNsN}", "cpu", PyCapsule_New(xla_call_on_host, NULL, NULL), "CUDA",
                       PyCapsule_New(xla_call_on_cuda, NULL, NULL), "ROCM",
                       PyCapsule_New(xla_call_on_rocm, NULL, NULL));
}

#define FAST(name) {#name, (PyCFunction)(void (*)(void))(name), METH_FASTCALL}

static PyMethodDef methods[] = {{"compile", compile, METH_VARARGS},
                                {"signature", signature, METH_O},
                                FAST(result_shapes),
                                FAST(run),
                                {"xla_handlers", xla_handlers, METH_NOARGS},
                                {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "gpuir._native", .m_size = -1,
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
  PyObject *module = PyModule_Create(&definition);
  error_type = PyErr_NewExceptionWithDoc("gpuir.Error", "A program or a call that gpuir refuses.",
                                         NULL, NULL);
  if (module && (PyModule_AddObjectRef(module, "Error", error_type) ||
                 PyModule_AddStringConstant(module, "version", gpuir_version())))
    Py_CLEAR(module);
  return module;
}
