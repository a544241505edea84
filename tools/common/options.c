#include "common/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const Option *find_option(Diag *diag, Arena *arena, const Option *options, size_t count,
                                 const char *name) {
  Suggestion suggestion = {name};
  for (size_t i = 0; i < count; i++)
    if (string_is(options[i].name, name))
      return &options[i];
  for (size_t i = 0; i < count; i++)
    suggestion_offer(&suggestion, options[i].name);
  /* An abbreviation, or a name from before MLIR gave its own a prefix. */
  for (size_t i = 0; !suggestion.best && strlen(name) > 2 && i < count; i++)
    if (strstr(options[i].name, name))
      suggestion.best = options[i].name;
  diag_report(diag, SEVERITY_ERROR, NOWHERE, "option '--%s' is unknown. %s", name,
              suggestion.best ? format(arena, "Did you mean '--%s'?", suggestion.best)
                              : "Try --help");
  return NULL;
}

bool options_parse(Diag *diag, Arena *arena, const Option *options, size_t option_count, int argc,
                   char **argv, Arguments *arguments) {
  *arguments = (Arguments){NEW(arena, Argument, argc)};
  bool only_words = false;
  for (int i = 1; i < argc; i++) {
    const char *word = argv[i];
    if (!only_words && string_is(word, "--")) {
      only_words = true;
      continue;
    }
    Argument *argument = &arguments->at[arguments->count++];
    if (only_words || word[0] != '-' || !word[1]) {
      argument->value = word;
      continue;
    }
    word += word[1] == '-' ? 2 : 1;
    size_t length = strcspn(word, "=");
    const Option *option =
        find_option(diag, arena, options, option_count, string_copy(arena, word, length));
    if (!option)
      return false;
    *argument = (Argument){option, word[length] ? word + length + 1 : NULL};
    if (option->kind == OPTION_VALUE && !argument->value && !(argument->value = argv[++i]))
      return diag_error(diag, NOWHERE, "option '--%s' expects a value, %s", option->name,
                        option->value_name);
    bool set = true;
    if (option->kind == OPTION_FLAG && argument->value && !read_bool(argument->value, &set))
      return diag_error(diag, NOWHERE, "option '--%s' expects true or false, found '%s'",
                        option->name, argument->value);
    if (option->kind == OPTION_FLAG)
      argument->value = set ? "true" : "false";
  }
  return true;
}

enum { HELP_COLUMN = 34 };

static void print_help_after(int width, const char *help) {
  bool fits = width < HELP_COLUMN;
  printf("%s%*s%s\n", fits ? "" : "\n", fits ? HELP_COLUMN - width : HELP_COLUMN, "", help);
}

void options_print_row(const char *left, const char *help) {
  print_help_after(printf("%s", left), help);
}

void options_print(const Option *options, size_t count) {
  for (const Option *option = options; option < options + count; option++) {
    int width = printf(option->name[1] ? "  --%s" : "  -%s", option->name);
    if (option->value_name)
      width += printf(option->kind == OPTION_OPTIONAL ? "[=%s]" : "=%s", option->value_name);
    print_help_after(width, option->help);
  }
}

const Argument *argument_find(Arguments arguments, const char *name) {
  for (size_t i = arguments.count; i-- > 0;)
    if (arguments.at[i].option && string_is(arguments.at[i].option->name, name))
      return &arguments.at[i];
  return NULL;
}

bool argument_flag(Arguments arguments, const char *name, bool otherwise) {
  const Argument *argument = argument_find(arguments, name);
  return argument ? string_is(argument->value, "true") : otherwise;
}

const char *argument_value(Arguments arguments, const char *name, const char *otherwise) {
  const Argument *argument = argument_find(arguments, name);
  return argument && argument->value ? argument->value : otherwise;
}

bool argument_file(Diag *diag, Arguments arguments, const char **file) {
  *file = NULL;
  for (size_t i = 0; i < arguments.count; i++) {
    if (arguments.at[i].option)
      continue;
    if (*file)
      return diag_error(diag, NOWHERE, "expected one input file, found '%s' and '%s'", *file,
                        arguments.at[i].value);
    *file = arguments.at[i].value;
  }
  return true;
}

static void exit_exhausted(size_t bytes) {
  fprintf(stderr, "%s: error: out of memory: cannot allocate %zu bytes\n",
          program_invocation_short_name, bytes);
  exit(1);
}

Arena tool_arena(void) { return (Arena){.exhausted = exit_exhausted}; }
