/* A libFuzzer target for each reader of files. docs/testing.md says how to run it. */
#pragma once

#include "ir/ir.h"

const char *last_error(const Diag *diag);
_Noreturn void fail(const char *problem, const char *text, const char *detail);

/* Each aborts on finding a fault, and gives false if it refused its input. */
bool check_printing(Diag *diag, Source source);
bool check_running(Diag *diag, Source source);
bool check_tensor_file(Diag *diag, Source source);

/* The suffix that a tensor file with these bytes would have, or NULL. */
const char *tensor_suffix(Source source);
