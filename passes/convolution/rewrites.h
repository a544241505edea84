/* What the passes do to convolutions, apart from giving them epilogues. */
#pragma once

#include "../values.h"
#include "dialects/convolution.h"

/* Builds the product that an mhlo.convolution is. Gives NULL, and perhaps a reason worth a remark,
 * if it is none or would be slower as one. */
Value *build_as_gemm(Builder *b, const Op *convolution, const char **reason);

/* Replaces each lmhlo.fusion that one convolution op of lmhlo_gpu can express by that op. */
void name_convolutions(Module *m, Op *function);
