/* All that we declare of XLA's xla/ffi/api/c_api.h and of DLPack's C exchange interface, so that
 * building needs neither. test/python/foreign_headers.py compares it with their headers. */
#pragma once

#include <dlpack/dlpack.h>

enum { XLA_MAJOR_VERSION = 0, XLA_MINOR_VERSION = 3 };
enum { XLA_METADATA = 1, XLA_INVALID_ARGUMENT = 3, XLA_SCALAR = 3, XLA_S64 = 5 };

typedef struct XlaExtension {
  size_t size;
  int type;
  struct XlaExtension *next;
} XlaExtension;

/* Most structs begin with this. */
typedef struct XlaHead {
  size_t size;
  XlaExtension *extension;
} XlaHead;

typedef struct XlaVersion {
  XlaHead head;
  int major, minor;
} XlaVersion;

typedef struct XlaMetadata {
  size_t size;
  XlaVersion version;
  uint32_t traits;
} XlaMetadata;

typedef struct XlaMetadataExtension {
  XlaExtension base;
  XlaMetadata *metadata;
} XlaMetadataExtension;

typedef struct XlaBuffer {
  XlaHead head;
  int type;
  void *data;
  int64_t rank, *sizes;
} XlaBuffer;

typedef struct XlaBuffers {
  XlaHead head;
  int64_t count;
  int *kinds;
  XlaBuffer **at;
} XlaBuffers;

typedef struct XlaScalar {
  int type;
  void *value;
} XlaScalar;

typedef struct XlaAttributes {
  XlaHead head;
  int64_t count;
  int *kinds;
  void *names;
  XlaScalar **at;
} XlaAttributes;

typedef struct XlaErrorRequest {
  XlaHead head;
  const char *message;
  int code;
} XlaErrorRequest;

typedef struct XlaStreamRequest {
  XlaHead head;
  void *context, *stream;
} XlaStreamRequest;

typedef struct XlaOrdinalRequest {
  XlaHead head;
  void *context;
  int32_t ordinal;
} XlaOrdinalRequest;

/* Each function gives NULL or an error. */
typedef struct XlaApi {
  XlaHead head;
  XlaVersion version;
  void *internal;
  void *(*create_error)(XlaErrorRequest *);
  void *unused[3];
  void *(*get_stream)(XlaStreamRequest *);
  void *also_unused[12];
  void *(*get_ordinal)(XlaOrdinalRequest *);
} XlaApi;

typedef struct XlaCallFrame {
  XlaHead head;
  const XlaApi *api;
  void *context;
  int stage;
  XlaBuffers arguments, results;
  XlaAttributes attributes;
} XlaCallFrame;

enum { EXCHANGE_MAJOR_VERSION = 1 };

/* DLPackExchangeAPI. `borrow` gives 0, or sets a Python exception. */
typedef struct Exchange {
  uint32_t major, minor;
  void *unused[4];
  int (*borrow)(void *object, DLTensor *tensor);
} Exchange;
