// Blocks, dominance, symbols and functions.
// RUN: gpu-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect

func.func @f() {
  // expected-error @+1 {{must be the last op of its block}}
  return
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{ends a block, which must end with a terminator such as 'return'}}
  %0 = arith.constant 1 : i32
}

// -----

// expected-error @+1 {{has a block, which must end with a terminator such as 'lmhlo.terminator'}}
"lmhlo.fusion"() ({ ^empty: }) : () -> ()

// -----

// expected-error @+1 {{expects a block in each region}}
"lmhlo.fusion"() ({}) : () -> ()

// -----

// expected-error @+1 {{expects one block in each region}}
module { ^a: ^b: }

// -----

// expected-error @+1 {{expects a block without arguments}}
module { ^a(%x: i32): }

// -----

func.func @f() {
  // expected-error @+1 {{has successors, so it must end its block}}
  "other.branch"()[^next] : () -> ()
  return
^next:
  return
}

// -----

func.func @f() {
^entry:
  // expected-error @+1 {{cannot branch to the first block of its region}}
  "other.branch"()[^entry] : () -> ()
}

// -----

func.func @f() {
  // expected-error @+1 {{expects operand 0 to be defined before it is used}}
  %a = arith.addi %a, %a : i32
  return
}

// -----

func.func @f() -> i32 {
  "other.branch"()[^left, ^join] : () -> ()
^left:
  %a = arith.constant 1 : i32
  "other.branch"()[^join] : () -> ()
^join:
  // expected-error @+1 {{expects operand 0 to be defined before it is used}}
  return %a : i32
}

// -----

%a = arith.constant 1 : i32
func.func @f() -> i32 {
  // expected-error @+1 {{cannot use operand 0, which is defined outside its function or module}}
  return %a : i32
}

// -----

// expected-error @+1 {{expects visibility "public", "private" or "nested"}}
memref.global "secret" @g : memref<f32>

// -----

func.func @f() {
  // expected-error @+1 {{defines a symbol, so it must be directly inside a module}}
  memref.global @g : memref<f32>
  return
}

// -----

func.func private @f()
// expected-error @+1 {{defines @f, which line 3 has defined already}}
func.func private @f()

// -----

func.func @f() {
  // expected-error @+1 {{expects @g to name a 'func.func' of this module}}
  call @g() : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects the type of @f, () -> ()}}
  %0 = call @f() : () -> i32
  return
}

// -----

memref.global @g : memref<f32>
// expected-error @+1 {{expects the global's type, memref<f32>}}
%0 = memref.get_global @g : memref<f16>

// -----

// expected-error @+1 {{expects @h to name a 'hip.header' of this module}}
hip.kernel @k attributes {headers = [@h]} {}

// -----

// expected-error @+1 {{expects 'function_type' to be a function type}}
"func.func"() <{sym_name = "f", function_type = i32}> ({}) : () -> ()

// -----

// expected-error @+1 {{has no body, so it must be private}}
func.func @f()

// -----

// expected-error @+1 {{expects its first block to take the arguments of (i32) -> ()}}
func.func @f(i32) { return }

// -----

// expected-error @+1 {{expects 'arg_attrs' to hold 1 dictionaries}}
func.func private @f(i32) attributes {arg_attrs = [1]}

// -----

// expected-error @+1 {{must be directly inside a function}}
return

// -----

// expected-error @+1 {{cannot end a function; use 'return'}}
func.func @f() { mhlo.return }

// -----

// expected-error @+1 {{has 0 operands, but @f returns 1}}
func.func @f() -> i32 { "lmhlo.terminator"() : () -> () }

// -----

// expected-error @+1 {{expects operand 0 to be i32, as @f returns, found f32}}
func.func @f(%a: f32) -> i32 { return %a : f32 }
