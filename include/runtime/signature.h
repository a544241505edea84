/* What a function does with each of its arguments, in source IR or in a lowered module. */
#pragma once

#include "ir/buffer.h"
#include "runtime/frame.h"

typedef LIST(const View *) Views;

typedef struct Parameter {
  const View *whole;
  bool temporary;
  Views inputs;  /* Through which it reads what the caller put there, first use first. */
  Views outputs; /* Through which it writes, last use last. */
  bool donated;  /* A result may lie in it, so what is written there is no output of its own. */
} Parameter;

/* For each argument, whether an op could read it, or write it, whatever the sizes turn out to be.
 */
bool *arguments_accessed(Module *m, const Op *function, Access access);

/* One for each argument. */
Parameter *signature_analyse(const Frame *frame);

/* Whether it is flat bytes that the function sees as something else. */
bool parameter_is_bytes(const Parameter *parameter);
/* The one view through which bytes are used, or NULL. */
const View *parameter_only_view(const Parameter *parameter);
/* Whether the function certainly writes every element. */
bool parameter_is_overwritten(const Parameter *parameter);
