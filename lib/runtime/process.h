/* Runs a program without its host's noticing. The host may have threads, gigabytes of memory and
 * children of its own, so it is not forked, gets no SIGCHLD, and finds nothing new with wait(). */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct Process {
  const char *path;
  int program; /* A descriptor to run instead of the path, or -1. */
  char *const *arguments;
  int input, log; /* Its standard input, and both its outputs. It inherits no other descriptor. */
  int bell;       /* An eventfd, which is rung once it has ended. */

  atomic_bool ended;
  int error, status; /* An errno if it could not be run, or else what waitpid gave. */
  pthread_t thread;
} Process;

/* Gives 0 or an errno. */
int process_start(Process *process);
void process_join(Process *process);
