/* --emit=dot: a Graphviz picture of how data flows through each function, with fusions, loops and
 * branches boxed. Buffers are cylinders. Integer arithmetic and the insides of reducers are left
 * out. */
#include "dialects/control.h"
#include "dialects/fusion.h"
#include "emit.h"

typedef struct Picture {
  Text *out;
  Module *m;
  Arena arena;
  Text edges; /* They follow all nodes, because naming a node puts it in the open box. */
  Map nodes;  /* From a value to the name of the node that its edges start at. */
  int count;
} Picture;

/* Graphviz reads backslashes and HTML entities even inside quotes. */
static void write_label(Picture *p, const char *label) {
  text_append(p->out, "label=\"");
  for (const unsigned char *c = (const unsigned char *)label; *c; c++)
    if (*c == '\n')
      text_append(p->out, "\\n");
    else if (*c == '"' || *c == '\\')
      text_printf(p->out, "\\%c", *c);
    else if (*c == '&' || *c < ' ')
      text_append(p->out, *c == '&' ? "&amp;" : " ");
    else
      text_char(p->out, (char)*c);
  text_char(p->out, '"');
}

static char *add_node(Picture *p, const char *label, const char *shape) {
  char *name = (char *)format(&p->arena, "n%d", p->count++);
  text_printf(p->out, "  %s [shape=%s, ", name, shape);
  write_label(p, label);
  text_append(p->out, "];\n");
  return name;
}

static void add_edge(Picture *p, const char *from, const char *to, const char *style) {
  if (from && to)
    text_printf(&p->edges, "  %s -> %s%s;\n", from, to, style);
}

static void open_box(Picture *p, const char *label, const char *style) {
  text_printf(p->out, "  subgraph cluster_%d { %s; ", p->count++, style);
  write_label(p, label);
  text_append(p->out, ";\n");
}

static bool is_data(const Type *type) {
  return type->kind == TYPE_TENSOR || type->kind == TYPE_MEMREF;
}

static const char *with_shape(Picture *p, const char *label, const Type *type) {
  return is_data(type) && !type->unranked && element_bytes(type->element)
             ? format(&p->arena, "%s\n%s", label, shape_name(&p->arena, type->shape, type->element))
             : label;
}

static void draw_arguments(Picture *p, const Block *block) {
  for (size_t i = 0; i < block->arguments.count; i++) {
    const Type *type = block->arguments.at[i]->type;
    if (is_data(type))
      *map_slot_of(&p->arena, &p->nodes, block->arguments.at[i]) =
          add_node(p, with_shape(p, format(&p->arena, "argument %zu", i), type),
                   type->kind == TYPE_MEMREF ? "cylinder" : "ellipse");
  }
}

static bool is_drawn(const Op *op) {
  bool any = false;
  for (int i = 0; i < op_port_count(op); i++)
    any |= is_data(port_type(op, i));
  return (any || op->region_count) && op->kind != OP_MEMREF_DIM && op->kind != OP_TENSOR_DIM;
}

static void draw_node(Picture *p, const Op *op) {
  const char *label = op_name(p->m, op);
  for (size_t i = 0; i < attr_count(op->attrs); i++)
    if (attr_entry(op->attrs, i).value->kind == ATTR_SYMBOL)
      label = format(&p->arena, "%s @%s", label, attr_text(attr_entry(op->attrs, i).value));
  for (int i = 0; i < op->result_count; i++)
    label = with_shape(p, label, op->results[i].type);
  bool is_buffer = op->result_count == 1 && op->results->type->kind == TYPE_MEMREF;
  char *node = add_node(p, label, is_buffer ? "cylinder" : "box");
  for (int i = 0; i < op->result_count; i++)
    *map_slot_of(&p->arena, &p->nodes, &op->results[i]) = node;
  for (int i = 0; i < op->operand_count; i++) {
    const char *operand = map_get_of(&p->nodes, op_operand(op, i));
    Access access = operand_type(op, i)->kind == TYPE_TENSOR ? READ : op_access(op, i);
    if (access & READ || access == NO_ACCESS)
      add_edge(p, operand, node, access ? "" : " [style=dashed]");
    if (access & (WRITE | SCRATCH))
      add_edge(p, node, operand, "");
  }
}

static void share_node(Picture *p, const Value *value, const Value *with) {
  void *node = map_get_of(&p->nodes, with);
  *map_slot_of(&p->arena, &p->nodes, value) = node;
}

static void draw_op(Picture *p, const Op *op);

static void draw_fusion(Picture *p, const Op *fusion) {
  const Block *body = op_body(fusion);
  open_box(p,
           format(&p->arena, "%s fusion, line %d", fusion_kind_names[fusion_kind(fusion)],
                  op_loc(fusion).line),
           "style=filled; fillcolor=lightblue");
  for (int i = 0; i < fusion->operand_count; i++)
    share_node(p, body->arguments.at[i], op_operand(fusion, i));
  for (const Op *op = body->first; op != body->last; op = op->next)
    draw_op(p, op);
  for (int i = 0; i < fusion->result_count; i++)
    share_node(p, &fusion->results[i], op_operand(body->last, i));
  text_append(p->out, "  }\n");
}

static void draw_regions(Picture *p, const Op *op) {
  const char *name = symbol_name(op);
  if (op->block)
    open_box(p, name ? format(&p->arena, "@%s", name) : op_name(p->m, op), "style=rounded");
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_BLOCK (block, &op->regions[i]) {
      draw_arguments(p, block);
      FOR_EACH_OP (nested, block)
        draw_op(p, nested);
    }
  if (op->block)
    text_append(p->out, "  }\n");
}

static bool is_loop_or_branch(const Op *op) {
  return op_is_control(op) || op_is_host_control(op) || op->kind == OP_WHILE || op->kind == OP_CASE;
}

static void draw_op(Picture *p, const Op *op) {
  if (op->kind == OP_FUSION || op->kind == OP_VALUE_FUSION) {
    draw_fusion(p, op);
    return;
  }
  if (is_drawn(op) && !op_has(op, SYMBOL))
    draw_node(p, op);
  if (op_has(op, SYMBOL) ? op->region_count : is_loop_or_branch(op))
    draw_regions(p, op);
}

void emit_picture(Text *out, Module *m) {
  Picture p = {out, m, arena_like(&m->arena)};
  p.edges.arena = &p.arena;
  text_append(out, "digraph {\n");
  draw_op(&p, m->root);
  text_printf(out, "%s}\n", text_string(&p.edges));
  arena_destroy(&p.arena);
}
