/* Files of several named tensors: NumPy's .npz, and .safetensors. */
#pragma once

#include "runtime/npy.h"

typedef struct Member {
  const char *name;      /* In a .npz, without ".npy". */
  int64_t offset, bytes; /* Within the file. A compressed member has no offset. */
  uint64_t zip_position[2];
  bool compressed;
  uint32_t checksum; /* Only in .npz. */
  const char *dtype; /* Only in .safetensors, as is the shape. */
  Ints shape;
} Member;

typedef struct Archive {
  Diag *diag;
  Arena *arena;
  const char *path;
  LIST(Member) members;
} Archive;

/* By its suffix. */
bool is_archive(const char *path);
/* Reads the list of members, and checks it against the file. Nothing stays open. */
bool archive_read(Archive *archive, Diag *diag, Arena *arena, const char *path);
/* Makes a member read like a .npy file. */
bool archive_open(const Archive *archive, const Member *member, Npy *npy);

typedef struct NamedArray {
  const char *name;
  Array array;
} NamedArray;

/* The file takes its place only when it is whole. */
bool archive_write(Diag *diag, Arena *arena, const char *path, const NamedArray *arrays,
                   size_t count);

/* The two formats, for archive.c. */
bool npz_read(Archive *archive);
bool npz_open(const Archive *archive, const Member *member, Npy *npy);
bool npz_write(FILE *stream, Arena *arena, const NamedArray *arrays, size_t count);
bool safetensors_read(Archive *archive);
bool safetensors_open(const Archive *archive, const Member *member, Npy *npy);
/* Gives an array that the format cannot hold, or NULL. Errors of writing stay in the stream. */
const NamedArray *safetensors_write(FILE *stream, const NamedArray *arrays, size_t count);
