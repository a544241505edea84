#pragma once

#include "ir/ir.h"

/* Where each input dimension goes, for any of the three broadcast ops. */
Ints broadcast_dimensions(Module *m, const Op *op);
