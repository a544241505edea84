/* A file is "\x93NUMPY", two bytes of version, the header's length, the header and the elements. */
#include "runtime/npy.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, MAX_HEADER_BYTES = 1 << 20, PIECE_BYTES = 64 << 10 };

static bool skip(const char **at, const char *token) {
  *at += strspn(*at, " \t\r\n");
  bool found = starts_with(*at, token);
  *at += found ? strlen(token) : 0;
  return found;
}

static const char *read_string(Arena *arena, const char **at) {
  const char *end = skip(at, "'") || skip(at, "\"") ? strchr(*at, (*at)[-1]) : NULL, *start = *at;
  if (!end)
    return NULL;
  *at = end + 1;
  return string_copy(arena, start, (size_t)(end - start));
}

/* shape ::= `(` (integer `L`?),* `,`? `)` */
static bool read_shape(Arena *arena, const char **at, Ints *shape) {
  int64_t *sizes = NEW(arena, int64_t, MAX_RANK);
  *shape = (Ints){sizes};
  if (!skip(at, "("))
    return false;
  while (!skip(at, ")")) {
    if (shape->count == MAX_RANK || !isdigit((unsigned char)**at))
      return false;
    sizes[shape->count++] = strtoll(*at, (char **)at, 10);
    skip(at, "L");
    skip(at, ",");
  }
  return true;
}

/* header ::= `{` (string `:` (string | `True` | `False` | shape)),* `,`? `}` */
static bool read_header(Npy *npy, Arena *arena, const char *at, const char **type) {
  bool ok = skip(&at, "{"), has_order = false;
  while (ok && !skip(&at, "}")) {
    const char *key = read_string(arena, &at);
    if (!key || !skip(&at, ":"))
      return false;
    if (string_is(key, "descr") && skip(&at, "[")) {
      *type = "records";
      return true;
    }
    if (string_is(key, "descr"))
      ok = (*type = read_string(arena, &at)) != NULL;
    else if (string_is(key, "fortran_order"))
      ok = has_order = (npy->fortran_order = skip(&at, "True")) || skip(&at, "False");
    else
      ok = string_is(key, "shape") && read_shape(arena, &at, &npy->shape);
    skip(&at, ",");
  }
  return ok && *type && has_order && npy->shape.at;
}

/* type ::= (`<` | `>` | `|` | `=`)? kind bytes */
static bool read_type(Npy *npy, const char *type) {
  npy->big_endian = *type == '>';
  type += *type && strchr("<>|=", *type);
  npy->kind = *type;
  return *type && strchr("fiubcV", *type) && read_integer(type + 1, &npy->element_bytes) &&
         npy->element_bytes > 0 && npy->element_bytes <= 32;
}

bool npy_report_damaged(const Npy *npy) {
  return diag_error(npy->diag, NOWHERE, "'%s' is damaged: it fails its checksum", npy->path);
}

bool npy_report_short(const Npy *npy) {
  if (!ferror(npy->stream))
    return diag_error(npy->diag, NOWHERE, "'%s' is truncated", npy->path);
  return errno == EBADMSG
             ? npy_report_damaged(npy)
             : diag_error(npy->diag, NOWHERE, "cannot read '%s': %s", npy->path, strerror(errno));
}

static bool check_length(const Npy *npy, Arena *arena, int64_t room) {
  return room >= npy_bytes(npy) ||
         diag_error(npy->diag, NOWHERE,
                    "'%s' is truncated: %s takes %" PRId64 " bytes, and it has %" PRId64, npy->path,
                    npy_shape_name(arena, npy), npy_bytes(npy), room);
}

bool npy_open(Npy *npy, Diag *diag, Arena *arena, const char *path) {
  *npy = (Npy){diag, path, fopen(path, "rbe")};
  struct stat status;
  if (!npy->stream || fstat(fileno(npy->stream), &status) != 0)
    return diag_error(diag, NOWHERE, "cannot open '%s': %s", path, strerror(errno));
  return npy_read_header(npy, arena, 0, S_ISREG(status.st_mode) ? status.st_size : INT64_MAX);
}

