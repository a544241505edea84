/* OpenBLAS maps a buffer for each thread, and tries again for ever if `ulimit -v` refuses it. */
#include "interp/interpreter.h"

#include <cblas.h>
#include <sys/resource.h>

/* In MiB: a buffer with its thread's stack, and the libraries. */
enum { EACH_THREAD = 144, BESIDES = 128 };

bool interpreter_claim_memory(Diag *diag) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return true;
  long allowed = (long)(limit.rlim_cur >> 20),
       needed = (long)openblas_get_num_threads() * EACH_THREAD + BESIDES;
  if (allowed < needed)
    return diag_error(diag, NOWHERE,
                      "virtual memory is limited to %ld MiB, and OpenBLAS needs %ld; raise "
                      "ulimit -v, or lower OPENBLAS_NUM_THREADS",
                      allowed, needed);
  /* Its own threads take theirs as they start. This thread's is kept from its first call on. */
  double one = 1, x = 1;
  cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, 1, 1, 1, &one, 1, &x,
              1);
  return true;
}
