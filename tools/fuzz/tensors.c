/* Reads every tensor of a .npy, .npz or .safetensors file. */
#include "fuzz.h"
#include "runtime/archive.h"
#include "support/file.h"

#include <unistd.h>

enum { MOST_BYTES = 1 << 20, SAFETENSORS_HEADER = 8 };

const char *tensor_suffix(Source source) {
  if (starts_with(source.data, "\x93NUM"))
    return ".npy";
  if (starts_with(source.data, "PK"))
    return ".npz";
  bool has_length = source.length > SAFETENSORS_HEADER && !source.data[SAFETENSORS_HEADER - 1];
  return has_length ? ".safetensors" : NULL;
}

static bool read_elements(Module *m, Npy *npy) {
  npy_shape_name(&m->arena, npy);
  const Type *element = type_integer(m, 8 * (int)npy->element_bytes);
  if (npy->shape.count > MAX_RANK || npy_bytes(npy) > MOST_BYTES ||
      element_bytes(element) != npy->element_bytes)
    return true;
  Array array = array_dense(element, arena_alloc(&m->arena, (size_t)npy_bytes(npy)), npy->shape);
  return npy_read(npy, &array);
}

static bool read_file(Module *m, const char *path) {
  Npy npy;
  if (!is_archive(path)) {
    bool ok = npy_open(&npy, m->diag, &m->arena, path) && read_elements(m, &npy);
    npy_close(&npy);
    return ok;
  }
  Archive archive;
  bool ok = archive_read(&archive, m->diag, &m->arena, path);
  for (size_t i = 0; ok && i < archive.members.count; i++) {
    ok = archive_open(&archive, &archive.members.at[i], &npy) && read_elements(m, &npy);
    npy_close(&npy);
  }
  return ok;
}

bool check_tensor_file(Diag *diag, Source source) {
  Module *m = module_create(&(Arena){0}, diag);
  const char *path = format(&m->arena, "fuzz-%d%s", getpid(), tensor_suffix(source));
  bool ok = file_write(diag, &m->arena, path, source.data, source.length) && read_file(m, path);
  unlink(path);
  module_destroy(m);
  return ok;
}
