#include "callable.h"

Callable callable_create(Ports ports, const Block *body) {
  Callable c = {body, routine_create(ports.scratch, body, &(Map){0})};
  c.registers = routine_registers(&c.routine, 0);
  return c;
}

void callable_load(const Callable *c, int argument, const Array *array, int64_t position) {
  transfer(c->body->arguments.at[argument]->type->element, &c->registers[argument], array->element,
           element_at(array, position));
}

void callable_store(const Callable *c, int argument, const Array *array, int64_t position) {
  transfer(array->element, element_at(array, position),
           c->body->arguments.at[argument]->type->element, &c->registers[argument]);
}

void callable_load_all(const Callable *c, int first, const Array *arrays, int64_t position) {
  for (int i = 0; i < c->body->last->operand_count; i++)
    callable_load(c, first + i, &arrays[i], position);
}

void callable_store_all(const Callable *c, const Array *arrays, int64_t position) {
  for (int i = 0; i < c->body->last->operand_count; i++)
    callable_store(c, i, &arrays[i], position);
}

void callable_combine(const Callable *c) {
  size_t count = (size_t)c->body->last->operand_count;
  routine_run(&c->routine, c->registers);
  /* One accumulator may be yielded in the place of another. */
  Register *results = c->registers + c->routine.initial.count;
  for (size_t i = 0; i < count; i++)
    results[i] = c->registers[c->routine.yielded[i]];
  memcpy(c->registers, results, count * sizeof *results);
}

bool callable_holds(const Callable *c) {
  routine_run(&c->routine, c->registers);
  return c->registers[c->routine.yielded[0]].bytes[0];
}
