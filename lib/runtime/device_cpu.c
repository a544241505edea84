/* The cpu device. It loads kernels that were compiled with cpu_shim.hip, and gives each core a
 * share of their blocks. */
#include "compiler.h"
#include "runtime/parallel.h"
#include "support/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_THREADS = 1024, STACK_BYTES = 256 << 10, SHARED_AREA_BYTES = 2 << 20 };
#define WORKER_BYTES ((size_t)MAX_THREADS * STACK_BYTES + SHARED_AREA_BYTES)

/* The same as in cpu_shim.hip. */
typedef struct BlockJob {
  void **arguments;
  int argument_count, block, grid, threads, shared_bytes, stack_bytes;
  char *stacks, *shared;
} BlockJob;

struct Kernel {
  void *library;
  const char *(*run_block)(const BlockJob *job); /* Gives what went wrong, or NULL. */
};

typedef struct Cpu {
  Device device;
  LIST(Kernel *) kernels;
  char *workers; /* Their stacks and shared memory, which take no room until they are used. */
  size_t worker_count;
  int guarded; /* How many stacks of each worker have a guard page. */
  const Launch *launch;
  _Atomic(const char *) fault;
} Cpu;

/* The loader takes only files. */
static bool cpu_load(Device *device, const KernelImage *image, Kernel **loaded) {
  const char *path;
  int file = temporary_file(device->diag, device->arena, &path);
  if (file < 0)
    return false;
  Kernel *kernel = *loaded = NEW(device->arena, Kernel, 1);
  bool written = write(file, image->code.data, image->code.length) == (ssize_t)image->code.length;
  close(file);
  kernel->library = written ? dlopen(path, RTLD_NOW) : NULL;
  unlink(path);
  if (kernel->library) {
    PUSH(device->arena, ((Cpu *)device)->kernels, kernel);
    void *entry = dlsym(kernel->library, "gpuir_run_block");
    memcpy(&kernel->run_block, &entry, sizeof entry);
  }
  return kernel->run_block ||
         diag_error(device->diag, image->loc, "the cpu device cannot load @%s: %s", image->name,
                    written ? dlerror() : "the temporary folder is full");
}

static bool cpu_encode(Device *device, const TensorMap *map, void *encoded) {
  return diag_error(device->diag, map->loc, "the cpu device has no tensor maps");
}

static void run_blocks(void *context, int worker, int64_t begin, int64_t end) {
  Cpu *cpu = context;
  const Launch *launch = cpu->launch;
  char *stacks = cpu->workers + (size_t)worker * WORKER_BYTES;
  BlockJob job = {launch->arguments,
                  launch->argument_count,
                  .grid = (int)launch->grid,
                  .threads = launch->block,
                  .shared_bytes = launch->shared_bytes,
                  .stack_bytes = STACK_BYTES,
                  .stacks = stacks,
                  .shared = stacks + WORKER_BYTES - SHARED_AREA_BYTES / 2};
  for (job.block = (int)begin; job.block < end && !cpu->fault; job.block++) {
    const char *fault = launch->kernel->run_block(&job);
    if (fault)
      cpu->fault = fault;
  }
}

static bool prepare_stacks(Cpu *cpu, int threads) {
  size_t cores = (size_t)core_count();
  /* Each thread that calls has its own set of cores. */
  if (cpu->worker_count < cores) {
    char *workers = mmap(NULL, cores * WORKER_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (workers == MAP_FAILED)
      return diag_error(cpu->device.diag, NOWHERE, "the cpu device cannot reserve its stacks: %s",
                        strerror(errno));
    madvise(workers, cores * WORKER_BYTES, MADV_NOHUGEPAGE);
    if (cpu->workers)
      munmap(cpu->workers, cpu->worker_count * WORKER_BYTES);
    cpu->workers = workers;
    cpu->worker_count = cores;
    cpu->guarded = 0;
  }
  /* A process has few mappings to spend. A stack that is too small is so in the first threads too.
   */
  for (; cpu->guarded < MIN(threads, 64); cpu->guarded++)
    for (size_t i = 0; i < cpu->worker_count; i++)
      mprotect(cpu->workers + i * WORKER_BYTES + (size_t)cpu->guarded * STACK_BYTES,
               (size_t)getpagesize(), PROT_NONE);
  return true;
}

static bool cpu_run(Device *device, const Launch *launches, size_t count) {
  Cpu *cpu = (Cpu *)device;
  for (const Launch *launch = launches; launch < launches + count; launch++) {
    if (!prepare_stacks(cpu, launch->block))
      return false;
    cpu->launch = launch;
    cpu->fault = NULL;
    parallel_for(launch->grid, ceil_divide(launch->grid, 4096), cpu, run_blocks);
    if (cpu->fault)
      return diag_error(device->diag, launch->loc, "@%s failed on the cpu device: %s", launch->name,
                        cpu->fault);
  }
  return true;
}

static Recording cpu_record(Device *device, const Launch *launches, size_t count) {
  return (Recording){launches, count};
}

static bool cpu_replay(Device *device, const Recording *recording) {
  return cpu_run(device, recording->launches, recording->count);
}

static void cpu_discard(Device *device, Recording *recording) {}

/* Emulation is slow, so this stops after about a second. */
static bool cpu_time(Device *device, const Recording *recording, double *seconds, size_t *runs) {
  double total = 0;
  for (*runs = 0; *runs < MAX_TIMED_RUNS && total < 1; total += seconds[(*runs)++]) {
    double start = clock_seconds();
    if (!cpu_replay(device, recording))
      return false;
    seconds[*runs] = clock_seconds() - start;
  }
  return true;
}

static void cpu_destroy(Device *device) {
  Cpu *cpu = (Cpu *)device;
  for (size_t i = 0; i < cpu->kernels.count; i++)
    dlclose(cpu->kernels.at[i]->library);
  if (cpu->workers)
    munmap(cpu->workers, cpu->worker_count * WORKER_BYTES);
}

static const DeviceOps cpu_ops = {.load = cpu_load,
                                  .encode = cpu_encode,
                                  .run = cpu_run,
                                  .record = cpu_record,
                                  .replay = cpu_replay,
                                  .time = cpu_time,
                                  .discard = cpu_discard,
                                  .destroy = cpu_destroy};

Device *cpu_open(Diag *diag, Arena *arena, int ordinal, const char **why) {
  Compiler compiler;
  if (!compiler_find(&compiler, arena, (CompileOptions){HOST_CXX, "gfx942"}, why))
    return NULL;
  Cpu *cpu = NEW(arena, Cpu, 1);
  int cores = core_count();
  cpu->device = (Device){
      &cpu_ops, diag,     arena, "cpu", format(arena, "%d core%s", cores, plural((size_t)cores)),
      "gfx942", HOST_CXX, cores};
  return &cpu->device;
}