bool npy_read_header(Npy *npy, Arena *arena, int64_t offset, int64_t bytes) {
  Diag *diag = npy->diag;
  const char *path = npy->path;
  unsigned char start[MAGIC_BYTES + 2] = {0};
  size_t length = fread(start, 1, sizeof start, npy->stream);
  if (memcmp(start, magic, MIN(length, MAGIC_BYTES)) != 0)
    return diag_error(diag, NOWHERE, "'%s' is not a .npy file; write one with numpy.save", path);
  if (length < sizeof start)
    return npy_report_short(npy);
  int version = start[MAGIC_BYTES];
  if (version < 1 || version > 3)
    return diag_error(diag, NOWHERE, "'%s' is a .npy file of version %d; expected 1 to 3", path,
                      version);
  uint32_t header_bytes = 0;
  size_t width = version == 1 ? 2 : 4;
  if (!fread(&header_bytes, width, 1, npy->stream))
    return npy_report_short(npy);
  header_bytes = MIN(header_bytes, MAX_HEADER_BYTES);
  char *header = arena_alloc(arena, header_bytes + 1);
  if (fread(header, 1, header_bytes, npy->stream) < header_bytes)
    return npy_report_short(npy);
  npy->data_offset = offset + (long)(sizeof start + width + header_bytes);
  const char *type = NULL;
  if (header_bytes == MAX_HEADER_BYTES || !read_header(npy, arena, header, &type))
    return diag_error(diag, NOWHERE, "'%s' has a damaged header", path);
  if (!read_type(npy, type))
    return diag_error(diag, NOWHERE, "'%s' holds '%s', which is not a type of number", path, type);
  return check_length(npy, arena, bytes - (npy->data_offset - offset));
}

/* A mapping starts at a page. */
static int64_t lead_of(const Npy *npy) { return npy->data_offset % sysconf(_SC_PAGESIZE); }

char *npy_map(Npy *npy) {
  if (!npy->mapping && !npy->fortran_order && !npy->big_endian) {
    char *start =
        mmap(NULL, (size_t)(lead_of(npy) + npy_bytes(npy)), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_NORESERVE, fileno(npy->stream), npy->data_offset - lead_of(npy));
    npy->mapping = start == MAP_FAILED ? NULL : start + lead_of(npy);
  }
  return npy->mapping;
}

void npy_close(Npy *npy) {
  if (npy->mapping)
    munmap(npy->mapping - lead_of(npy), (size_t)(lead_of(npy) + npy_bytes(npy)));
  npy->mapping = NULL;
  if (npy->stream)
    fclose(npy->stream);
  npy->stream = NULL;
}

static char kind_of(const Type *element) {
  if (element->kind == TYPE_COMPLEX)
    return 'c';
  if (element->kind == TYPE_FLOAT)
    return element->format - float_formats <= FORMAT_F16 ? 'f' : 'V';
  return (char)(type_is_bool(element) ? 'b' : type_is_unsigned(element) ? 'u' : 'i');
}

/* Bytes may come as uint8, and ml_dtypes calls f8E5M2 a float of one byte. */
bool npy_holds(const Npy *npy, const Type *element) {
  if (npy->format)
    return element->format && string_is(element->format->name, npy->format);
  return npy->element_bytes == element_bytes(element) &&
         (npy->kind == kind_of(element) ||
          (npy->kind == 'u' && element->width == 8 && element->signedness == SIGNLESS) ||
          (npy->kind == 'f' && element->format && string_is(element->format->name, "f8E5M2")));
}

const char *npy_shape_name(Arena *arena, const Npy *npy) {
  Text text = {.arena = arena};
  for (size_t i = 0; i < npy->shape.count; i++)
    text_printf(&text, "%" PRId64 "x", npy->shape.at[i]);
  int bits = 8 * (int)npy->element_bytes;
  if (npy->format)
    return format(arena, "%s%s", text_string(&text), npy->format);
  switch (npy->kind) {
  case 'b': text_append(&text, "i1"); break;
  case 'c': text_printf(&text, "complex<f%d>", bits / 2); break;
  case 'u': text_printf(&text, "ui%d", bits); break;
  case 'V': text_printf(&text, bits == 16 ? "bf%d" : "void%d", bits); break;
  default: text_printf(&text, "%c%d", npy->kind, bits);
  }
  return text_string(&text);
}

