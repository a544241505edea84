/* A compiled function, and the steps of a call. Everything here reports to the module's Diag.
 *
 * A call finds an Instance by its tensors' GPU, there a Plan by their sizes, and there a Binding by
 * their addresses. */
#pragma once

#include "api/program.h"
#include "gpuir/gpuir.h"
#include "runtime/executor.h"

/* A tensor that the caller passes: the arguments but for XLA's temporaries, and then the results.
 */
typedef struct Port {
  const char *name; /* As in "argument 3 (p['w'])". */
  const Type *type;
  size_t index; /* Among the IR's arguments, or its results. */
  DLTensor signature;
  bool written;
  ptrdiff_t donor; /* The port of the argument that a result may replace, or -1. */
} Port;

/* Memory on the device, which only grows. */
typedef struct Store {
  char *address;
  size_t bytes;
} Store;

/* The launches for one set of addresses. */
typedef struct Binding {
  Arena arena;
  char **roots;
  uint64_t hash, last_use; /* A last use of 0 marks an empty slot. */
  Store tables;
  Launch *launches;
  Recording recording; /* Made when the addresses come a second time. */
} Binding;

/* What a plan knows of a port. */
typedef struct PlannedPort {
  const View *view;
  View expected; /* How the caller's tensor is laid out. */
  bool is_root;  /* Kernels can work in that tensor. Other results are copied to it. */
  bool row_major;
  int new_addresses;
  bool restless;    /* It is small and keeps moving, so it is staged, to keep a graph valid. */
  const char *seen; /* Where it was in the last call whose overlaps were checked and found sound. */
} PlannedPort;

enum { MAX_PLANS = 16, MAX_BINDINGS = 32 };

/* The work for one set of sizes. */
typedef struct Plan {
  Arena arena;
  int64_t *key;
  uint64_t last_use; /* 0 marks an empty slot. */
  Frame frame;
  Executable executable;
  PlannedPort *ports;
  char **roots;     /* As the latest call placed them. */
  int64_t *offsets; /* Of each root in the workspace, or -1 if it is elsewhere. */
  size_t workspace_bytes, restless_count;
  bool has_globals;
  bool waits;   /* The host must read something back. */
  bool replays; /* It is worth a graph. */
  Binding *bindings;
} Plan;

/* The function on one device. */
typedef struct Instance {
  Device *device;
  Map kernels, globals;
  Store workspace,
      *stages;      /* A stage stands in for a port's tensor where kernels cannot use that. */
  LIST(Store) kept; /* Until the end: globals, and what the caller's graphs may refer to. */
  bool captured;
  Plan plans[MAX_PLANS];
  uint64_t clock;
} Instance;

/* Where a call finds a port's tensor. */
typedef struct Passed {
  const DLTensor *tensor;
  char *data;   /* Element (0, ..., 0). */
  bool on_host; /* While the device is a GPU. */
  bool staged;
  bool settled; /* A result that lies in the argument whose tensor it shares. */
} Passed;

typedef struct Function {
  Module *m;
  Op *op;
  const Target *target;
  Port *ports;
  size_t argument_count, port_count;
  bool may_move; /* To another GPU of its kind, if the tensors are there. */
  LIST(Instance *) instances;
  bool faulted;      /* The last call's kernels reported a fault. */
  Passed *passed;    /* For each port, in the call under way. */
  LIST(int64_t) key; /* That call's symbolic sizes and scalars. */
} Function;

/* function.c */

/* For a lowered function. It lives in the module's arena. `names`, which may be NULL, has one or
 * NULL for each of the IR's arguments. */
bool function_create(Function *f, Module *m, Op *op, const Target *target, Device *device,
                     const char *const *names);
Instance *instance_add(Function *f, Device *device);
/* Releases its memory and graphs, on a device that has been entered. */
void instance_clear(const Function *f, Instance *instance);

/* tensors.c */

/* False for an element that DLPack cannot name. */
bool dlpack_type(const Type *element, DLDataType *dtype);
DLDevice dlpack_device(const Device *device);
/* Checks the types and the sizes that the signature fixes, and fills in `passed` and `key`.
 * `results` may be NULL. */
bool tensors_accept(Function *f, const DLTensor *arguments, const DLTensor *results);
/* The instance on the tensors' GPU. NULL after an error. */
Instance *tensors_find_instance(Function *f);
/* Checks the results' sizes, every stride, and overlaps. */
bool tensors_check(Function *f, Plan *plan);

/* plan.c. From here on, the instance's device must have been entered. */

/* For the sizes in `key`. NULL after an error. */
Plan *plan_find(Function *f, Instance *instance);
void plan_clear(Plan *plan, Device *device);
/* Whether a result is all of an allocation that no earlier result has. */
bool result_is_root(const Frame *frame, size_t index);

/* store.c */

bool store_create(Device *device, Store *store, size_t bytes);
void store_release(Device *device, Store *store);
/* Makes room in the workspace, and in the stage of each port that is staged. */
bool stores_reserve(Function *f, Instance *instance, const Plan *plan);
/* Waits only if one end is on the host. */
bool device_move(Device *device, char *to, bool to_host, const char *from, bool from_host,
                 size_t bytes);

/* launch.c */

/* Queues the plan's launches for its `roots`, or with `waits` runs them to the end. */
bool plan_launch(const Function *f, Instance *instance, Plan *plan, bool waits);
/* The same into the caller's capture. `own_stream` is one that is not being captured. */
bool plan_launch_captured(const Function *f, Instance *instance, Plan *plan, void *own_stream);
void binding_clear(Binding *binding, Device *device);

/* call.c */

/* Runs the function on the tensors that were accepted. */
bool function_call(Function *f, Instance *instance, void *stream);
