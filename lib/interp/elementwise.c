#include "evaluate.h"
#include "runtime/parallel.h"

static void apply_to_range(void *context, int worker, int64_t begin, int64_t end) {
  const Ports *ports = context;
  int inputs = ports->op->operand_count;
  int64_t steps[4] = {0};
  for (int i = 0; i <= inputs; i++)
    steps[i] = ports->at[i].rank ? element_bytes(ports->at[i].element) : 0;
  for (int64_t index = begin; index < end; index++) {
    const void *operands[3] = {0};
    for (int i = 0; i < inputs; i++)
      operands[i] = ports->at[i].data + index * steps[i];
    scalar_apply(ports->op, operands, ports->at[inputs].data + index * steps[inputs]);
  }
}

void evaluate_elementwise(Ports ports) {
  parallel_for(array_count(&ports.at[ports.op->operand_count]), 1 << 15, &ports, apply_to_range);
}
