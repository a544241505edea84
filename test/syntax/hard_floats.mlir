// Floats that other tools lose: each keeps its bits and its type, alone and in every kind of list.
// RUN: gpu-opt %s -allow-unregistered-dialect | gpu-opt -allow-unregistered-dialect | FileCheck %s
// RUN: %python -m round_trip %s -allow-unregistered-dialect

// CHECK: {a = 0x7F800000 : f32, b = 0xFFF0000000000000 : f64, c = 0x7FC00001 : f32, d = -0.000000e+00 : f32, e = 9.99999993E-9 : f32, f = 1.401300e-45 : f32}
"other.alone"() {a = 0x7F800000 : f32, b = 0xFFF0000000000000 : f64, c = 0x7FC00001 : f32, d = -0.0 : f32, e = 1.0e-8 : f32, f = 0x1 : f32} : () -> ()

// In an array f64 goes without saying, but hex without its type would come back as an integer.
// CHECK: {a = [0x7FF0000000000000 : f64, 0x7FF0000000000001 : f64, -0.000000e+00, 1.000000e-08, 4.940660e-324]}
"other.array"() {a = [0x7FF0000000000000 : f64, 0x7FF0000000000001 : f64, -0.0, 1.0e-8, 0x1 : f64]} : () -> ()

// CHECK: {a = array<f32: 0xFF800000, 0x7F800001, -0.000000e+00, 9.99999993E-9, 1.401300e-45>}
"other.dense_array"() {a = array<f32: 0xFF800000, 0x7F800001, -0.0, 1.0e-8, 0x1>} : () -> ()

// CHECK: {a = dense<[0x7C00, 0xFE01, -0.000000e+00, 0.000000e+00, 5.960460e-08]> : tensor<5xf16>}
"other.dense"() {a = dense<[0x7C00, 0xFE01, -0.0, 1.0e-8, 0x1]> : tensor<5xf16>} : () -> ()

// The two zeros are no splat.
// CHECK: {a = dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>}
"other.zeros"() {a = dense<[0.0, -0.0]> : tensor<2xf32>} : () -> ()
