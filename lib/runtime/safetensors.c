/* A .safetensors file is the length of a header, that header in JSON, and the tensors' elements. */
#include "runtime/archive.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_HEADER_BYTES = 100 * 1000 * 1000 }; /* The format's own limit. */

typedef struct Dtype {
  const char *name;
  char kind;
  int bytes;
  const char *format;
} Dtype;

static const Dtype dtypes[] = {{"BOOL", 'b', 1},
                               {"I8", 'i', 1},
                               {"I16", 'i', 2},
                               {"I32", 'i', 4},
                               {"I64", 'i', 8},
                               {"U8", 'u', 1},
                               {"U16", 'u', 2},
                               {"U32", 'u', 4},
                               {"U64", 'u', 8},
                               {"F16", 'f', 2},
                               {"F32", 'f', 4},
                               {"F64", 'f', 8},
                               {"C64", 'c', 8},
                               {"BF16", 'V', 2, "bf16"},
                               {"F8_E4M3", 'V', 1, "f8E4M3FN"},
                               {"F8_E5M2", 'V', 1, "f8E5M2"},
                               {"F8_E4M3FNUZ", 'V', 1, "f8E4M3FNUZ"},
                               {"F8_E5M2FNUZ", 'V', 1, "f8E5M2FNUZ"}};

static Npy described_by(const Dtype *dtype) {
  return (Npy){.kind = dtype->kind, .element_bytes = dtype->bytes, .format = dtype->format};
}

static bool add_member(Archive *archive, const char *name, json_t *entry, int64_t start,
                       int64_t room) {
  const char *dtype;
  json_t *shape;
  json_int_t begin, end;
  bool ok = !json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &shape,
                         "data_offsets", &begin, &end) &&
            json_is_array(shape) && begin >= 0 && end >= begin;
  size_t rank = ok ? json_array_size(shape) : 0;
  int64_t *sizes = NEW(archive->arena, int64_t, rank);
  for (size_t i = 0; ok && i < rank; i++)
    ok = json_is_integer(json_array_get(shape, i)) &&
         (sizes[i] = json_integer_value(json_array_get(shape, i))) >= 0;
  if (!ok)
    return diag_error(archive->diag, NOWHERE, "'%s' has a damaged entry for '%s'", archive->path,
                      name);
  if (end > room)
    return diag_error(archive->diag, NOWHERE,
                      "'%s' is truncated: '%s' ends at byte %lld of its data, and it has %" PRId64,
                      archive->path, name, end, room);
  PUSH(archive->arena, archive->members,
       (Member){format(archive->arena, "%s", name), start + begin, end - begin,
                .dtype = format(archive->arena, "%s", dtype), .shape = {sizes, rank}});
  return true;
}

static int by_place(const void *a, const void *b) {
  const Member *x = a, *y = b;
  return x->offset != y->offset ? (x->offset > y->offset) - (x->offset < y->offset)
                                : (x->bytes > y->bytes) - (x->bytes < y->bytes);
}

static bool check_overlaps(Archive *archive) {
  Member *members = archive->members.at;
  if (archive->members.count > 1)
    qsort(members, archive->members.count, sizeof *members, by_place);
  for (size_t i = 1; i < archive->members.count; i++)
    if (members[i].offset < members[i - 1].offset + members[i - 1].bytes)
      return diag_error(archive->diag, NOWHERE, "'%s' is inconsistent: '%s' overlaps '%s'",
                        archive->path, members[i].name, members[i - 1].name);
  return true;
}

/* NULL unless the file has a whole header. Its data then lie from `start` to `end`. */
static json_t *read_header(const Archive *archive, int64_t *start, int64_t *end) {
  FILE *stream = fopen(archive->path, "rbe");
  if (!stream)
    return NULL;
  struct stat status;
  uint64_t length;
  json_t *header = NULL;
  if (fstat(fileno(stream), &status) == 0 && fread(&length, sizeof length, 1, stream) &&
      length <= MIN(MAX_HEADER_BYTES, (uint64_t)status.st_size)) {
    char *text = arena_alloc(archive->arena, length);
    if (fread(text, 1, length, stream) == length)
      header = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    arena_free(archive->arena, text, length);
    *start = (int64_t)(sizeof length + length);
    *end = status.st_size;
  }
  fclose(stream);
  return header;
}

bool safetensors_read(Archive *archive) {
  int64_t start = 0, end = 0;
  json_t *header = read_header(archive, &start, &end), *entry;
  const char *name;
  bool ok = json_is_object(header) ||
            diag_error(archive->diag, NOWHERE,
                       "'%s' is truncated, damaged or not a .safetensors file", archive->path);
  json_object_foreach(header, name, entry) ok =
      ok &&
      (string_is(name, "__metadata__") || add_member(archive, name, entry, start, end - start));
  json_decref(header);
  return ok && check_overlaps(archive);
}

bool safetensors_open(const Archive *archive, const Member *member, Npy *npy) {
  const Dtype *dtype = dtypes;
  while (dtype < dtypes + COUNT_OF(dtypes) && !string_is(dtype->name, member->dtype))
    dtype++;
  if (dtype == dtypes + COUNT_OF(dtypes))
    return diag_error(npy->diag, NOWHERE, "'%s' holds %s, which gpuir does not have", npy->path,
                      member->dtype);
  npy->kind = dtype->kind;
  npy->element_bytes = dtype->bytes;
  npy->format = dtype->format;
  npy->shape = member->shape;
  npy->data_offset = member->offset;
  return npy_bytes(npy) == member->bytes ||
         diag_error(npy->diag, NOWHERE,
                    "'%s' is inconsistent: %s takes %" PRId64 " bytes, and it has %" PRId64,
                    npy->path, npy_shape_name(archive->arena, npy), npy_bytes(npy), member->bytes);
}

/* NULL if the format has no such elements. */
static json_t *describe(const Array *array, int64_t *offset) {
  for (const Dtype *dtype = dtypes; dtype < dtypes + COUNT_OF(dtypes); dtype++) {
    Npy described = described_by(dtype);
    if (!npy_holds(&described, array->element))
      continue;
    json_t *shape = json_array();
    for (int i = 0; i < array->rank; i++)
      json_array_append_new(shape, json_integer(array->sizes[i]));
    json_int_t begin = *offset, end = *offset += array_count(array) * dtype->bytes;
    return json_pack("{s:s, s:o, s:[II]}", "dtype", dtype->name, "shape", shape, "data_offsets",
                     begin, end);
  }
  return NULL;
}

const NamedArray *safetensors_write(FILE *stream, const NamedArray *arrays, size_t count) {
  enum { ALIGNMENT = 64 };
  json_t *header = json_object();
  int64_t offset = 0;
  for (size_t i = 0; i < count; i++)
    if (json_object_set_new(header, arrays[i].name, describe(&arrays[i].array, &offset))) {
      json_decref(header);
      return &arrays[i];
    }
  int64_t bytes = (int64_t)json_dumpb(header, NULL, 0, JSON_COMPACT);
  int64_t length = round_up(bytes + (int64_t)sizeof length, ALIGNMENT) - (int64_t)sizeof length;
  fwrite(&length, sizeof length, 1, stream);
  json_dumpf(header, stream, JSON_COMPACT);
  json_decref(header);
  fprintf(stream, "%*s", (int)(length - bytes), "");
  for (size_t i = 0; i < count; i++)
    npy_write_elements(stream, &arrays[i].array);
  return NULL;
}
