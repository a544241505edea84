/* Cuts an input into the chunks of --split-input-file. */
#pragma once

#include "support/diag.h"

typedef LIST(Source) Chunks;

/* Each is named for its place in `whole`, whose text is cut where it lies. */
Chunks split_source(DiagPrinter *printer, Arena *arena, Source whole, const char *marker);
