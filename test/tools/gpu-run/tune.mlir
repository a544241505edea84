// RUN: rm -rf %t && mkdir -p %t/lib %t/out && cp %s %t/out/program.mlir

// Real kernels: the file replaces its source, and the other options apply to it.
// RUN: gpu-run %t/out/program.mlir --entry=small --device=cpu --tune=%t/out/program.mlir --verify | FileCheck %s --check-prefix=CPU
// RUN: ls %t/out | count 1
// RUN: FileCheck %s --check-prefix=SMALL < %t/out/program.mlir
// CPU:      program.mlir:{{[0-9]+}}:3
// CPU-NEXT:   microseconds speed
// CPU-NEXT:   1.000 portable
// CPU-NEXT:   portable
// CPU:      verified
// SMALL:     "lmhlo_gpu.gemm"{{.*}}tuning = {{.*}}kernel = "portable"{{.*}}target = "gfx942"
// SMALL:     tuning = {kernel = "none"}
// SMALL:     func @main
!matrix = memref<8x8xf64>
func.func @small(%a: !matrix, %b: !matrix, %c: !matrix) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, beta = 1.0, dot_dimension_numbers =
    #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
    : (!matrix, !matrix, !matrix) -> ()
  return
}

// The stand-in takes as long for any launch, so a plan with no merge wins, and otherwise all tie.
// RUN: cc -shared -fPIC %inputs/stand_in_gpu.c -o %t/lib/libamdhip64.so.7 && ln -s libamdhip64.so.7 %t/lib/libhiprtc.so.7
// DEFINE: %{gpu} = env ROCM_PATH=%t GPUIR_CACHE=%t/cache gpu-run --device=hip
// RUN: %{gpu} %s --tune=%t/once.mlir 2>/dev/null | FileCheck %s --check-prefix=TABLE
// RUN: FileCheck %s --check-prefix=TUNED < %t/once.mlir
// RUN: %{gpu} %t/once.mlir --bench 2>/dev/null | FileCheck %s --check-prefix=BENCH
// RUN: %{gpu} %t/once.mlir --tune=- 2>/dev/null | diff - %t/once.mlir

!x = tensor<16x64xf16>
!w = tensor<64x64xf16>

// TABLE:      tune.mlir:[[@LINE+8]]:{{[0-9]+}}, in 2 uses
// TABLE-NEXT:   microseconds
// TABLE-NEXT: * {{.*}} 1.000 portable
// TABLE-NEXT:   1.000 portable
// TUNED-LABEL: func private @layer
// TUNED-NEXT:    tuning = {{.*}}split = 1 :
func.func private @layer(%x: !x, %w: !w) -> !x {
  // An attribute that is there already does not limit the search.
  %y = "mhlo.dot"(%x, %w) {tuning = {kernel = "none"}} : (!x, !w) -> !x
  return %y : !x
}

// The gate and its partner stay a pair, and the twin stays merged into the gate.
// TUNED-LABEL: func @main
// TUNED:         mhlo.dot{{.*}}tuning = [[PAIR:{.*"gfx942", tile = .[0-9, ]*.}]]
// TUNED-NEXT:    mhlo.dot{{.*}}tuning = [[PAIR]]
// TUNED-NOT:     tuning
// BENCH:         microseconds
// BENCH-COUNT-3: @gemm
// BENCH-NEXT:    in all
func.func @main(%x: !x, %w: !w, %g: !w, %u: !w) -> !x {
  %0 = call @layer(%x, %w) : (!x, !w) -> !x
  %1 = call @layer(%0, %w) : (!x, !w) -> !x
  %gate = "mhlo.dot"(%1, %g) : (!x, !w) -> !x
  %up = "mhlo.dot"(%1, %u) : (!x, !w) -> !x
  %twin = "mhlo.dot"(%1, %g) : (!x, !w) -> !x
  %2 = mhlo.multiply %gate, %up : !x
  %3 = mhlo.multiply %2, %twin : !x
  return %3 : !x
}

