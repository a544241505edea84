// RUN: gpu-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{expects attribute 'tuning' to be a dictionary}}
  "mhlo.dot"(%a, %a) {tuning = "fast"} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{has an unknown key 'tiles' in 'tuning'; did you mean 'tile'?}}
  "mhlo.dot"(%a, %a) {tuning = {tiles = [64, 64]}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{has an unknown key 'warps' in 'tuning'; expected one of target, kernel, tile,}}
  "mhlo.dot"(%a, %a) {tuning = {warps = 4}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{expects 'kernel' in 'tuning' to be a string, found 1}}
  "mhlo.dot"(%a, %a) {tuning = {kernel = 1}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{expects 'ping_pong' in 'tuning' to be true or false}}
  "mhlo.dot"(%a, %a) {tuning = {ping_pong = 1}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{expects 'split' in 'tuning' to be an integer, found true}}
  "mhlo.dot"(%a, %a) {tuning = {split = true}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{expects 'stages' in 'tuning' to be at least 1, found 0}}
  "mhlo.dot"(%a, %a) {tuning = {stages = 0}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{expects 'tile' in 'tuning' to be [rows, columns], each at least 1}}
  "mhlo.dot"(%a, %a) {tuning = {tile = [64]}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{expects 'tile' in 'tuning' to be [rows, columns], each at least 1}}
  "mhlo.dot"(%a, %a) {tuning = {tile = [64, -64]}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>) {
  // expected-error @below {{target 'h100' is unknown; expected one of gfx90a,}}
  "mhlo.dot"(%a, %a) {tuning = {target = "h100"}} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return
}
