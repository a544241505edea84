/* Checks that values are defined before they are used.
 *
 * The walk follows each region's dominator tree, so a value is usable exactly while its op has been
 * passed and its block is open. Op.verification and Block.isolation hold those two facts, and
 * neither needs a walk to clear it first. */
#include "hooks.h"

/* An open block holds the number of isolated ops around it, which is at least 1. */
enum { CLOSED = 0 };

typedef struct Node {
  Block *block;
  struct Node *dominator, *first_child, *sibling;
  LIST(struct Node *) predecessors;
  int postorder; /* From 1. 0 if unreachable. */
  size_t next_successor;
} Node;

typedef LIST(Node *) Nodes;

static Node *common_dominator(Node *a, Node *b) {
  while (a != b)
    if (a->postorder < b->postorder)
      a = a->dominator;
    else
      b = b->dominator;
  return a;
}

static Nodes postorder(Arena *arena, Node *nodes) {
  Nodes order = {0}, path = {0};
  PUSH(arena, path, nodes);
  nodes->postorder = -1;
  while (path.count) {
    Node *node = path.at[path.count - 1];
    const Foreign *branch = node->block->last ? node->block->last->foreign : NULL;
    if (!branch || node->next_successor == branch->successor_count) {
      PUSH(arena, order, path.at[--path.count]);
      node->postorder = (int)order.count;
      continue;
    }
    Node *successor = &nodes[branch->successors[node->next_successor++]->number];
    PUSH(arena, successor->predecessors, node);
    if (!successor->postorder) {
      successor->postorder = -1;
      PUSH(arena, path, successor);
    }
  }
  return order;
}

/* Cooper, Harvey and Kennedy's iteration. Returns a node for each block, in the region's order. */
static Node *dominator_tree(Arena *arena, const Region *region) {
  int count = 0;
  FOR_EACH_BLOCK (block, region)
    block->number = count++;
  Node *nodes = NEW(arena, Node, count);
  FOR_EACH_BLOCK (block, region)
    nodes[block->number].block = block;
  Nodes order = postorder(arena, nodes);
  nodes->dominator = nodes;
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = order.count; i > 1; i--) {
      Node *node = order.at[i - 2], *dominator = NULL;
      for (size_t j = 0; j < node->predecessors.count; j++) {
        Node *predecessor = node->predecessors.at[j];
        if (predecessor->dominator)
          dominator = dominator ? common_dominator(predecessor, dominator) : predecessor;
      }
      changed |= node->dominator != dominator;
      node->dominator = dominator;
    }
  }
  for (int i = 1; i < count; i++)
    if (nodes[i].dominator) {
      nodes[i].sibling = nodes[i].dominator->first_child;
      nodes[i].dominator->first_child = &nodes[i];
    }
  return nodes;
}

static bool check_region(Module *m, const Region *region, int isolation);

static bool check_op(Module *m, Op *op, int isolation) {
  for (int i = 0; i < op->operand_count; i++) {
    const Value *value = op_operand(op, i);
    const Block *block = value_block(value);
    if (!block || block->isolation == CLOSED ||
        (value->op && value->op->verification != m->verifications))
      return op_error(m, op, "expects operand %d to be defined before it is used", i);
    if (block->isolation != isolation)
      return op_error(m, op,
                      "cannot use operand %d, which is defined outside its function or module", i);
  }
  for (int i = 0; i < op->region_count; i++)
    if (!check_region(m, &op->regions[i], isolation + op_has(op, ISOLATED)))
      return false;
  op->verification = m->verifications;
  return true;
}

static bool check_block(Module *m, Block *block, int isolation) {
  block->isolation = isolation;
  FOR_EACH_OP (op, block)
    if (!check_op(m, op, isolation))
      return false;
  return true;
}

/* Where order means nothing, every value of the region is usable. */
static void open_everything(const Module *m, const Region *region, int isolation) {
  FOR_EACH_BLOCK (block, region) {
    block->isolation = isolation;
    FOR_EACH_OP (op, block)
      op->verification = m->verifications;
  }
}

static bool check_blocks(Module *m, const Region *region, Node *nodes, int isolation) {
  for (Node *node = nodes; node;) {
    if (!check_block(m, node->block, isolation))
      return false;
    Node *next = node->first_child;
    for (; !next && node != nodes; node = node->dominator) {
      node->block->isolation = CLOSED;
      next = node->sibling;
    }
    node = next;
  }
  open_everything(m, region, isolation);
  FOR_EACH_BLOCK (block, region)
    if (!nodes++->dominator && !check_block(m, block, isolation))
      return false;
  return true;
}

static bool check_region(Module *m, const Region *region, int isolation) {
  bool ok = true;
  if (region->first != region->last) {
    Arena arena = arena_like(&m->arena);
    ok = check_blocks(m, region, dominator_tree(&arena, region), isolation);
    arena_destroy(&arena);
  } else if (region->first) {
    if (region->op->foreign || region->op->kind == OP_MODULE)
      open_everything(m, region, isolation);
    ok = check_block(m, region->first, isolation);
  }
  FOR_EACH_BLOCK (block, region)
    block->isolation = CLOSED;
  return ok;
}

bool verify_dominance(Module *m, Op *root) {
  m->verifications++;
  return check_op(m, root, 1);
}
