/* Prints docs/ops.md from the op table. */
#include "common/options.h"
#include "dialects/verify.h"

#include <stdio.h>

static const char introduction[] =
    "# Op reference\n\n"
    "`build/bin/op-reference > docs/ops.md` writes this page from `include/ir/ops.def` and\n"
    "`include/ir/attributes.def`. [ir.md](ir.md) describes the syntax around the ops.\n\n"
    "- An `lmhlo` or `lmhlo_gpu` op takes memrefs, and its outputs are operands. An `mhlo` op "
    "takes\n"
    "  tensors, and its outputs are results.\n"
    "- Operands are in order. **Bold** ones are written, `?` marks an optional one and `...` any\n"
    "  number.\n"
    "- `?` also marks an optional attribute. One that *tunes* is optional and changes no result.\n"
    "- Every op has the generic syntax. Those marked † also have a custom one, except in "
    "`lmhlo`.\n"
    "  Those marked ‡ have one in `stablehlo` alone.\n";

static const char *separator(bool first) { return first ? "" : "<br>"; }

static void print_names(const OpInfo *info) {
  bool first = true;
  for (Dialect dialect = 1; dialect <= LAST_DIALECT; dialect <<= 1)
    if (op_dialects(info) & dialect) {
      printf("%s`%s.%s`", separator(first), dialect_name(dialect), op_spelling(info, dialect));
      first = false;
    }
  printf("%s", info->syntax ? " †" : info->stablehlo_syntax ? " ‡" : "");
}

static void print_operands(Arena *arena, const OpInfo *info) {
  static const char *const types[] = {[TAKES_MEMREF] = "memref",
                                      [TAKES_TENSOR] = "tensor",
                                      [TAKES_INDEX] = "index",
                                      [TAKES_TOKEN] = "token",
                                      [TAKES_ANY] = NULL};
  for (const OperandSpec *spec = info->operands; spec && spec->name; spec++) {
    const char *bold = spec->access & (WRITE | SCRATCH) ? "**" : "";
    const char *type = spec->elements ? elements_text(arena, spec->elements) : types[spec->takes];
    printf("%s%s`%s%s`%s%s%s", separator(spec == info->operands), bold, spec->name,
           (const char *[]){"", "?", "..."}[spec->arity], bold, type ? ": " : "", type ? type : "");
    if (spec->given_if)
      printf(", with `%s`", spec->given_if);
  }
  if (info->traits & REPEATS)
    printf("<br>for each group");
}

static void print_attributes(Arena *arena, const OpInfo *info) {
  for (const AttrSpec *spec = info->attrs; spec && spec->name; spec++) {
    const char *text = attr_spec_text(arena, spec), *code = strchr(text, '#');
    printf("%s`%s%s`: ", separator(spec == info->attrs), spec->name,
           spec->presence == MAYBE ? "?" : "");
    printf("%s%s", code ? format(arena, "%.*s`%s`", (int)(code - text), text, code) : text,
           spec->presence == TUNING ? ", *tunes*" : "");
  }
}

static const char *amount(Arena *arena, int count, const char *noun) {
  return count == ANY_NUMBER ? format(arena, " Any number of %ss.", noun)
         : count             ? format(arena, " %d %s%s.", count, noun, plural((size_t)count))
                             : "";
}

static void print_ops(Arena *arena, const char *title, Dialect dialects, bool runs) {
  printf("\n## %s\n\n| Op | Meaning | Operands | Attributes |\n|---|---|---|---|\n", title);
  for (const OpInfo *info = op_table + 1; info < op_table + OP_COUNT; info++) {
    if (!(info->dialects & dialects) || runs == !!(info->traits & STRUCTURAL))
      continue;
    printf("| ");
    print_names(info);
    printf(" | %s%s%s%s | ", info->summary, info->traits & TWO_FORMS ? " Also takes tensors." : "",
           amount(arena, info->results, "result"), amount(arena, info->regions, "region"));
    print_operands(arena, info);
    printf(" | ");
    print_attributes(arena, info);
    puts(" |");
  }
}

static void print_dialect_attributes(void) {
  puts("\n## Enumerations\n\n| Attribute | Cases |\n|---|---|");
  for (const EnumInfo *const *info = all_enums; *info; info++) {
    printf("| `#%s<%s ...>` |", (*info)->dialect, (*info)->name);
    for (const char *const *name = (*info)->cases; *name; name++)
      printf(" `%s`", *name);
    puts(" |");
  }
  puts("\n## Records\n\nFields go in any order. An optional one is zero, false or empty unless it "
       "is written.\n\n| Attribute | Fields |\n|---|---|");
  for (const RecordInfo *const *info = all_records; *info; info++) {
    printf("| `#%s.%s<...>` | ", (*info)->dialect, (*info)->name);
    for (const FieldInfo *field = (*info)->fields; field->name; field++)
      printf("%s`%s%s`: %s", separator(field == (*info)->fields), field->name,
             field->optional ? "?" : "",
             (const char *[]){"an integer", "true or false", "a list of integers",
                              "a type"}[field->kind]);
    puts(" |");
  }
}

int main(void) {
  Arena arena = tool_arena();
  printf("%s", introduction);
  print_ops(&arena, "Library ops", LMHLO_GPU, true);
  print_ops(&arena, "Ops on buffers and tensors", LMHLO | VALUE_DIALECTS | SDY, true);
  print_ops(&arena, "MLIR's own ops", BUILTIN | FUNC | ARITH | MEMREF | TENSOR | BUFFERIZATION | CF,
            true);
  print_ops(&arena, "Ops of lowered modules", HIP, true);
  print_ops(&arena, "Ops that parse, verify and print, but do not run", COMPUTE_DIALECTS, false);
  print_dialect_attributes();
  arena_destroy(&arena);
  return 0;
}
