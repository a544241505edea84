/* The text of pass pipelines. */
#include "passes/pass.h"

const Pass *const all_passes[] = {
#define PASS(id) &id##_pass,
#include "passes/passes.def"
#undef PASS
    NULL};

const Pass *pass_find(Diag *diag, Arena *arena, const char *name) {
  Suggestion suggestion = {name};
  for (const Pass *const *pass = all_passes; *pass; pass++) {
    if (string_is((*pass)->name, name))
      return *pass;
    suggestion_offer(&suggestion, (*pass)->name);
  }
  diag_report(diag, SEVERITY_ERROR, NOWHERE, "pass '%s' is unknown%s", name,
              suggestion_text(arena, &suggestion));
  return NULL;
}

static const char blanks[] = " \t\r\n";

const char *step_string(const Step *step, const char *option) {
  size_t i = 0;
  while (!string_is(step->pass->options[i].name, option))
    i++;
  return step->values[i];
}

int64_t step_integer(const Step *step, const char *option) {
  int64_t value;
  read_integer(step_string(step, option), &value);
  return value;
}

bool step_flag(const Step *step, const char *option) {
  bool value;
  read_bool(step_string(step, option), &value);
  return value;
}

/* What the option expects instead of this value, or NULL if it takes it. */
static const char *expected_instead(Arena *arena, const PassOption *option, const char *value) {
  int64_t integer;
  if (option->choices && !is_listed(value, option->choices))
    return format(arena, "one of (%s)", option->choices);
  if (option->kind == PASS_STRING)
    return NULL;
  if (option->kind == PASS_BOOL)
    return read_bool(value, &(bool){false}) ? NULL : "true or false";
  if (!read_integer(value, &integer))
    return "an integer";
  return option->kind == PASS_POSITIVE && integer < 1 ? "at least 1" : NULL;
}

static bool set_option(Diag *diag, Arena *arena, Step *step, const char *name, const char *value) {
  Suggestion suggestion = {name};
  Text known = {.arena = arena};
  for (const PassOption *option = step->pass->options; option && option->name; option++) {
    suggestion_offer(&suggestion, option->name);
    text_printf(&known, "%s%s", known.length ? ", " : "", option->name);
    if (!string_is(option->name, name))
      continue;
    value = value ? value : option->kind == PASS_BOOL ? "true" : "";
    step->values[option - step->pass->options] = value;
    if (strchr(value, '"') && strchr(value, '\''))
      return diag_error(diag, NOWHERE, "option '%s' of pass '%s' cannot hold both kinds of quote",
                        name, step->pass->name);
    const char *expected = expected_instead(arena, option, value);
    return !expected || diag_error(diag, NOWHERE, "option '%s' of pass '%s' expects %s, found '%s'",
                                   name, step->pass->name, expected, value);
  }
  return diag_error(diag, NOWHERE, "pass '%s' has no option '%s' (it has %s)%s", step->pass->name,
                    name, known.length ? known.data : "none", suggestion_text(arena, &suggestion));
}

/* What closes the quotation mark or brace at `open`, or NULL. */
static const char *find_partner(const char *open) {
  if (*open != '{')
    return *open == '"' || *open == '\'' ? strchr(open + 1, *open) : NULL;
  size_t depth = 0;
  for (const char *c = open; *c; c++) {
    if (*c == '{')
      depth++;
    else if (*c == '}' && !--depth)
      return c;
    else if ((*c == '"' || *c == '\'') && !(c = find_partner(c)))
      break;
  }
  return NULL;
}

/* So that it reads back as one value, whatever it holds. */
static void print_option_value(Text *text, const char *value) {
  const char *quote = !strpbrk(value, " \t\r\n{}\"'") ? "" : strchr(value, '"') ? "'" : "\"";
  text_printf(text, "%s%s%s", quote, value, quote);
}

/* options ::= (name (`=` value)?)*, with blanks between. A value may stand in quotes or braces. */
static bool set_options(Diag *diag, Arena *arena, Step *step, const char *text) {
  const PassOption *options = step->pass->options;
  for (size_t i = 0; options && options[i].name; i++)
    step->values[i] = options[i].initial;
  while (*(text += strspn(text, blanks))) {
    size_t length = strcspn(text, "= \t\r\n");
    const char *name = string_copy(arena, text, length), *value = NULL;
    text += length;
    if (*text == '=') {
      const char *close = find_partner(++text);
      length = close ? (size_t)(close + 1 - text) : strcspn(text, blanks);
      value = close ? string_copy(arena, text + 1, length - 2) : string_copy(arena, text, length);
      text += length;
    }
    if (!set_option(diag, arena, step, name, value))
      return false;
  }
  for (size_t i = 0; options && options[i].name; i++)
    if (!step->values[i])
      return diag_error(diag, NOWHERE, "pass '%s' needs its option '%s', as in --%s=%s=...",
                        step->pass->name, options[i].name, step->pass->name, options[i].name);
  return true;
}

typedef struct Reader {
  Diag *diag;
  Arena *arena;
  const char *at;
} Reader;

