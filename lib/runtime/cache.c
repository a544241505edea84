/* Compiled kernels on disk. An entry is a header, the code and the compiler's log. */
#include "compiler.h"
#include "support/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct Header {
  uint64_t code_bytes, checksum;
} Header;

static void ignore(Diag *diag, Severity severity, Loc loc, const char *message) {}

/* The cache holds code that we run, so nobody else may be able to write to it. */
const char *cache_folder(Arena *arena) {
  const char *own = getenv("GPUIR_CACHE"), *shared = getenv("XDG_CACHE_HOME");
  const char *home = getenv("HOME");
  const char *folder = own && *own                ? format(arena, "%s/kernels", own)
                       : shared && *shared == '/' ? format(arena, "%s/gpuir/kernels", shared)
                       : home && *home            ? format(arena, "%s/.cache/gpuir/kernels", home)
                                                  : NULL;
  struct stat status;
  return folder && make_folders(arena, folder, 0700) && stat(folder, &status) == 0 &&
                 status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH))
             ? folder
             : NULL;
}

const char *cache_path(Arena *arena, const char *folder, const char *identity, const char *input) {
  XXH128_hash_t hash =
      XXH3_128bits_withSeed(input, strlen(input), XXH3_64bits(identity, strlen(identity)));
  return format(arena, "%s/%016" PRIx64 "%016" PRIx64, folder, hash.high64, hash.low64);
}

static uint64_t checksum(const Text *entry, uint64_t code_bytes) {
  return XXH3_64bits_withSeed(entry->data + sizeof(Header), entry->length - sizeof(Header),
                              code_bytes);
}

bool cache_load(const char *path, KernelImage *image) {
  Arena scratch = arena_like(image->code.arena);
  Text entry = {.arena = &scratch};
  Header header = {0};
  bool ok = file_read(&(Diag){ignore}, path, &entry) && entry.length >= sizeof header;
  if (ok)
    memcpy(&header, entry.data, sizeof header);
  ok = ok && header.code_bytes <= entry.length - sizeof header &&
       header.checksum == checksum(&entry, header.code_bytes);
  if (ok) {
    size_t log = sizeof header + header.code_bytes;
    text_bytes(&image->code, entry.data + sizeof header, header.code_bytes);
    text_bytes(&image->log, entry.data + log, entry.length - log);
  }
  arena_destroy(&scratch);
  return ok;
}

void cache_store(Arena *arena, const char *path, const KernelImage *image) {
  Arena scratch = arena_like(arena);
  Text entry = {.arena = &scratch};
  Header header = {image->code.length};
  text_bytes(&entry, &header, sizeof header);
  text_bytes(&entry, image->code.data, image->code.length);
  text_bytes(&entry, image->log.data, image->log.length);
  header.checksum = checksum(&entry, header.code_bytes);
  memcpy(entry.data, &header, sizeof header);
  file_write(&(Diag){ignore}, &scratch, path, entry.data, entry.length);
  arena_destroy(&scratch);
}
