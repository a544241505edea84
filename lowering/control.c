/* Turns the launches between markers into the host program's loops and branches.
 *
 * Before:  hip.begin {rounds = 8}; %grid = ...; hip.launch grid(%grid); hip.end
 * After:   %grid = ...; hip.for %i below %c8 { hip.launch grid(%grid) }
 */
#include "dialects/control.h"
#include "kernel.h"

static Op *build_host_control(Builder *outside, Builder *b, const Op *begin) {
  Module *m = b->m;
  if (!op_attr(begin, "rounds"))
    return build_op(b, marker_loops(begin) ? OP_HOST_WHILE : OP_HOST_IF,
                    VALUES(op_operand(begin, 0)), NO_TYPES,
                    DICTIONARY(m, {"equals", op_attr(begin, "branch")}));
  Value *count = build_index(outside, op_integer(begin, "rounds", 0));
  Op *loop = build_op(b, OP_FOR, VALUES(count), NO_TYPES, NULL);
  block_add_argument(m, op_body(loop), count->type, b->origin);
  return loop;
}

/* No integer or view of the host program differs between rounds, so all go before the outermost. */
void nest_control_flow(Module *m, Op *function) {
  Block *body = op_body(function), *open = body;
  Op *outermost = NULL;
  FOR_EACH_OP_SAFELY (op, body) {
    if (op->kind == OP_BEGIN) {
      Builder outside = {m, body, open == body ? op : outermost, op->origin};
      Builder b = open == body ? outside : builder_at_end(m, open, op->origin);
      Op *control = build_host_control(&outside, &b, op);
      outermost = open == body ? control : outermost;
      open = op_body(control);
      op_erase(op);
    } else if (op->kind == OP_END) {
      open = open->region->op->block;
      op_erase(op);
    } else if (open != body && (op_has(op, LAUNCHES) || op->kind == OP_FOR)) {
      op_move(open, NULL, op);
    } else if (open != body) {
      op_move(body, outermost, op);
    }
  }
}
