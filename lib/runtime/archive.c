#include "runtime/archive.h"
#include "support/file.h"

#include <errno.h>
#include <unistd.h>

static bool has_suffix(const char *path, const char *suffix) {
  const char *dot = strrchr(path, '.');
  return dot && !strcasecmp(dot, suffix);
}

bool is_archive(const char *path) {
  return has_suffix(path, ".npz") || has_suffix(path, ".safetensors");
}

bool archive_read(Archive *archive, Diag *diag, Arena *arena, const char *path) {
  *archive = (Archive){diag, arena, path};
  if (access(path, R_OK) != 0)
    return diag_error(diag, NOWHERE, "cannot open '%s': %s", path, strerror(errno));
  return has_suffix(path, ".npz") ? npz_read(archive) : safetensors_read(archive);
}

bool archive_open(const Archive *archive, const Member *member, Npy *npy) {
  *npy = (Npy){archive->diag, format(archive->arena, "%s:%s", archive->path, member->name)};
  if (!member->compressed && (!(npy->stream = fopen(archive->path, "rbe")) ||
                              fseek(npy->stream, member->offset, SEEK_SET) != 0))
    return diag_error(archive->diag, NOWHERE, "cannot open '%s': %s", archive->path,
                      strerror(errno));
  return member->dtype ? safetensors_open(archive, member, npy) : npz_open(archive, member, npy);
}

bool archive_write(Diag *diag, Arena *arena, const char *path, const NamedArray *arrays,
                   size_t count) {
  OutputFile file;
  if (!output_open(diag, arena, path, &file))
    return false;
  const NamedArray *refused = NULL;
  bool ok = has_suffix(path, ".npz") ? npz_write(file.stream, arena, arrays, count)
                                     : !(refused = safetensors_write(file.stream, arrays, count));
  if (!ok)
    diag_report(diag, SEVERITY_ERROR, NOWHERE, "cannot write '%s': %s", path,
                refused ? format(arena, "the format has no type for %s", refused->name)
                        : strerror(errno));
  ok = ok && output_close(diag, &file) && output_commit(diag, &file);
  output_discard(&file);
  return ok;
}
