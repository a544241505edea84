/* The shape of a row of ops.def, which the parser, printer, verifier, passes and manual all read.
 */
#pragma once

#include "ir/attributes.h"

typedef struct Op Op;
typedef struct Value Value;
typedef struct Builder Builder;
typedef struct Parser Parser;
typedef struct OpState OpState;
typedef struct Printer Printer;
typedef struct ShapeCheck ShapeCheck;

typedef enum Dialect {
  BUILTIN = 1 << 0,
  FUNC = 1 << 1,
  ARITH = 1 << 2,
  MEMREF = 1 << 3,
  TENSOR = 1 << 4,
  BUFFERIZATION = 1 << 5,
  CF = 1 << 6,
  HIP = 1 << 7,
  LMHLO_GPU = 1 << 8,
  LMHLO = 1 << 9,
  MHLO = 1 << 10,
  STABLEHLO = 1 << 11, /* It also spells mhlo's rows: see op_dialects. */
  CHLO = 1 << 12,
  SDY = 1 << 13,
  LAST_DIALECT = SDY,
  HLO = LMHLO | MHLO,
  VALUE_DIALECTS = MHLO | STABLEHLO | CHLO,
  /* Their ops have a buffer form, a value form or both. The others' ops have one fixed form. */
  COMPUTE_DIALECTS = VALUE_DIALECTS | LMHLO | LMHLO_GPU,
} Dialect;

const char *dialect_name(Dialect dialect);
/* 0 if the first `length` characters of `name` are no dialect of ours. */
Dialect dialect_find(const char *name, size_t length);

typedef enum OpKind {
  OP_UNREGISTERED,
#define OP(id, ...) OP_##id,
#include "ir/ops.def"
#undef OP
  OP_COUNT
} OpKind;

/* In the value form, written operands are results and scratch operands are gone. */
typedef enum Access { NO_ACCESS = 0, READ = 1, WRITE = 2, READ_WRITE = 3, SCRATCH = 4 } Access;
typedef enum Arity { ONE, OPTIONAL, VARIADIC } Arity;

typedef enum Takes {
  TAKES_DATA, /* A memref in the buffer form, a tensor in the value form. */
  TAKES_MEMREF,
  TAKES_TENSOR,
  TAKES_INDEX,
  TAKES_TOKEN,
  TAKES_ANY,
} Takes;

typedef enum Elements {
  ANY_ELEMENTS = 0,
  BOOLS = 1,
  INTEGERS = 2,
  FLOATS = 4,
  COMPLEXES = 8,
  LOGICAL = BOOLS | INTEGERS,
  INEXACT = FLOATS | COMPLEXES,
  NUMBERS = INTEGERS | INEXACT,
} Elements;

/* A group of operands. */
typedef struct OperandSpec {
  const char *name;
  Access access;
  Elements elements;
  Arity arity;
  Takes takes;
  const char *scaled_by; /* The operand is read only if this float attribute is not 0. */
  const char *given_if;  /* In a row that REPEATS: it is there only if this flag is set. */
} OperandSpec;

enum { MAX_GROUPS = 32 };

typedef enum AttrClass {
  IS_ANY,
  IS_UNIT,
  IS_BOOL,
  IS_FLAG, /* A unit, which means true, or a bool. */
  IS_INTEGER,
  IS_FLOAT,
  IS_STRING,
  IS_SYMBOL,
  IS_TYPE,
  IS_ARRAY,
  IS_DENSE,
  IS_LIST,   /* Of integers: one or two for each dimension. */
  IS_TUNING, /* A dictionary of choices for a gemm's kernel. */
  IS_ENUM,
  IS_ENUM_ARRAY,
  IS_RECORD,
  IS_INTEGER_OR_RECORD,
} AttrClass;

typedef enum Presence { REQUIRED, MAYBE, TUNING /* Optional, and changes no result. */ } Presence;

