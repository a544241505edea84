/* Each compilation has a process of its own: hiprtc crashes on some inputs, and takes a lock. */
#include "compiler.h"
#include "process.h"
#include "runtime/parallel.h"
#include "support/clock.h"
#include "support/embedded.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

extern const EmbeddedFile helper_files[];

typedef struct Job {
  KernelImage *image;
  const char *input, *cached_at, *output;
  Process process;
  bool running;
} Job;

typedef struct Pool {
  Diag *diag;
  Arena *arena;
  Compiler compiler;
  LIST(Job) jobs;
  size_t started, finished;
  int helper; /* A descriptor of gpuir-compile. */
  int bell;   /* One that counts the processes that have ended. */
  double start_time;
  bool ok, shows_progress;
} Pool;

int temporary_file(Diag *diag, Arena *arena, const char **path) {
  const char *folder = getenv("TMPDIR");
  folder = folder && *folder ? folder : "/tmp";
  char *name = (char *)format(arena, "%s/gpuir-XXXXXX", folder);
  int file = mkostemp(name, O_CLOEXEC);
  if (file < 0)
    diag_report(diag, SEVERITY_ERROR, NOWHERE, "cannot create a temporary file in '%s': %s", folder,
                strerror(errno));
  *path = name;
  return file;
}

/* -1 sets errno. */
static int file_in_memory(const char *name, const char *bytes, size_t length) {
  int file = memfd_create(name, MFD_CLOEXEC);
  errno = file < 0 ? errno : EFBIG; /* A short write sets none. */
  if (file < 0 || pwrite(file, bytes, length, 0) == (ssize_t)length)
    return file;
  close(file);
  return -1;
}

static bool report_not_started(const Pool *pool, int error) {
  return diag_error(pool->diag, NOWHERE, "cannot start %s: %s", pool->compiler.name,
                    strerror(error));
}

static void release(const Job *job) {
  close(job->process.input);
  close(job->process.log);
  unlink(job->output);
}

static bool start(Pool *pool, Job *job) {
  int file = temporary_file(pool->diag, pool->arena, &job->output);
  if (file < 0)
    return false;
  close(file);
  Process *process = &job->process;
  *process =
      (Process){pool->compiler.path,
                pool->helper,
                compiler_command(&pool->compiler, pool->arena, job->image->name, job->output),
                file_in_memory("source", job->input, strlen(job->input)),
                file_in_memory("log", "", 0),
                pool->bell};
  int error = process->input < 0 || process->log < 0 ? errno : process_start(process);
  if (error) {
    release(job);
    return report_not_started(pool, error);
  }
  pool->started++;
  return job->running = true;
}

static bool report_failure(const Pool *pool, KernelImage *image, int status) {
  const char *log = text_string(&image->log);
  int length = (int)MIN(image->log.length, 6000);
  while (length && log[length - 1] == '\n')
    length--;
  const char *how = WIFSIGNALED(status)
                        ? format(pool->arena, "crashed (%s) on", strsignal(WTERMSIG(status)))
                        : "cannot compile";
  return diag_error(pool->diag, image->loc, "%s %s @%s for %s%s%.*s", pool->compiler.name, how,
                    image->name, pool->compiler.options.architecture, length ? ":\n" : "", length,
                    log);
}

static void show_progress(Pool *pool, size_t done) {
  if (pool->shows_progress && pool->diag->progress)
    pool->diag->progress(pool->diag, "compiling kernels", done, pool->jobs.count);
}

static void end_progress(Pool *pool) {
  show_progress(pool, pool->jobs.count);
  pool->shows_progress = false;
}

static bool collect(Pool *pool, const Job *job) {
  KernelImage *image = job->image;
  const Process *process = &job->process;
  size_t length = (size_t)MAX(lseek(process->log, 0, SEEK_END), 0);
  ssize_t read = pread(process->log, text_reserve(&image->log, length), length, 0);
  image->log.length += (size_t)MAX(read, 0);
  if (!process->error && !process->status && !file_read(pool->diag, job->output, &image->code))
    return false;
  if (image->code.length)
    return true;
  end_progress(pool);
  return process->error ? report_not_started(pool, process->error)
                        : report_failure(pool, image, process->status);
}

/* Only the first failure is reported, since a fault in a header is one in every kernel. */
static void finish(Pool *pool, Job *job) {
  process_join(&job->process);
  job->running = false;
  pool->finished++;
  pool->ok = pool->ok && collect(pool, job);
  release(job);
  if (pool->ok && job->cached_at)
    cache_store(pool->arena, job->cached_at, job->image);
}

static void wait_until(Pool *pool, size_t running) {
  enum { MILLISECONDS_PER_TURN = 250 };
  while (pool->started - pool->finished > running) {
    if (poll(&(struct pollfd){pool->bell, POLLIN}, 1, MILLISECONDS_PER_TURN) > 0)
      eventfd_read(pool->bell, &(eventfd_t){0});
    for (Job *job = pool->jobs.at; job < pool->jobs.at + pool->started; job++)
      if (job->running && job->process.ended)
        finish(pool, job);
    pool->shows_progress |= pool->ok && clock_seconds() > pool->start_time + 1;
    show_progress(pool, pool->finished);
  }
}

/* The longest source is likely to be the slowest, and should not be left for last. */
static int compare_lengths(const void *a, const void *b) {
  size_t first = ((const Job *)a)->image->source.length,
         second = ((const Job *)b)->image->source.length;
  return (first < second) - (first > second);
}

static bool run_jobs(Pool *pool) {
  size_t cores = (size_t)core_count();
  bool needs_helper = pool->compiler.options.toolchain != HOST_CXX;
  qsort(pool->jobs.at, pool->jobs.count, sizeof(Job), compare_lengths);
  pool->helper = needs_helper
                     ? file_in_memory(helper_files->name, helper_files->text, helper_files->length)
                     : -1;
  pool->bell = eventfd(0, EFD_CLOEXEC);
  pool->ok =
      (pool->bell >= 0 && (!needs_helper || pool->helper >= 0)) || report_not_started(pool, errno);
  pool->start_time = clock_seconds();
  for (size_t i = 0; pool->ok && i < pool->jobs.count; i++) {
    wait_until(pool, cores - 1);
    pool->ok = pool->ok && start(pool, &pool->jobs.at[i]);
  }
  wait_until(pool, 0);
  end_progress(pool);
  close(pool->bell);
  close(pool->helper);
  return pool->ok;
}

bool compile_kernels(Diag *diag, Arena *arena, CompileOptions options, KernelImage *images,
                     size_t count) {
  if (!count)
    return true;
  Pool pool = {diag, arena};
  const char *why, *folder = cache_folder(arena);
  if (!compiler_find(&pool.compiler, arena, options, &why))
    return diag_error(diag, NOWHERE, "cannot compile for %s: %s", options.architecture, why);
  for (KernelImage *image = images; image < images + count; image++) {
    text_string(&image->source);
    const char *input = compiler_input(&pool.compiler, arena, image);
    const char *path =
        folder ? cache_path(arena, folder, text_string(&pool.compiler.identity), input) : NULL;
    if (!path || !cache_load(path, image))
      PUSH(arena, pool.jobs, (Job){image, input, path});
  }
  return !pool.jobs.count ||
         (compiler_check_architecture(&pool.compiler, diag, arena) && run_jobs(&pool));
}
