// RUN: gpu-opt %s --compile=target=gfx942 | FileCheck %s

!square = tensor<16x16xf16>

// CHECK-LABEL: func @followed
// CHECK: choice = "portable 128x64{{.*}}, split 3"
// CHECK: choice = "merge of 3"
func.func @followed(%a: tensor<16x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<16x64xf16> {
  %c = "mhlo.dot"(%a, %b) {tuning = {target = "gfx942", tile = array<i64: 128, 64>, split = 3 : i32}}
    : (tensor<16x1024xf16>, tensor<1024x64xf16>) -> tensor<16x64xf16>
  return %c : tensor<16x64xf16>
}

// CHECK-LABEL: func @for_another_target
// CHECK: choice = "portable
func.func @for_another_target(%a: tensor<16x16xf16>) -> tensor<16x16xf16> {
  %c = "mhlo.dot"(%a, %a) {tuning = {target = "sm_90a", kernel = "wgmma"}}
    : (tensor<16x16xf16>, tensor<16x16xf16>) -> tensor<16x16xf16>
  return %c : tensor<16x16xf16>
}

// Only the kernel for few rows can be split. The others then follow none of the attribute.
// CHECK-LABEL: func @symbolic
// CHECK: choice = "portable 128x64{{.*}}, split 3"
// CHECK: choice = "merge of 3"
// CHECK-NOT: split
func.func @symbolic(%a: tensor<?x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<?x64xf16> {
  %c = "mhlo.dot"(%a, %b) {tuning = {tile = [128, 64], split = 3}}
    : (tensor<?x1024xf16>, tensor<1024x64xf16>) -> tensor<?x64xf16>
  return %c : tensor<?x64xf16>
}

// A product without the attribute merges into an equal one that has it. One with another stays.
// CHECK-LABEL: func @twins
// CHECK: choice = "portable 128x64
// CHECK-NOT: choice = "portable
// CHECK: choice = "portable 64x128
// CHECK-NOT: choice = "portable
func.func @twins(%a: !square) -> (!square, !square, !square) {
  %x = "mhlo.dot"(%a, %a) {tuning = {tile = [128, 64]}} : (!square, !square) -> !square
  %y = "mhlo.dot"(%a, %a) : (!square, !square) -> !square
  %z = "mhlo.dot"(%a, %a) {tuning = {tile = [64, 128]}} : (!square, !square) -> !square
  return %x, %y, %z : !square, !square, !square
}
