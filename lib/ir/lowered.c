#include "ir/lowered.h"

#include <stdlib.h>

void kernel_source(Text *text, const Map *symbols, const Op *kernel, Map *included) {
  const Attr *headers = op_attr(kernel, "headers");
  for (size_t i = 0; i < attr_count(headers); i++) {
    Op *header = symbol_find(symbols, attr_text(attr_item(headers, i)));
    void **slot = map_slot_of(text->arena, included, header);
    if (!*slot)
      text_printf(text, "%s\n", attr_text(op_attr(header, "source")));
    *slot = header;
  }
  text_append(text, attr_text(op_attr(kernel, "source")));
}

enum { KIB = 1024 };

const Target targets[] = {
    {"gfx90a", CDNA2, 64, 104, 64 * KIB},
    {"gfx942", CDNA3, 64, 304, 64 * KIB},
    {"gfx950", CDNA3, 64, 256, 160 * KIB},
    {"gfx1030", RDNA2, 32, 72, 64 * KIB},
    {"gfx1100", RDNA3, 32, 96, 64 * KIB},
    {"gfx1101", RDNA3, 32, 60, 64 * KIB},
    {"gfx1102", RDNA3, 32, 32, 64 * KIB},
    {"gfx1103", RDNA3, 32, 12, 64 * KIB},
    {"gfx1150", RDNA3, 32, 16, 64 * KIB},
    {"gfx1151", RDNA3, 32, 40, 64 * KIB},
    {"gfx1200", RDNA4, 32, 32, 64 * KIB},
    {"gfx1201", RDNA4, 32, 64, 64 * KIB},
    {"sm_80", AMPERE, 32, 108, 163 * KIB},
    {"sm_86", AMPERE, 32, 82, 99 * KIB},
    {"sm_87", AMPERE, 32, 16, 163 * KIB},
    {"sm_89", AMPERE, 32, 128, 99 * KIB},
    {"sm_90", AMPERE, 32, 132, 227 * KIB},
    {"sm_90a", HOPPER, 32, 132, 227 * KIB},
    {"sm_100", AMPERE, 32, 148, 227 * KIB},
    {"sm_103", AMPERE, 32, 148, 227 * KIB},
    {"sm_110", AMPERE, 32, 20, 227 * KIB},
    {"sm_120", AMPERE, 32, 170, 99 * KIB},
    {0},
};

bool target_starts_early(const Target *target) {
  return target_is_nvidia(target) && strtol(target->name + strlen("sm_"), NULL, 10) >= 90;
}

const Target *target_named(const char *name) {
  for (size_t i = 0; targets[i].name; i++)
    if (string_is(targets[i].name, name))
      return &targets[i];
  return NULL;
}

const Target *target_find(Module *m, Loc loc, const char *name) {
  const Target *target = target_named(name);
  if (target)
    return target;
  Text known = {.arena = &m->arena};
  for (size_t i = 0; targets[i].name; i++)
    text_printf(&known, "%s%s", i ? ", " : "", targets[i].name);
  diag_report(m->diag, SEVERITY_ERROR, loc, "target '%s' is unknown; expected one of %s", name,
              known.data);
  return NULL;
}
