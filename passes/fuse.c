/* Every fusion pass, after the passes that give them more to work with. */
#include "clusters.h"

#define OPTIONS \
  "{max-ops=$max-ops max-inputs=$max-inputs max-outputs=$max-outputs remarks=$remarks}"

const Pass fuse_pass = {
    .name = "fuse",
    .title = "Fuse",
    .help = "Inline, simplify, drop dead functions, then run every fusion pass",
    .scope = ON_MODULE,
    .needs_shapes = true,
    .expansion = "import-stablehlo,inline{default-pipeline=},"
                 "symbol-dce,canonicalize,cse,"
                 "fuse-attention{remarks=$remarks},fuse-conv" OPTIONS ",fuse-gemm" OPTIONS
                 ",group-gemms{remarks=$remarks},fuse-elementwise" OPTIONS ",fuse-vectors" OPTIONS,
    .options = (const PassOption[]){FUSION_OPTIONS, {0}},
};