static void swap_bytes(char *bytes, int64_t length, int64_t width) {
  for (char *number = bytes; number < bytes + length; number += width)
    for (char *low = number, *high = number + width - 1; low < high; low++, high--) {
      char kept = *low;
      *low = *high;
      *high = kept;
    }
}

/* The part of a row, from `first` on, that fits in a buffer. */
static Array piece_of(const Rows *rows, const Type *element, int64_t first) {
  return (Array){element,
                 rows->at[0] + first * rows->step[0],
                 1,
                 {MIN(rows->length - first, PIECE_BYTES / element_bytes(element))},
                 {rows->step[0]}};
}

bool npy_visit(Npy *npy, const Array *array, void *context,
               void (*visit)(void *context, const Array *piece, const Array *from_file)) {
  if (npy->consumed && fseek(npy->stream, npy->data_offset, SEEK_SET) != 0)
    return diag_error(npy->diag, NOWHERE, "cannot read '%s' a second time; save it to a file",
                      npy->path);
  npy->consumed = true;
  int64_t order[MAX_RANK], bytes = npy->element_bytes;
  for (int i = 0; i < array->rank; i++)
    order[i] = npy->fortran_order ? array->rank - 1 - i : i;
  Array ordered = array_permuted(array, (Ints){order, (size_t)array->rank});
  char buffer[PIECE_BYTES];
  FOR_EACH_ROW (rows, &ordered, &ordered)
    for (int64_t first = 0; first < rows.length; first += PIECE_BYTES / bytes) {
      Array piece = piece_of(&rows, array->element, first);
      Array from_file = array_dense(array->element, buffer, array_shape(&piece));
      if (!fread(buffer, (size_t)(piece.sizes[0] * bytes), 1, npy->stream))
        return npy_report_short(npy);
      if (npy->big_endian)
        swap_bytes(buffer, piece.sizes[0] * bytes, npy->kind == 'c' ? bytes / 2 : bytes);
      visit(context, &piece, &from_file);
    }
  return true;
}

static void copy_piece(void *context, const Array *piece, const Array *from_file) {
  array_copy(piece, from_file);
}

bool npy_read(Npy *npy, const Array *array) { return npy_visit(npy, array, NULL, copy_piece); }

static void write_header(FILE *stream, Arena *arena, const Array *array) {
  enum { ALIGNMENT = 64, START_BYTES = MAGIC_BYTES + 4 };
  int64_t bytes = element_bytes(array->element);
  Text header = {.arena = arena};
  text_printf(&header, "{'descr': '%c%c%" PRId64 "', 'fortran_order': False, 'shape': (",
              bytes == 1 ? '|' : '<', kind_of(array->element), bytes);
  for (int i = 0; i < array->rank; i++)
    text_printf(&header, "%s%" PRId64, i ? ", " : "", array->sizes[i]);
  text_append(&header, array->rank == 1 ? ",), }" : "), }");
  int length = (int)round_up((int64_t)header.length + START_BYTES + 1, ALIGNMENT) - START_BYTES;
  fprintf(stream, "%s%c%c%c%c%-*s\n", magic, 1, 0, length & 0xFF, length >> 8, length - 1,
          text_string(&header));
}

void npy_write(FILE *stream, Arena *arena, const Array *array) {
  write_header(stream, arena, array);
  npy_write_elements(stream, array);
}

void npy_write_elements(FILE *stream, const Array *array) {
  int64_t bytes = element_bytes(array->element);
  assert(bytes > 0);
  char buffer[PIECE_BYTES];
  FOR_EACH_ROW (rows, array, array)
    for (int64_t first = 0; first < rows.length && !ferror(stream); first += PIECE_BYTES / bytes) {
      Array piece = piece_of(&rows, array->element, first);
      Array packed = array_dense(array->element, buffer, array_shape(&piece));
      array_copy(&packed, &piece);
      fwrite(buffer, (size_t)bytes, (size_t)piece.sizes[0], stream);
    }
}
