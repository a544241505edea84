#pragma once

#include "settings.h"
#include "timing.h"

/* Runs the pipeline, timing each pass and showing the IR where the settings ask for that. */
bool run_observed(Module *m, const Settings *settings, Timing *timing);
