// RUN: gpu-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect

// expected-error @+1 {{expected an op, found '42'}}
42

// -----

// expected-error @+1 {{expected an op or '}', found the end of the input}}
module {

// -----

// expected-error @+1 {{op 'memref.aloc' is unknown; did you mean 'memref.alloc'?}}
%0 = memref.aloc() : memref<f32>

// -----

// expected-error @+1 {{op 'lmhlo_gpu.gem' is unknown; did you mean 'lmhlo_gpu.gemm'?}}
"lmhlo_gpu.gem"() : () -> ()

// -----

// expected-error @+1 {{op 'hip.nothing' is unknown}}
"hip.nothing"() : () -> ()

// -----

// expected-error @+1 {{with --allow-unregistered-dialect, its generic form is kept as it is}}
other.op

// -----

// expected-error @+1 {{expected the generic form, "lmhlo.add"(...), as this op has no other}}
lmhlo.add %a, %b, %c

// -----

// expected-error @+1 {{expected a value such as %x, found 'x'}}
"other.op"(x) : (i32) -> ()

// -----

// expected-error @+1 {{expected a function type, such as (i32, i32) -> i32}}
"other.op"() : i32

// -----

// expected-error @+1 {{expected ':', found the end of the input}}
"other.op"()

// -----

// expected-error @+1 {{expected a type for each of the 1 operand, found 0}}
"other.op"(%a) : () -> ()

// -----

// expected-error @+1 {{attribute 'sym_name' is given twice}}
func.func private @f() attributes {sym_name = "g"}

// -----

// expected-error @+1 {{expected '{', found '1'}}
"func.return"() <1> : () -> ()

// -----

// expected-error @+1 {{expected a result such as %x, found '='}}
%a, = "other.op"() : () -> i32

// -----

// expected-error @+1 {{expected at least one result}}
%a:0 = "other.op"() : () -> ()

// -----

// expected-error @+1 {{expected names for the op's 1 result, found 2}}
%a, %b = "other.op"() : () -> i32

// -----

// expected-error @+1 {{value '%a' is not defined}}
"other.op"(%a) : (i32) -> ()

// -----

%a = "other.op"() : () -> i32
// expected-error @+1 {{value '%a' is defined twice}}
%a = "other.op"() : () -> i32

// -----

%a = "other.op"() : () -> i32
// expected-error @+1 {{'%a' is used as f32, but its type is i32}}
"other.op"(%a) : (f32) -> ()

// -----

// expected-error @+1 {{'%a' is used as f32, but its type is i32}}
"other.op"(%a) : (f32) -> ()
%a = "other.op"() : () -> i32

// -----

%a:2 = "other.op"() : () -> (i32, i32)
// expected-error @+1 {{expected a result number under 2 for '%a', found 2}}
"other.op"(%a#2) : (i32) -> ()

// -----

// expected-error @+1 {{block '^gone' is not defined in this region}}
"other.op"() ({ "other.branch"()[^gone] : () -> () }) : () -> ()

// -----

// expected-error @+1 {{block '^a' is defined twice}}
"other.op"() ({ ^a: ^a: }) : () -> ()

// -----

// expected-error @+1 {{expected a block such as ^bb1, found '1'}}
"other.branch"()[1] : () -> ()

// -----

// expected-error @+1 {{expected no successors on this op}}
"func.return"()[^a] : () -> ()

// -----

// expected-error @+1 {{expected an argument such as %x, found 'i32'}}
"other.op"() ({ ^a(i32): }) : () -> ()

// -----

// expected-error @+1 {{expected an op, since the arguments are named above}}
func.func @f(%a: i32) { ^entry: return }

// -----

// expected-error @+1 {{expected ops in the function's body}}
func.func @f() {}

// -----

// expected-error @+1 {{expected a string, found 'text'}}
cf.assert %a, text

// -----

// expected-error @+1 {{expected a value that has a type}}
%0 = arith.constant [1]

// -----

// expected-error @+1 {{expected a predicate such as eq, ne or slt}}
%0 = arith.cmpi less, %a, %b : i32

// -----

// expected-error @+1 {{expected a memref type}}
memref.global @g : tensor<2xf32>

// -----

// expected-error @+1 {{expected a memref type}}
%0 = bufferization.to_tensor %a : tensor<2xf32>

// -----

// expected-error @+1 {{expected a memref type}}
tensor_store %a, %b : tensor<2xf32>

// -----

// expected-error @+1 {{expected stride, pad, lhs_dilate, rhs_dilate or reverse, found 'step'}}
lmhlo_gpu.conv_forward() dim_numbers = [b, f]x[i, o]->[b, f], window = {step = [1]}

// -----

// expected-error @+1 {{expected an integer for each spatial axis}}
lmhlo_gpu.conv_forward() dim_numbers = [b, f]x[i, o]->[b, f], window = {stride = [1.0]}

// -----

// expected-error @+1 {{expected [low, high] for each spatial axis}}
lmhlo_gpu.conv_forward() dim_numbers = [b, f]x[i, o]->[b, f], window = {pad = [[1]]}

// -----

// expected-error @+1 {{expected 0 or 1 for each spatial axis}}
lmhlo_gpu.conv_forward() dim_numbers = [b, f]x[i, o]->[b, f], window = {reverse = [2]}

// -----

// expected-error @+1 {{attribute 'window_strides' is given twice}}
lmhlo_gpu.conv_forward() dim_numbers = [b, f]x[i, o]->[b, f], window = {stride = [], stride = []} : () -> ()

// -----

// expected-error @+1 {{expected an op's name, found '1'}}
%0 = mhlo.reduce(%a init: %b) applies 1

// -----

// expected-error @+1 {{expected an elementwise mhlo op, applied to one input}}
%0 = mhlo.reduce(%a init: %b) applies mhlo.sort across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>

// -----

// expected-error @+1 {{expected a format such as e5m2, found 'half'}}
%0 = mhlo.reduce_precision %a, format = half : tensor<f32>

// -----

// expected-error @+1 {{expected a line of source in quotes, or '}', found 'void'}}
hip.kernel @k { void }

// -----

// expected-error @+1 {{expected a stride for each size}}
%0 = hip.tensor_map %a sizes(%n) strides() : memref<4xf32>
