/* Each compilation has a process of its own: hiprtc crashes on some inputs, and takes a lock. */
#include "compiler.h"
#include "runtime/parallel.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Child {
  KernelImage *image;
  const char *cached_at, *output;
  pid_t process;
} Child;

typedef struct Pool {
  Diag *diag;
  Arena *arena;
  Compiler compiler;
  Child *children;
  struct pollfd *logs; /* A child's log ends when it does. */
  size_t running;
  bool ok;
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

static bool start(Pool *pool, Child child, const char *input) {
  int file = temporary_file(pool->diag, pool->arena, &child.output), ends[2] = {-1, -1};
  if (file < 0)
    return false;
  close(file);
  fflush(NULL);
  child.process = pipe2(ends, O_CLOEXEC) ? -1 : fork();
  if (child.process == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    _exit(compiler_run(&pool->compiler, pool->arena, input, child.image->name, child.output));
  }
  int error = errno;
  close(ends[1]);
  if (child.process < 0) {
    close(ends[0]);
    unlink(child.output);
    return diag_error(pool->diag, NOWHERE, "cannot start %s: %s", pool->compiler.name,
                      strerror(error));
  }
  pool->logs[pool->running] = (struct pollfd){ends[0], POLLIN};
  pool->children[pool->running++] = child;
  return true;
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

/* Only the first failure is reported, since a fault in a header is one in every kernel. */
static void finish(Pool *pool, size_t i) {
  Child child = pool->children[i];
  close(pool->logs[i].fd);
  pool->children[i] = pool->children[--pool->running];
  pool->logs[i] = pool->logs[pool->running];
  int status = 0;
  while (waitpid(child.process, &status, 0) < 0 && errno == EINTR)
    continue;
  pool->ok = pool->ok && (status == 0 || report_failure(pool, child.image, status)) &&
             file_read(pool->diag, child.output, &child.image->code) &&
             (child.image->code.length || report_failure(pool, child.image, status));
  unlink(child.output);
  if (pool->ok && child.cached_at)
    cache_store(pool->arena, child.cached_at, child.image);
}

static void wait_until(Pool *pool, size_t running) {
  enum { PIECE = 1024 };
  while (pool->running > running) {
    if (poll(pool->logs, pool->running, -1) < 0)
      continue;
    for (size_t i = pool->running; i-- > 0;) {
      if (!pool->logs[i].revents)
        continue;
      Text *log = &pool->children[i].image->log;
      ssize_t length = read(pool->logs[i].fd, text_reserve(log, PIECE), PIECE);
      if (length > 0)
        log->length += (size_t)length;
      else if (length == 0 || errno != EINTR)
        finish(pool, i);
    }
  }
}

bool compile_kernels(Diag *diag, Arena *arena, CompileOptions options, KernelImage *images,
                     size_t count) {
  if (!count)
    return true;
  size_t cores = (size_t)core_count();
  Pool pool = {diag, arena, .children = NEW(arena, Child, cores),
               .logs = NEW(arena, struct pollfd, cores), .ok = true};
  const char *why, *folder = cache_folder(arena);
  if (!compiler_find(&pool.compiler, arena, options, &why))
    return diag_error(diag, NOWHERE, "cannot compile for %s: %s", options.architecture, why);
  bool checked = false;
  for (KernelImage *image = images; pool.ok && image < images + count; image++) {
    text_string(&image->source);
    const char *input = compiler_input(&pool.compiler, arena, image);
    const char *path =
        folder ? cache_path(arena, folder, text_string(&pool.compiler.identity), input) : NULL;
    if (path && cache_load(path, image))
      continue;
    if (!checked && !(checked = compiler_check_architecture(&pool.compiler, diag, arena)))
      return false;
    wait_until(&pool, cores - 1);
    pool.ok = pool.ok && start(&pool, (Child){image, path}, input);
  }
  wait_until(&pool, 0);
  return pool.ok;
}
