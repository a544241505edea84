#include "symbol_graph.h"

typedef struct Graph {
  Arena *arena;
  SymbolNodes nodes;
} Graph;

static Map *add_members(Graph *graph, const Op *module) {
  Map *members = NEW(graph->arena, Map, 1);
  FOR_EACH_OP (op, op_body(module)) {
    SymbolNode *node = NEW(graph->arena, SymbolNode, 1);
    *node = (SymbolNode){.op = op, .siblings = members, .index = graph->nodes.count};
    PUSH(graph->arena, graph->nodes, node);
    const char *name = symbol_name(op);
    if (name)
      *map_slot(graph->arena, members, name, strlen(name)) = node;
    if (op->kind == OP_MODULE)
      node->members = add_members(graph, op);
  }
  return members;
}

/* `@a::@b` uses both. */
static void scan_attribute(Graph *graph, SymbolNode *node, SymbolUse use, const Attr *attr) {
  const Map *scope = node->siblings;
  for (size_t i = 0; attr && i < attr->count; i++) {
    if (attr->kind == ATTR_DICTIONARY || attr->kind == ATTR_ARRAY) {
      scan_attribute(graph, node, use,
                     attr->kind == ATTR_ARRAY ? attr_item(attr, i) : attr_entry(attr, i).value);
      continue;
    }
    if (attr->kind != ATTR_SYMBOL || !scope ||
        !(use.target = map_get(scope, attr_item(attr, i)->data, attr_item(attr, i)->count)))
      return;
    PUSH(graph->arena, node->uses, use);
    scope = use.target->members;
  }
}

static void scan_op(Graph *graph, SymbolNode *node, const Op *op, int depth) {
  SymbolUse use = {op, .depth = depth};
  scan_attribute(graph, node, use, op->attrs);
  scan_attribute(graph, node, use, op->foreign ? op->foreign->properties : NULL);
  node->size += 1 + op_port_count(op) / 16;
  node->depth = MAX(node->depth, depth);
  if (op->kind == OP_MODULE) {
    node->holds_module = true;
    if (op != node->op)
      add_members(graph, op);
    return;
  }
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_BLOCK (block, &op->regions[i]) {
      node->size += (int64_t)block->arguments.count / 16;
      FOR_EACH_OP (nested, block)
        scan_op(graph, node, nested, depth + 1);
    }
}

SymbolNodes symbol_graph(Arena *arena, Op *root) {
  Graph graph = {arena};
  add_members(&graph, root);
  for (size_t i = 0; i < graph.nodes.count; i++)
    scan_op(&graph, graph.nodes.at[i], graph.nodes.at[i]->op, 0);
  return graph.nodes;
}

bool symbol_is_hidden(const Op *op, const Op *root) {
  return op_has(op, SYMBOL) && symbol_name(op) && symbol_is_private(op) &&
         (!op_parent(root) || string_is(attr_text(op_attr(op, "sym_visibility")), "private"));
}
