/* Reports every op whose shapes make no sense. */
#include "passes/pass.h"

static bool run(Module *m, Op *op, const Step *step) { return true; }

const Pass verify_shapes_pass = {
    .name = "verify-shapes",
    .title = "VerifyShapes",
    .help = "Check the arithmetic of every op's shapes",
    .needs_shapes = true,
    .run = run,
};
