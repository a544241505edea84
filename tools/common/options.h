/* Command lines as LLVM's tools read them: one dash or two, and a value after `=` or a space. */
#pragma once

#include "support/diag.h"

typedef enum OptionKind {
  OPTION_FLAG,     /* --x, --x=true, --x=false */
  OPTION_VALUE,    /* --x=V, --x V */
  OPTION_OPTIONAL, /* --x, --x=V */
} OptionKind;

typedef struct Option {
  const char *name;
  OptionKind kind;
  const char *value_name, *help;
} Option;

/* One use of an option, or with no option, a word that stands alone. */
typedef struct Argument {
  const Option *option;
  const char *value; /* NULL if none was given. A flag has "true" or "false". */
} Argument;

typedef struct Arguments {
  Argument *at;
  size_t count;
} Arguments;

bool options_parse(Diag *diag, Arena *arena, const Option *options, size_t option_count, int argc,
                   char **argv, Arguments *arguments);
void options_print(const Option *options, size_t count);
/* Another line in the same two columns. */
void options_print_row(const char *left, const char *help);

/* The last use of the option, or NULL. */
const Argument *argument_find(Arguments arguments, const char *name);
bool argument_flag(Arguments arguments, const char *name, bool otherwise);
const char *argument_value(Arguments arguments, const char *name, const char *otherwise);
/* The one word that stands alone. An error if there are several. */
bool argument_file(Diag *diag, Arguments arguments, const char **file);

/* An arena for a tool, which reports exhaustion and exits with status 1. */
Arena tool_arena(void);
