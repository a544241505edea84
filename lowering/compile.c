/* The whole way from source IR to a lowered module. */
#include "passes/pass.h"

static const PassOption options[] = {
    {"target", PASS_STRING, NULL, "The architecture, such as gfx942 or sm_90a"}, {0}};

const Pass compile_pass = {.name = "compile",
                           .title = "Compile",
                           .help = "Go the whole way to a lowered module",
                           .scope = ON_MODULE,
                           .expansion = "fuse,to-buffers,plan-memory,lower-to-hip{target=$target}",
                           .options = options};