typedef struct AttrSpec {
  const char *name;
  AttrClass is;
  Presence presence;
  const void *info;    /* The EnumInfo or RecordInfo. */
  const char *keyword; /* Its name in `keyword_syntax`. */
} AttrSpec;

typedef enum Trait {
  PURE = 1 << 0,    /* No effect. Value forms are pure unless they have EFFECTS. */
  EFFECTS = 1 << 1, /* Does more than read and write its operands. */
  TERMINATOR = 1 << 2,
  ISOLATED = 1 << 3, /* Its regions use no value from outside. */
  SYMBOL = 1 << 4,
  SEGMENTS = 1 << 5, /* `operandSegmentSizes` divides the operands into groups. */
  COMMUTATIVE = 1 << 6,
  ELEMENTWISE = 1 << 7, /* Has a meaning in scalar.c. */
  SAME_SHAPE = 1 << 8,
  SAME_ELEMENT = 1 << 9,
  SAME_TYPE = SAME_SHAPE | SAME_ELEMENT,
  STRUCTURAL = 1 << 10, /* Parses, prints and verifies, but does not run. */
  TWO_FORMS = 1 << 11,  /* An lmhlo_gpu op that also takes tensors. */
  VIEW = 1 << 12,       /* Its result names memory of its first operand. */
  LAUNCHES = 1 << 13,   /* Its `access` attribute says what it does to each operand. */
  REPEATS = 1 << 14,    /* Its operands stand in the row's order, once for each of its groups. */
  NOT_STABLE = 1 << 15, /* An mhlo op that StableHLO lacks. */
} Trait;

enum { ANY_NUMBER = -1 };

typedef struct Syntax {
  bool (*parse)(Parser *parser, OpState *state);
  void (*print)(Printer *printer, const Op *op);
  /* Optional. False sends an op that the custom syntax cannot spell to the generic one. */
  bool (*fits)(const Op *op);
} Syntax;

typedef struct OpInfo {
  Dialect dialects;
  const char *name, *summary;
  const char *buffer_name;     /* Where lmhlo's differs from mhlo's. */
  const OperandSpec *operands; /* Ends with a NULL name, as does attrs. */
  const AttrSpec *attrs;
  int results, regions; /* Results beyond the written operands. */
  Trait traits;
  const Syntax *syntax;           /* Never used for lmhlo, which has the generic syntax only. */
  const Syntax *stablehlo_syntax; /* Where that differs. */
  const char *result_name;
  bool (*verify)(Module *m, const Op *op);
  bool (*check_shapes)(ShapeCheck *check, const Op *op);
  /* Builds plain value ops for a named op. `ports` has a tensor for each port that is read, and
   * receives one for each that is written. */
  void (*decompose)(Builder *b, const Op *op, Value **ports);
  /* Optional. Why this op, whose shapes hold, is only kept and cannot run, or else NULL. */
  const char *(*unsupported)(const Op *op);
} OpInfo;

/* Defined in lib/dialects, where the hooks are. */
extern const OpInfo op_table[OP_COUNT];

static inline const char *op_spelling(const OpInfo *info, Dialect dialect) {
  return dialect == LMHLO && info->buffer_name ? info->buffer_name : info->name;
}

/* Those that spell the op. StableHLO took over mhlo's ops. */
static inline Dialect op_dialects(const OpInfo *info) {
  return info->dialects & MHLO && !(info->traits & NOT_STABLE) ? info->dialects | STABLEHLO
                                                               : info->dialects;
}

/* NULL if the op has only the generic syntax in this dialect. */
static inline const Syntax *op_syntax(const OpInfo *info, Dialect dialect) {
  return dialect == LMHLO                                 ? NULL
         : dialect == STABLEHLO && info->stablehlo_syntax ? info->stablehlo_syntax
                                                          : info->syntax;
}

const AttrSpec *op_attr_spec(const OpInfo *info, const char *name);
