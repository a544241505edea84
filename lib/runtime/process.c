/* A child that signals nobody when it ends is invisible to wait(), but exec takes that from it. So
 * there are two: a supervisor, which shares our memory and never calls exec, and its own child. */
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 10, PROGRAM = 3 };

/* These three run in the children. Another thread may hold any lock, so they make only system
 * calls. */

static void arrange_descriptors(const Process *process) {
  int files[] = {process->input, process->log, process->log, process->program};
  int count = process->program < 0 ? PROGRAM : PROGRAM + 1;
  /* Where the host has closed its standard streams, ours may have their numbers. */
  for (int i = 0; i < count; i++)
    files[i] = fcntl(files[i], F_DUPFD, count);
  for (int i = 0; i < count; i++)
    dup2(files[i], i);
  closefrom(count);
}

static int execute(void *argument) {
  Process *process = argument;
  /* The host's handlers must not run here, on the host's memory. */
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action = {0};
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      signal(number, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  execve(process->program < 0 ? process->path : "/proc/self/fd/3", process->arguments, environ);
  process->error = errno;
  return 1;
}

static int supervise(void *argument) {
  Process *process = argument;
  alignas(16) char stack[STACK_BYTES / 2];
  arrange_descriptors(process);
  signal(SIGCHLD, SIG_DFL);
  pid_t child = clone(execute, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, process);
  if (child < 0 || waitpid(child, &process->status, 0) < 0)
    process->error = errno;
  return 0;
}

/* The supervisor borrows this thread's stack and errno, while CLONE_VFORK keeps it asleep. */
static void *lend_thread(void *argument) {
  Process *process = argument;
  alignas(16) char stack[STACK_BYTES];
  int status = 0;
  pid_t supervisor = clone(supervise, stack + sizeof stack, CLONE_VM | CLONE_VFORK, process);
  if (supervisor < 0)
    process->error = errno;
  else if (waitpid(supervisor, &status, __WALL) > 0 && status)
    process->status = status;
  process->ended = true;
  eventfd_write(process->bell, 1);
  return NULL;
}

int process_start(Process *process) {
  pthread_attr_t attributes;
  sigset_t all;
  sigfillset(&all);
  pthread_attr_init(&attributes);
  int error = pthread_attr_setsigmask_np(&attributes, &all);
  error = error ? error : pthread_create(&process->thread, &attributes, lend_thread, process);
  pthread_attr_destroy(&attributes);
  return error;
}

void process_join(Process *process) { pthread_join(process->thread, NULL); }
