/* The Hopper family's tilings, and its problem. */
#include "gemm.h"

void offer_hopper(const Gemm *g, Plans *plans) {}