// RUN: %{gpu} %s --entry=long --tune=%t/long.mlir --bench 2>/dev/null | FileCheck %s --check-prefix=LONG
// LONG:      1.000 portable {{.*}}, split {{.*}}; merge
// LONG:      * {{.*}} 2.000 [[WINNER:portable.*]]
// LONG:      TFLOP/s
// LONG-NEXT: @gemm_0 at {{.*}}long.mlir:{{.*}}: [[WINNER]]{{$}}
// LONG-NEXT: in all
func.func @long(%a: tensor<16x2048xf16>, %b: tensor<2048x16xf16>) -> tensor<16x16xf16> {
  %c = "mhlo.dot"(%a, %b) : (tensor<16x2048xf16>, tensor<2048x16xf16>) -> tensor<16x16xf16>
  return %c : tensor<16x16xf16>
}

// RUN: %{gpu} %s --entry=groups --tune=- 2>/dev/null > %t/groups.mlir
// RUN: FileCheck %s --check-prefix=GROUPS < %t/groups.mlir
// GROUPS: grouped_gemm{{.*}}tuning = {
// GROUPS: ragged_gemm{{.*}}tuning = {
func.func @groups(%x: !x, %w: !w, %v: !w, %experts: tensor<4x64x64xf16>, %sizes: tensor<4xi32>) -> (!x, !w) {
  %y:2 = "lmhlo_gpu.grouped_gemm"(%x, %w, %w, %v) : (!x, !w, !w, !w) -> (!x, !w)
  %z = "lmhlo_gpu.ragged_gemm"(%y#0, %experts, %sizes) : (!x, tensor<4x64x64xf16>, tensor<4xi32>) -> !x
  return %z, %y#1 : !x, !w
}

// Products that are merged stay so, also where the one before them is tuned.
// RUN: %{gpu} %s --entry=merged --tune=%t/merged.mlir --bench 2>/dev/null | FileCheck %s --check-prefix=MERGED
// MERGED:         microseconds speed
// MERGED-COUNT-2: not tuned: it is merged
// MERGED:         TFLOP/s
// MERGED-NEXT:    @gemm
// MERGED-NEXT:    @gemm{{.*}} 2 groups
// MERGED-NEXT:    in all
func.func @merged(%x: !x, %w: !w, %q: !w, %k: !w) -> (!x, !x) {
  %0 = "mhlo.dot"(%x, %w) : (!x, !w) -> !x
  %1 = "mhlo.dot"(%0, %q) : (!x, !w) -> !x
  %2 = "mhlo.dot"(%0, %k) : (!x, !w) -> !x
  return %1, %2 : !x, !x
}

// RUN: gpu-run %s --entry=no_product --device=cpu --tune=%t/same.mlir 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: gpu-opt %s | diff - %t/same.mlir
// NONE: warning: @no_product has no product to tune
// TUNED-LABEL: func @no_product
func.func @no_product(%x: !x) -> !x {
  return %x : !x
}

// RUN: not gpu-run %s --device=ref --tune=%t/none 2>&1 | FileCheck %s --check-prefix=REF
// RUN: not gpu-run %S/../../promises/format_1.mlir --tune=%t/none 2>&1 | FileCheck %s --check-prefix=LOWERED
// RUN: not gpu-run %s --device=cpu --tune=%t/none/file 2>&1 | FileCheck %s --check-prefix=UNWRITABLE
// RUN: not gpu-run %s --tune=- --bench 2>&1 | FileCheck %s --check-prefix=TAKEN
// REF: error: --tune times kernels, and --device=ref has none
// LOWERED: error: --tune needs the source ops
// UNWRITABLE: error: cannot write '{{.*}}none/file'
// TAKEN: error: --tune=- takes standard output

// A search that fails leaves the file as it was.
// RUN: cp %t/once.mlir %t/out/program.mlir
// RUN: env CXX=false not gpu-run %s --device=cpu --tune=%t/out/program.mlir
// RUN: diff %t/once.mlir %t/out/program.mlir && ls %t/out | count 1

// No temporary file exists during the search, so an interruption leaves none.
// RUN: echo 'ls %t/out > %t/seen; false' > %t/compiler.sh
// RUN: env CXX='sh %t/compiler.sh' not gpu-run %s --entry=small --device=cpu --tune=%t/out/program.mlir
// RUN: count 1 < %t/seen
