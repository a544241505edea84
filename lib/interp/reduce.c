/* reduce. Its region runs on registers, one for each of its values, from the first element to the
 * last. The region's floats may be wider than the inputs'. */
#include "evaluate.h"
#include "runtime/parallel.h"

typedef struct Register {
  char bytes[16];
} Register;

typedef struct Instruction {
  const Op *op;
  size_t operands[3], result;
} Instruction;

/* The first registers are the region's arguments: the accumulators, and then the next elements. */
typedef struct Reducer {
  Ports ports;
  size_t count;   /* Of inputs. */
  int64_t length; /* Of each run that becomes one element. */
  Array *inputs;  /* With the reduced dimensions last. */
  Map numbers;    /* From a value to its register. */
  LIST(Register) initial;
  LIST(Instruction) instructions;
  size_t *yielded, spacing;
  Register *registers; /* For each worker, `spacing` apart. */
} Reducer;

static void transfer(const Type *to_type, void *to, const Type *from_type, const void *from) {
  if (to_type == from_type)
    memcpy(to, from, (size_t)element_bytes(to_type));
  else
    scalar_store(to_type, to, scalar_load(from_type, from));
}

static size_t register_of(Reducer *r, const Value *value, const Map *captured) {
  void **slot = map_slot_of(r->ports.scratch, &r->numbers, value);
  if (!*slot) {
    Register initial = {0};
    const Type *type = value->type->element;
    const void *outside = map_get_of(captured, value);
    const Attr *constant = defined_by(value, OP_CONSTANT) ? op_attr(value->op, "value") : NULL;
    if (constant)
      transfer(type, &initial, constant->type->element, constant->data);
    else if (outside)
      transfer(type, &initial, type, outside);
    *slot = arena_copy(r->ports.scratch, &r->initial.count, sizeof(size_t));
    PUSH(r->ports.scratch, r->initial, initial);
  }
  return *(size_t *)*slot;
}

static void translate(Reducer *r, const Map *captured) {
  const Block *body = op_body(r->ports.op);
  for (size_t i = 0; i < body->arguments.count; i++)
    register_of(r, body->arguments.at[i], captured);
  FOR_EACH_OP (op, body) {
    if (!op_has(op, ELEMENTWISE))
      continue;
    Instruction instruction = {op, .result = register_of(r, op->results, captured)};
    for (int i = 0; i < op->operand_count; i++)
      instruction.operands[i] = register_of(r, op_operand(op, i), captured);
    PUSH(r->ports.scratch, r->instructions, instruction);
  }
  r->yielded = NEW(r->ports.scratch, size_t, r->count);
  for (size_t i = 0; i < r->count; i++)
    r->yielded[i] = register_of(r, op_operand(body->last, (int)i), captured);
}

static void combine(const Reducer *r, Register *registers) {
  for (size_t i = 0; i < r->instructions.count; i++) {
    const Instruction *step = &r->instructions.at[i];
    const void *operands[] = {&registers[step->operands[0]], &registers[step->operands[1]],
                              &registers[step->operands[2]]};
    scalar_apply(step->op, operands, &registers[step->result]);
  }
  /* One accumulator may be yielded in the place of another. */
  Register *results = registers + r->initial.count;
  for (size_t i = 0; i < r->count; i++)
    results[i] = registers[r->yielded[i]];
  for (size_t i = 0; i < r->count; i++)
    registers[i] = results[i];
}

static void reduce_range(void *context, int worker, int64_t begin, int64_t end) {
  const Reducer *r = context;
  const Array *initial = r->ports.at + r->count, *outputs = initial + r->count;
  Value *const *arguments = op_body(r->ports.op)->arguments.at;
  Register *registers = r->registers + (size_t)worker * r->spacing;
  for (size_t i = 0; i < r->initial.count; i++)
    registers[i] = r->initial.at[i];
  for (int64_t index = begin; index < end; index++) {
    for (size_t i = 0; i < r->count; i++)
      transfer(arguments[i]->type->element, &registers[i], initial[i].element, initial[i].data);
    for (int64_t next = index * r->length; next < (index + 1) * r->length; next++) {
      for (size_t i = 0; i < r->count; i++)
        transfer(arguments[i]->type->element, &registers[r->count + i], r->inputs[i].element,
                 r->inputs[i].data + next * element_bytes(r->inputs[i].element));
      combine(r, registers);
    }
    for (size_t i = 0; i < r->count; i++)
      transfer(outputs[i].element, outputs[i].data + index * element_bytes(outputs[i].element),
               arguments[i]->type->element, &registers[i]);
  }
}

static void gather_inputs(Reducer *r) {
  Ports ports = r->ports;
  Ints reduced = op_list(ports.m, ports.op, "dimensions");
  int64_t order[MAX_RANK];
  size_t rank = 0;
  for (int last = 0; last < 2; last++)
    for (int i = 0; i < ports.at->rank; i++)
      if ((ints_find(reduced, i) >= 0) == last) {
        order[rank++] = i;
        r->length *= last ? ports.at->sizes[i] : 1;
      }
  r->inputs = NEW(ports.scratch, Array, r->count);
  for (size_t i = 0; i < r->count; i++) {
    Array from = array_permuted(&ports.at[i], (Ints){order, rank});
    void *data =
        arena_alloc(ports.scratch, (size_t)(array_count(&from) * element_bytes(from.element)));
    r->inputs[i] = array_dense(from.element, data, array_shape(&from));
    array_copy(&r->inputs[i], &from);
  }
}

void evaluate_reduce(Ports ports, const Map *captured) {
  enum { CACHE_LINES = 8 }; /* In registers. Workers must not share a line. */
  Reducer r = {ports, (size_t)ports.op->result_count, 1};
  translate(&r, captured);
  gather_inputs(&r);
  r.spacing = r.initial.count + r.count + CACHE_LINES;
  r.registers = NEW(ports.scratch, Register, r.spacing * (size_t)core_count());
  parallel_for(array_count(&ports.at[2 * r.count]), ceil_divide(1 << 15, MAX(r.length, 1)), &r,
               reduce_range);
}
