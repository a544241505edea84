// A file's resources, and the attributes that nothing looks into, are kept as they are written.
// RUN: gpu-opt %s | gpu-opt | FileCheck %s

// CHECK: mhlo.constant dense_resource<weights> : tensor<2xi8>
%0 = mhlo.constant dense_resource<weights> : tensor<2xi8>
// CHECK{LITERAL}: mhlo.constant sparse<[[0], [3]], [1, 2]> : tensor<4xi8>
%1 = mhlo.constant sparse<[[0], [3]], [1, 2]> : tensor<4xi8>
// CHECK: mhlo.constant {id = distinct[0]<unit>} opaque<"_", "0xDEADBEEF"> : tensor<9xi8>
%2 = mhlo.constant {id = distinct[0]<unit>} opaque<"_", "0xDEADBEEF"> : tensor<9xi8>

// CHECK: weights: "0x010000000102"
{-#
  dialect_resources: {
    builtin: {
      weights: "0x010000000102"
    }
  }
#-}