static bool read_steps(Reader *r, Step *pipeline, int depth);

static Step *add_step(Arena *arena, Step *pipeline, Step step) {
  Step *added = arena_copy(arena, &step, sizeof step);
  *(pipeline->last ? &pipeline->last->next : &pipeline->first) = added;
  return pipeline->last = added;
}

static bool fail(Reader *r, const char *what) {
  return *r->at ? diag_error(r->diag, NOWHERE, "expected %s in the pass pipeline, at '%.30s'", what,
                             r->at)
                : diag_error(r->diag, NOWHERE, "expected %s at the end of the pass pipeline", what);
}

static bool expand(Diag *diag, Arena *arena, Step *step) {
  Text text = {.arena = arena};
  for (const char *c = step->pass->expansion; *c; c++) {
    size_t length = *c == '$' ? strcspn(c + 1, " }") : 0;
    if (length)
      print_option_value(&text, step_string(step, string_copy(arena, c + 1, length)));
    else
      text_char(&text, *c);
    c += length;
  }
  Reader r = {diag, arena, text_string(&text)};
  return read_steps(&r, step, 0) && (!*r.at || fail(&r, "','"));
}

bool pipeline_append(Diag *diag, Arena *arena, Step *pipeline, const Pass *pass,
                     const char *options) {
  Step step = {pass, .anchor = pipeline->anchor};
  if (pass->scope == ON_MODULE && !string_is(pipeline->anchor, "builtin.module") &&
      !string_is(pipeline->anchor, "any"))
    return diag_error(diag, NOWHERE, "pass '%s' runs on 'builtin.module', not on '%s'", pass->name,
                      pipeline->anchor);
  return set_options(diag, arena, &step, options) &&
         (!pass->expansion || expand(diag, arena, &step)) && add_step(arena, pipeline, step);
}

static bool skip(Reader *r, char c) {
  r->at += strspn(r->at, blanks);
  bool found = *r->at == c;
  r->at += found;
  return found;
}

static const char *read_name(Reader *r) {
  r->at += strspn(r->at, blanks);
  size_t length = strcspn(r->at, "(){}, \t\r\n");
  r->at += length;
  return string_copy(r->arena, r->at - length, length);
}

/* step ::= pass-name (`{` options `}`)? | op-name `(` steps `)` */
static bool read_step(Reader *r, Step *pipeline, int depth) {
  const char *name = read_name(r), *options = "";
  if (!*name)
    return fail(r, "a pass");
  if (skip(r, '('))
    return (depth < 100 || fail(r, "less nesting")) &&
           read_steps(r, add_step(r->arena, pipeline, (Step){.anchor = name}), depth + 1) &&
           (skip(r, ')') || fail(r, "',' or ')'"));
  if (skip(r, '{')) {
    const char *start = r->at, *close = find_partner(start - 1);
    r->at = close ? close + 1 : strchr(start, '\0');
    if (!close)
      return fail(r, "'}'");
    options = string_copy(r->arena, start, (size_t)(close - start));
  }
  const Pass *pass = pass_find(r->diag, r->arena, name);
  return pass && pipeline_append(r->diag, r->arena, pipeline, pass, options);
}

static bool read_steps(Reader *r, Step *pipeline, int depth) {
  if (r->at[strspn(r->at, blanks)] == ')')
    return true;
  do
    if (!read_step(r, pipeline, depth))
      return false;
  while (skip(r, ','));
  return true;
}

Step *pipeline_parse(Diag *diag, Arena *arena, const char *text) {
  Reader r = {diag, arena, text};
  Step *pipeline = NEW(arena, Step, 1);
  pipeline->anchor = read_name(&r);
  bool ok = (skip(&r, '(') && (string_is(pipeline->anchor, "builtin.module") ||
                               string_is(pipeline->anchor, "any"))) ||
            diag_error(diag, NOWHERE,
                       "expected the pass pipeline to be wrapped in 'builtin.module(...)'");
  ok = ok && read_steps(&r, pipeline, 0) && (skip(&r, ')') || fail(&r, "',' or ')'")) &&
       (skip(&r, '\0') || fail(&r, "nothing more"));
  return ok ? pipeline : NULL;
}

static size_t print_steps(Text *text, const Step *pipeline, size_t count) {
  for (const Step *step = pipeline->first; step; step = step->next) {
    if (step->pass && step->pass->expansion) {
      count = print_steps(text, step, count);
      continue;
    }
    text_append(text, count++ ? "," : "");
    if (!step->pass) {
      pipeline_print(text, step);
      continue;
    }
    const PassOption *options = step->pass->options;
    text_append(text, step->pass->name);
    for (size_t i = 0; options && options[i].name; i++) {
      text_printf(text, "%s%s=", i ? " " : "{", options[i].name);
      print_option_value(text, step->values[i]);
    }
    text_append(text, options ? "}" : "");
  }
  return count;
}

size_t pipeline_print(Text *text, const Step *pipeline) {
  text_printf(text, "%s(", pipeline->anchor);
  size_t count = print_steps(text, pipeline, 0);
  text_append(text, ")");
  return count;
}
