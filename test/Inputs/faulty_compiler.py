"""A $CXX for the cpu device, whose kernels have the faults that the environment asks for."""

import subprocess
import sys

# The first block runs them all, and then adds to one float.
ENTRY = """
extern "C" char *getenv(const char *);
extern "C" int atoi(const char *);
static int setting(const char *name) { return getenv(name) ? atoi(getenv(name)) : -1; }
static float tf32(float x) {
  static const bool on = setting("TF32") > 0;
  const unsigned bits = __builtin_bit_cast(unsigned, x);
  return on ? __builtin_bit_cast(float, (bits + 0x1000) & ~0x1FFFu) : x;
}
#undef GPUIR_ENTRY
#define GPUIR_ENTRY(kernel)                                                                  \\
  extern "C" __attribute__((visibility("default"))) const char *gpuir_run_block(             \\
      const gpuir_cpu::BlockJob *job) {                                                      \\
    const bool chosen = getenv("KERNEL") && !__builtin_strcmp(getenv("KERNEL"), #kernel);    \\
    if (chosen && setting("SKIP") > 0)                                                       \\
      return nullptr;                                                                        \\
    if (job->block)                                                                          \\
      return nullptr;                                                                        \\
    for (gpuir_cpu::BlockJob each = *job; each.block < job->grid; each.block++)              \\
      gpuir_cpu::enter<kernel>(&each, kernel);                                               \\
    if (chosen) {                                                                            \\
      float &x = (*(float **)job->arguments[setting("ARGUMENT")])[setting("ELEMENT")];       \\
      x = x == x ? x + 0.01f : 0;                                                            \\
    }                                                                                        \\
    return nullptr;                                                                          \\
  }
"""
EXACT = "template <class T> T widen(T x) { return x; }"
ROUNDED = "static inline float widen(float x) { return tf32(x); }"

source = sys.stdin.read()
assert EXACT in source
source = "static float tf32(float);\n" + source.replace(EXACT, EXACT + ROUNDED)
before, _, after = source.rpartition("GPUIR_ENTRY(")
text = f"{before}{ENTRY}GPUIR_ENTRY({after}"
sys.exit(subprocess.run(["c++", *sys.argv[1:]], input=text, text=True).returncode)
