/* Writes a module in the form that --emit names. */
#pragma once

#include "settings.h"

PrintOptions print_options(const Module *m, const Settings *settings);
bool emit(Text *out, Module *m, const Settings *settings);
void emit_picture(Text *out, Module *m);
