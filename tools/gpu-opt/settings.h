/* What gpu-opt's command line asks for. */
#pragma once

#include "passes/pass.h"
#include "syntax/parser.h"
#include "syntax/printer.h"

typedef enum Emit { EMIT_MLIR, EMIT_HIP, EMIT_DOT } Emit;

/* The passes on one side of which the IR is shown. */
typedef struct DumpPoints {
  bool all;
  LIST(const Pass *) passes;
} DumpPoints;

typedef struct Settings {
  bool answered; /* By --help or the like, so there is nothing more to do. */
  const char *input, *output;
  const char *input_marker, *output_marker; /* The first is empty if the input is not split. */
  bool verify_diagnostics, verify_each, op_notes, allow_tf32;
  ParseOptions parse;
  Step *pipeline;
  bool show_pipeline, timing;
  DumpPoints before, after;
  bool after_change, after_failure, module_scope;
  Emit emit;
  PrintOptions print;
  bool debug_info_given;
} Settings;

bool settings_read(Diag *diag, Arena *arena, int argc, char **argv, Settings *settings);
