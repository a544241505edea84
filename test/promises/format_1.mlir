// A lowered module of format version 1, which every later gpu-run must run. Do not update it.

// RUN: gpu-run %s --device=cpu --input=0='dense<[1.0, 2.0, 3.0]> : tensor<3xf32>' | FileCheck %s
// CHECK:      out0: 3xf32
// CHECK-NEXT:   [10, 20, 30]
// CHECK-NEXT: arg1: 3xf32
// CHECK-NEXT:   [100, 200, 300]

// RUN: gpu-run %s --device=cpu --input=0='dense<1.0> : tensor<1000xf32>' | FileCheck %s --check-prefix=BLOCKS
// BLOCKS: arg1: 1000xf32, min 100, max 100, mean 100

// RUN: gpu-run %s --device=cpu --input=0='dense<> : tensor<0xf32>' | FileCheck %s --check-prefix=EMPTY
// EMPTY: arg1: 0xf32

// RUN: not gpu-run %s --device=cpu --input=0='dense<1.0> : tensor<3xf32>' --input=1='dense<1.0> : tensor<4xf32>' 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT: format_1.mlir:{{[0-9]+}}:5: error: the lengths must be equal, found 3 and 4

// RUN: sed 's/version = 1/version = 2/' %s | not gpu-run - 2>&1 | FileCheck %s --check-prefix=NEWER
// NEWER: error: this module has format version 2, and gpuir {{.*}} reads versions up to 1

// RUN: sed 's/, hip.target = "gfx942"//' %s | not gpu-run - 2>&1 | FileCheck %s --check-prefix=UNTARGETED
// UNTARGETED: error: expected a positive 'hip.format_version' and a string as 'hip.target'

// RUN: sed 's/gfx942/sm_90a/' %s | not gpu-run - --device=cpu 2>&1 | FileCheck %s --check-prefix=UNSUITED
// UNSUITED: error: the cpu device ({{.*}}) cannot run kernels for sm_90a; lower the module's source again, with gpu-opt --compile=target=gfx

// RUN: not gpu-run %s --target=gfx1100 2>&1 | FileCheck %s --check-prefix=RETARGETED
// RETARGETED: error: this module was lowered for gfx942; for gfx1100, lower its source again

// RUN: not gpu-run %s --verify 2>&1 | FileCheck %s --check-prefix=SOURCE
// RUN: not gpu-run %s --device=ref 2>&1 | FileCheck %s --check-prefix=SOURCE
// SOURCE: error: --{{verify|device=ref}} needs the source ops, which a lowered module does not hold

// RUN: sed 's/^    memref.dealloc.*/"lmhlo.copy"(%%x, %%y) : (memref<?xf32>, memref<?xf32>) -> ()/' %s | not gpu-run - 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: error: 'lmhlo.copy' op cannot be in a lowered module

module attributes {hip.format_version = 1 : i64, hip.target = "gfx942"} {
  hip.header @threads {
    "__device__ long long thread() {"
    "  return __builtin_amdgcn_workgroup_id_x() * 128LL + __builtin_amdgcn_workitem_id_x();"
    "}"
  }
  hip.kernel @scale attributes {headers = [@threads]} {
    "extern \"C\" __global__ void scale(const float *x, const float *factor, float *y, long long n) {"
    "  if (thread() < n)"
    "    y[thread()] = *factor * x[thread()];"
    "}"
  }
  hip.kernel @unused {
    "#error a kernel that is launched on no blocks is not compiled"
  }
  memref.global "private" constant @factors : memref<2xf32> = dense<[5.0, 10.0]>
  func.func @main(%x: memref<?xf32>, %y: memref<?xf32>) -> memref<?xf32> {
    %c0 = arith.constant 0 : index
    %c128 = arith.constant 128 : index
    %n = memref.dim %x, %c0 : memref<?xf32>
    %m = memref.dim %y, %c0 : memref<?xf32>
    %same = arith.cmpi eq, %n, %m : index
    cf.assert %same, "the lengths must be equal"
    %grid = arith.ceildivsi %n, %c128 : index
    %factors = memref.get_global @factors : memref<2xf32>
    %ten = memref.reinterpret_cast %factors to offset: [1], sizes: [], strides: [] : memref<2xf32> to memref<f32, strided<[], offset: 1>>
    %result = memref.alloc(%n) : memref<?xf32>
    %spare = memref.alloc() : memref<16xi8>
    hip.launch @scale grid(%grid) flops(%n) (read %x : memref<?xf32>, read %ten : memref<f32, strided<[], offset: 1>>, write %result : memref<?xf32>, %n : index) {block = 128}
    hip.launch @unused grid(%c0) flops(%c0) (write %spare : memref<16xi8>) {block = 64}
    hip.launch @scale grid(%grid) flops(%n) (read %result : memref<?xf32>, read %ten : memref<f32, strided<[], offset: 1>>, write %y : memref<?xf32>, %n : index) {block = 128, choice = "by hand"}
    memref.dealloc %spare : memref<16xi8>
    return %result : memref<?xf32>
  }
}
