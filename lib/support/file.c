#include "support/file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot(Diag *diag, const char *action, const char *path) {
  return diag_error(diag, NOWHERE, "cannot %s '%s': %s", action, path, strerror(errno));
}

static bool read_stream(Diag *diag, const char *path, FILE *stream, Text *contents) {
  enum { PIECE = 64 << 10 };
  struct stat status;
  size_t expected = fstat(fileno(stream), &status) == 0 ? (size_t)status.st_size : 0;
  if (expected <= MAX_FILE_BYTES)
    text_reserve(contents, expected + PIECE);
  while (!feof(stream) && !ferror(stream)) {
    if (MAX(expected, contents->length) > MAX_FILE_BYTES)
      return diag_error(diag, NOWHERE, "'%s' is larger than the limit of %d MiB", path,
                        MAX_FILE_BYTES >> 20);
    contents->length += fread(text_reserve(contents, PIECE), 1, PIECE, stream);
  }
  text_string(contents);
  return !ferror(stream) || cannot(diag, "read", path);
}

bool file_read(Diag *diag, const char *path, Text *contents) {
  if (string_is(path, "-"))
    return read_stream(diag, "<stdin>", stdin, contents);
  FILE *stream = fopen(path, "rb");
  if (!stream)
    return cannot(diag, "open", path);
  bool ok = read_stream(diag, path, stream, contents);
  fclose(stream);
  return ok;
}

bool source_read(Diag *diag, Arena *arena, const char *path, Source *source) {
  Text text = {.arena = arena};
  if (!file_read(diag, path, &text))
    return false;
  size_t mark = byte_order_mark_length(text.data, text.length);
  *source = (Source){string_is(path, "-") ? "<stdin>" : path, text.data + mark, text.length - mark};
  return true;
}

bool output_open(Diag *diag, Arena *arena, const char *path, OutputFile *file) {
  *file = (OutputFile){.path = path};
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (string_is(path, "-")) {
    file->stream = stdout;
  } else if (exists && (!S_ISREG(status.st_mode) || starts_with(path, "/dev/std"))) {
    file->stream = fopen(path, "ab");
  } else if (!exists || access(path, W_OK) == 0) {
    /* A symbolic link stays, and its target is replaced. */
    file->destination = arena_alloc(arena, PATH_MAX);
    if (!realpath(path, file->destination))
      file->destination = (char *)path;
    /* "x" refuses a name that is taken, as by a process with our number in another container. */
    for (int attempt = 0; !file->stream && (!attempt || errno == EEXIST); attempt++) {
      file->temporary = (char *)format(arena, "%s.%d-%d.tmp", file->destination, getpid(), attempt);
      file->stream = fopen(file->temporary, "wbx");
    }
    if (file->stream && exists)
      fchmod(fileno(file->stream), status.st_mode & 0777);
  }
  return file->stream || cannot(diag, "write", path);
}

bool output_close(Diag *diag, OutputFile *file) {
  bool ok = fflush(file->stream) == 0 && !ferror(file->stream);
  if (file->stream != stdout)
    ok = fclose(file->stream) == 0 && ok;
  file->stream = NULL;
  if (!ok) {
    cannot(diag, "write", file->path); /* NOLINT(clang-analyzer-unix.Stream): stdout stays open. */
    output_discard(file);
  }
  return ok;
}

bool output_commit(Diag *diag, OutputFile *file) {
  if (file->temporary && rename(file->temporary, file->destination) != 0) {
    cannot(diag, "write", file->path);
    output_discard(file);
    return false;
  }
  file->temporary = NULL;
  return true;
}

void output_discard(OutputFile *file) {
  if (file->stream && file->stream != stdout)
    fclose(file->stream);
  if (file->temporary)
    unlink(file->temporary);
  *file = (OutputFile){.path = file->path};
}

bool file_write(Diag *diag, Arena *arena, const char *path, const void *bytes, size_t length) {
  OutputFile file;
  if (!output_open(diag, arena, path, &file))
    return false;
  if (length)
    fwrite(bytes, 1, length, file.stream);
  return output_close(diag, &file) && output_commit(diag, &file);
}

bool make_folders(Arena *arena, const char *path, unsigned mode) {
  for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
    mkdir(string_copy(arena, path, (size_t)(slash - path)), mode);
  struct stat status;
  return mkdir(path, mode) == 0 ||
         (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}
