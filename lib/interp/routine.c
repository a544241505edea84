#include "routine.h"
#include "runtime/parallel.h"

void transfer(const Type *to_type, void *to, const Type *from_type, const void *from) {
  if (to_type == from_type)
    memcpy(to, from, (size_t)element_bytes(to_type));
  else
    scalar_store(to_type, to, scalar_load(from_type, from));
}

typedef struct Translator {
  Arena *arena;
  const Map *captured;
  Map numbers; /* From a value to its register. */
  Routine routine;
} Translator;

static size_t register_of(Translator *t, const Value *value) {
  /* A scalar's broadcast or reshape is that scalar. */
  while (defined_by(value, OP_BROADCAST_IN_DIM) || defined_by(value, OP_RESHAPE)) {
    if (map_get_of(t->captured, value))
      break;
    value = op_operand(value->op, 0);
  }
  void **slot = map_slot_of(t->arena, &t->numbers, value);
  if (!*slot) {
    Register initial = {0};
    const Type *type = value->type->element;
    const void *outside = map_get_of(t->captured, value);
    const Attr *constant = defined_by(value, OP_CONSTANT) ? op_attr(value->op, "value") : NULL;
    if (constant)
      transfer(type, &initial, constant->type->element, constant->data);
    else if (outside)
      transfer(type, &initial, type, outside);
    *slot = arena_copy(t->arena, &t->routine.initial.count, sizeof(size_t));
    PUSH(t->arena, t->routine.initial, initial);
  }
  return *(size_t *)*slot;
}

Routine routine_create(Arena *arena, const Block *body, const Map *captured) {
  enum { CACHE_LINES = 8 }; /* In registers. Workers must not share a line. */
  Translator t = {arena, captured};
  Routine *routine = &t.routine;
  for (size_t i = 0; i < body->arguments.count; i++)
    register_of(&t, body->arguments.at[i]);
  FOR_EACH_OP (op, body) {
    if (!op_has(op, ELEMENTWISE))
      continue;
    Instruction instruction = {op, .result = register_of(&t, op->results)};
    for (int i = 0; i < op->operand_count; i++)
      instruction.operands[i] = register_of(&t, op_operand(op, i));
    PUSH(arena, routine->instructions, instruction);
  }
  routine->yielded = NEW(arena, size_t, body->last->operand_count);
  for (int i = 0; i < body->last->operand_count; i++)
    routine->yielded[i] = register_of(&t, op_operand(body->last, i));
  routine->spacing = routine->initial.count + (size_t)body->last->operand_count + CACHE_LINES;
  routine->registers = NEW(arena, Register, routine->spacing * (size_t)core_count());
  return *routine;
}

Register *routine_registers(const Routine *routine, int worker) {
  Register *registers = routine->registers + (size_t)worker * routine->spacing;
  for (size_t i = 0; i < routine->initial.count; i++)
    registers[i] = routine->initial.at[i];
  return registers;
}

void routine_run(const Routine *routine, Register *registers) {
  for (size_t i = 0; i < routine->instructions.count; i++) {
    const Instruction *step = &routine->instructions.at[i];
    const void *operands[] = {&registers[step->operands[0]], &registers[step->operands[1]],
                              &registers[step->operands[2]]};
    scalar_apply(step->op, operands, &registers[step->result]);
  }
}
