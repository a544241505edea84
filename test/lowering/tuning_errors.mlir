// RUN: gpu-opt %s --compile=target=gfx942 --split-input-file --verify-diagnostics

func.func @main(%a: tensor<16x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<16x64xf16> {
  // expected-error @below {{this product cannot be tuned to kernel = "wgmma" on gfx942; it can have "portable"}}
  %c = "mhlo.dot"(%a, %b) {tuning = {kernel = "wgmma"}}
    : (tensor<16x1024xf16>, tensor<1024x64xf16>) -> tensor<16x64xf16>
  return %c : tensor<16x64xf16>
}

// -----

func.func @main(%a: tensor<16x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<16x64xf16> {
  // expected-error @below {{this product cannot be tuned to tile = [48, 48] on gfx942; it can have [}}
  %c = "mhlo.dot"(%a, %b) {tuning = {tile = [48, 48]}}
    : (tensor<16x1024xf16>, tensor<1024x64xf16>) -> tensor<16x64xf16>
  return %c : tensor<16x64xf16>
}

// -----

func.func @main(%a: tensor<16x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<16x64xf16> {
  // expected-error @below {{this product cannot be tuned to cluster = [2, 1] on gfx942 with tile = [64, 64]; it can have [1, 1]}}
  %c = "mhlo.dot"(%a, %b) {tuning = {tile = [64, 64], cluster = [2, 1]}}
    : (tensor<16x1024xf16>, tensor<1024x64xf16>) -> tensor<16x64xf16>
  return %c : tensor<16x64xf16>
}

// -----

func.func @main(%a: tensor<16x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<16x64xf16> {
  // expected-error @below {{this product cannot be tuned to ping_pong = true on gfx942; it can have false}}
  %c = "mhlo.dot"(%a, %b) {tuning = {ping_pong = true}}
    : (tensor<16x1024xf16>, tensor<1024x64xf16>) -> tensor<16x64xf16>
  return %c : tensor<16x64xf16>
}

// -----

func.func @main(%a: tensor<16x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<16x64xf16> {
  // expected-error @below {{this product cannot be tuned to split = 200 on gfx942; it can have a split such as 1,}}
  %c = "mhlo.dot"(%a, %b) {tuning = {split = 200}}
    : (tensor<16x1024xf16>, tensor<1024x64xf16>) -> tensor<16x64xf16>
  return %c : tensor<16x64xf16>
}

// -----

func.func @main(%a: tensor<16x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<16x64xf16> {
  // expected-error @below {{this product cannot be tuned to split = 4294967298 on gfx942}}
  %c = "mhlo.dot"(%a, %b) {tuning = {split = 4294967298}}
    : (tensor<16x1024xf16>, tensor<1024x64xf16>) -> tensor<16x64xf16>
  return %c : tensor<16x64xf16>
}

// -----

func.func @main(%a: tensor<16x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<16x64xf16> {
  // expected-error @below {{this product cannot be tuned to stages = 99 on gfx942; it can have }}
  %c = "mhlo.dot"(%a, %b) {tuning = {stages = 99}}
    : (tensor<16x1024xf16>, tensor<1024x64xf16>) -> tensor<16x64xf16>
  return %c : tensor<16x64xf16>
}

// -----

// With symbolic sizes it is an error only if none of the kernels can follow it.
func.func @main(%a: tensor<?x1024xf16>, %b: tensor<1024x64xf16>) -> tensor<?x64xf16> {
  // expected-error @below {{this product cannot be tuned to tile = [48, 48]}}
  %c = "mhlo.dot"(%a, %b) {tuning = {tile = [48, 48]}}
    : (tensor<?x1024xf16>, tensor<1024x64xf16>) -> tensor<?x64xf16>
  return %c : tensor<?x64xf16>
}
