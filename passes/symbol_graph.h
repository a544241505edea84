/* Which ops of modules mention which symbols. */
#pragma once

#include "ir/ir.h"

typedef struct SymbolUse {
  const Op *user;
  struct SymbolNode *target;
  int depth; /* Regions between the node's op and the user. */
} SymbolUse;

/* An op directly inside a module. */
typedef struct SymbolNode {
  Op *op;
  Map *siblings; /* From names to the nodes of the same module. */
  Map *members;  /* The same for the nodes inside, if the op is a module. */
  LIST(SymbolUse) uses;
  size_t index;
  int64_t size; /* Of the op and all inside it. An op with many operands counts as several. */
  int depth;    /* Of the regions inside it. */
  bool holds_module;
} SymbolNode;

typedef LIST(SymbolNode *) SymbolNodes;

/* The nodes of `root`, a module, and of the modules inside it. */
SymbolNodes symbol_graph(Arena *arena, Op *root);

/* Whether nothing outside `root` can name the op. */
bool symbol_is_hidden(const Op *op, const Op *root);
