/* A region of elementwise ops on scalars, made ready to run on a register for each of its values.
 */
#pragma once

#include "evaluate.h"

typedef struct Register {
  char bytes[16];
} Register;

typedef struct Instruction {
  const Op *op;
  size_t operands[3], result;
} Instruction;

/* The first registers are the region's arguments. */
typedef struct Routine {
  LIST(Register) initial;
  LIST(Instruction) instructions;
  size_t *yielded;
  Register *registers; /* For each worker, `spacing` apart. */
  size_t spacing;
} Routine;

/* `captured` maps each value that the region takes from outside to its one element. */
Routine routine_create(Arena *arena, const Block *body, const Map *captured);
/* One worker's registers, with the constants in place. A spare one for each result follows them. */
Register *routine_registers(const Routine *routine, int worker);
void routine_run(const Routine *routine, Register *registers);

/* Copies an element, and converts it if the types differ. */
void transfer(const Type *to_type, void *to, const Type *from_type, const void *from);
