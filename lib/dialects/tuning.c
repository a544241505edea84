/* The form of the `tuning` attribute. Whether a kernel can follow it is for the lowering to say. */
#include "hooks.h"
#include "ir/lowered.h"

static const AttrSpec keys[] = {
    {"target", IS_STRING}, {"kernel", IS_STRING}, {"tile", IS_LIST},     {"ping_pong", IS_BOOL},
    {"cluster", IS_LIST},  {"split", IS_INTEGER}, {"stages", IS_INTEGER}};

static bool report_unknown(Module *m, const Op *op, const char *name) {
  Suggestion suggestion = {name};
  Text known = {.arena = &m->arena};
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    suggestion_offer(&suggestion, keys[i].name);
    text_printf(&known, "%s%s", i ? ", " : "; expected one of ", keys[i].name);
  }
  return op_error(m, op, "has an unknown key '%.200s' in 'tuning'%s", name,
                  suggestion.best ? suggestion_text(&m->arena, &suggestion) : text_string(&known));
}

static bool is_pair(Module *m, const Attr *value) {
  if (attr_list_length(value) != 2)
    return false;
  Ints pair = attr_list(m, value);
  return pair.at[0] >= 1 && pair.at[1] >= 1;
}

/* What the value should have been, or NULL. */
static const char *misfit(Module *m, const AttrSpec *key, const Attr *value) {
  if (key->is == IS_LIST)
    return is_pair(m, value) ? NULL : "[rows, columns], each at least 1";
  if (!attr_fits(value, key))
    return attr_spec_text(&m->arena, key);
  return key->is == IS_INTEGER && attr_integer_value(value) < 1 ? "at least 1" : NULL;
}

bool verify_tuning(Module *m, const Op *op, const Attr *tuning) {
  for (size_t i = 0; i < tuning->count; i++) {
    NamedAttr entry = attr_entry(tuning, i);
    const AttrSpec *key = keys;
    while (!string_is(key->name, entry.name))
      if (++key == keys + COUNT_OF(keys))
        return report_unknown(m, op, entry.name);
    const char *expected = misfit(m, key, entry.value);
    if (expected)
      return op_error(m, op, "expects '%s' in 'tuning' to be %s, found %.200s", key->name, expected,
                      attribute_text(m, entry.value));
  }
  const Attr *target = dictionary_get(tuning, "target");
  return !target || target_find(m, op_loc(op), attr_text(target));
}
