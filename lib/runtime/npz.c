/* A .npz file is a zip archive of .npy files. */
#include "runtime/archive.h"

#include <errno.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <sys/stat.h>

enum { PIECE_BYTES = 1 << 20 };

static bool add_member(Archive *archive, unzFile zip, int64_t file_bytes) {
  char name[PATH_MAX] = {0};
  unz_file_info64 info;
  unz64_file_pos position;
  if (unzGetCurrentFileInfo64(zip, &info, name, sizeof name - 1, NULL, 0, NULL, 0) != UNZ_OK ||
      unzGetFilePos64(zip, &position) != UNZ_OK || unzOpenCurrentFile(zip) != UNZ_OK)
    return false;
  size_t length = strlen(name);
  length -= length > 4 && string_is(name + length - 4, ".npy") ? 4 : 0;
  Member member = {string_copy(archive->arena, name, length),
                   info.compression_method ? 0 : (int64_t)unzGetCurrentFileZStreamPos64(zip),
                   (int64_t)info.uncompressed_size,
                   {position.pos_in_zip_directory, position.num_of_file},
                   info.compression_method != 0,
                   (uint32_t)info.crc};
  PUSH(archive->arena, archive->members, member);
  unzCloseCurrentFile(zip);
  return member.bytes >= 0 && member.offset >= 0 &&
         (member.compressed || member.bytes <= file_bytes - member.offset);
}

bool npz_read(Archive *archive) {
  struct stat status;
  unz_global_info64 info;
  unzFile zip = unzOpen64(archive->path);
  bool ok = zip && stat(archive->path, &status) == 0 && unzGetGlobalInfo64(zip, &info) == UNZ_OK;
  for (uint64_t i = 0; ok && i < info.number_entry; i++)
    ok = (i ? unzGoToNextFile(zip) : unzGoToFirstFile(zip)) == UNZ_OK &&
         add_member(archive, zip, status.st_size);
  if (zip)
    unzClose(zip);
  return ok ||
         diag_error(archive->diag, NOWHERE,
                    "'%s' is truncated, damaged or not a .npz file; write one with numpy.savez",
                    archive->path);
}

/* A compressed member is a stream that inflates as it is read. */
typedef struct Inflater {
  unzFile zip;
  int64_t position, bytes;
} Inflater;

static ssize_t inflate_some(void *cookie, char *to, size_t bytes) {
  Inflater *inflater = cookie;
  if (inflater->position == inflater->bytes)
    return 0;
  int length = unzReadCurrentFile(inflater->zip, to, (unsigned)MIN(bytes, PIECE_BYTES));
  inflater->position += MAX(length, 0);
  /* Closing compares the checksum. */
  if (length >= 0 &&
      (inflater->position < inflater->bytes || unzCloseCurrentFile(inflater->zip) == UNZ_OK))
    return length;
  errno = EBADMSG;
  return -1;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): fopencookie fixes the signature. */
static int inflate_up_to(void *cookie, off64_t *offset, int whence) {
  Inflater *inflater = cookie;
  if (whence != SEEK_SET || unzOpenCurrentFile(inflater->zip) != UNZ_OK)
    return -1;
  char skipped[BUFSIZ];
  for (inflater->position = 0; inflater->position < *offset;)
    if (inflate_some(inflater, skipped, (size_t)MIN(*offset - inflater->position, BUFSIZ)) <= 0)
      return -1;
  return 0;
}

static int inflater_close(void *cookie) { return unzClose(((Inflater *)cookie)->zip); }

static FILE *open_inflated(const Archive *archive, const Member *member) {
  Inflater *inflater = NEW(archive->arena, Inflater, 1);
  *inflater = (Inflater){unzOpen64(archive->path), .bytes = member->bytes};
  unz64_file_pos position = {member->zip_position[0], member->zip_position[1]};
  cookie_io_functions_t functions = {
      .read = inflate_some, .seek = inflate_up_to, .close = inflater_close};
  if (unzGoToFilePos64(inflater->zip, &position) == UNZ_OK &&
      unzOpenCurrentFile(inflater->zip) == UNZ_OK)
    return fopencookie(inflater, "r", functions);
  inflater_close(inflater);
  return NULL;
}

/* A stored member is read or mapped where it lies, so minizip never sees its bytes. */
static bool check_stored(const Member *member, Npy *npy) {
  unsigned char piece[64 << 10];
  uLong checksum = 0;
  npy->consumed = true;
  bool ok = fseek(npy->stream, member->offset, SEEK_SET) == 0;
  for (int64_t left = member->bytes; ok && left > 0; left -= (int64_t)sizeof piece) {
    size_t length = MIN((size_t)left, sizeof piece);
    ok = fread(piece, length, 1, npy->stream);
    checksum = crc32_z(checksum, piece, length);
  }
  return ok ? checksum == member->checksum || npy_report_damaged(npy) : npy_report_short(npy);
}

bool npz_open(const Archive *archive, const Member *member, Npy *npy) {
  if (member->compressed && !(npy->stream = open_inflated(archive, member)))
    return diag_error(npy->diag, NOWHERE, "cannot open '%s'", npy->path);
  return npy_read_header(npy, archive->arena, member->offset, member->bytes) &&
         (member->compressed || check_stored(member, npy));
}

static ssize_t store_some(void *zip, const char *from, size_t bytes) {
  return zipWriteInFileInZip(zip, from, (unsigned)bytes) == ZIP_OK ? (ssize_t)bytes : 0;
}

static bool store(zipFile zip, Arena *arena, const NamedArray *named) {
  const char *name = format(arena, "%s.npy", named->name);
  zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  if (zipOpenNewFileInZip64(zip, name, &info, NULL, 0, NULL, 0, NULL, 0, 0, true) != ZIP_OK)
    return false;
  FILE *stream = fopencookie(zip, "w", (cookie_io_functions_t){.write = store_some});
  if (!stream)
    return false;
  npy_write(stream, arena, &named->array);
  bool ok = !ferror(stream);
  return fclose(stream) == 0 && ok && zipCloseFileInZip(zip) == ZIP_OK;
}

static void *use_stream(void *opaque, const void *stream, int mode) { return (void *)stream; }
static int keep_stream(void *opaque, void *stream) { return 0; }

bool npz_write(FILE *stream, Arena *arena, const NamedArray *arrays, size_t count) {
  zlib_filefunc64_def functions;
  fill_fopen64_filefunc(&functions);
  functions.zopen64_file = use_stream;
  functions.zclose_file = keep_stream;
  zipFile zip = zipOpen2_64(stream, APPEND_STATUS_CREATE, NULL, &functions);
  bool ok = zip;
  for (size_t i = 0; ok && i < count; i++)
    ok = store(zip, arena, &arrays[i]);
  return zip && zipClose(zip, NULL) == ZIP_OK && ok;
}
