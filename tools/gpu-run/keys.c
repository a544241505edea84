/* Which tensor of a .npz or .safetensors file belongs to which argument or output. */
#include "run.h"

#include <ctype.h>

/* Only the words count: p['blocks'][0].w, p/blocks/0/w and p.blocks.0.w are one name. */
static const char *words_of(Arena *arena, const char *name) {
  Text words = {.arena = arena};
  bool apart = false;
  for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
    bool in_word = isalnum(*c) || *c == '_' || *c > 127;
    if (in_word && apart && words.length)
      text_char(&words, '.');
    text_bytes(&words, c, in_word);
    apart = !in_word;
  }
  return text_string(&words);
}

/* Stands for a name that several share. */
static const char several;

static void index_name(Arena *arena, Map *map, const char *name, const void *owner) {
  void **slot = map_slot(arena, map, name, strlen(name));
  *slot = (void *)(*slot ? &several : owner);
}

bool keys_read(Keys *keys, Run *run, const char *path) {
  *keys = (Keys){0};
  if (!archive_read(&keys->archive, run->diag, run->arena, path))
    return false;
  for (size_t i = 0; i < keys->archive.members.count; i++) {
    const Member *member = &keys->archive.members.at[i];
    index_name(run->arena, &keys->by_words, words_of(run->arena, member->name), member);
  }
  return true;
}

static bool find(const Keys *keys, const char *words, const Member **member) {
  const void *found = *member ? *member : map_get(&keys->by_words, words, strlen(words));
  if (found == &several)
    return diag_error(keys->archive.diag, NOWHERE, "'%s' has several tensors named like '%s'",
                      keys->archive.path, words);
  *member = found;
  return true;
}

/* A checkpoint's keys lack the name of the function's parameter that it is passed as. */
static const char *inner_words(const char *words) {
  const char *dot = strchr(words, '.');
  return dot ? dot + 1 : words;
}

bool keys_find_arguments(const Keys *keys, const Op *function, const Member **members) {
  Arena *arena = keys->archive.arena;
  size_t count = op_body(function)->arguments.count;
  const char **words = NEW(arena, const char *, count);
  Map whole = {0}, inner = {0};
  for (size_t i = 0; i < count; i++)
    if (argument_name(function, i)) {
      words[i] = words_of(arena, argument_name(function, i));
      index_name(arena, &whole, words[i], function);
      index_name(arena, &inner, inner_words(words[i]), function);
    }
  for (size_t i = 0; i < count; i++) {
    const char *shorter = words[i] ? inner_words(words[i]) : "";
    if (!find(keys, format(arena, "arg%zu", i), &members[i]) ||
        !find(keys, format(arena, "arr_%zu", i), &members[i]) ||
        (words[i] && map_get(&whole, words[i], strlen(words[i])) == function &&
         !find(keys, words[i], &members[i])) ||
        (map_get(&inner, shorter, strlen(shorter)) == function &&
         !map_get(&whole, shorter, strlen(shorter)) && !find(keys, shorter, &members[i])))
      return false;
  }
  return true;
}

bool keys_find_output(const Keys *keys, const Output *output, const Member **member) {
  *member = NULL;
  return find(keys, output->file, member) &&
         (!starts_with(output->file, "out") ||
          find(keys, format(keys->archive.arena, "arr_%s", output->file + strlen("out")), member));
}
