// RUN: gpu-opt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{expected a type, found '1'}}
func.func private @f(1)

// -----

// expected-error @+1 {{expected a type, found 'memerf'; did you mean 'memref'?}}
func.func private @f(memerf<4xf32>)

// -----

// expected-error @+1 {{expected a type, found 'fp16'; did you mean 'f16'?}}
func.func private @f(tensor<4xfp16>)

// -----

// expected-error @+1 {{expected 'x' after a size, found '>'}}
func.func private @f(tensor<4>)

// -----

// expected-error @+1 {{expected at most 32 dimensions}}
func.func private @f(tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>)

// -----

// expected-error @+1 {{expected a shape of at most 2^58 elements}}
func.func private @f(tensor<99999999999999999999xf32>)

// -----

// expected-error @+1 {{expected a number as the type of the elements}}
func.func private @f(tensor<4xtuple<>>)

// -----

// expected-error @+1 {{expected a float or integer type inside 'complex'}}
func.func private @f(complex<index>)

// -----

// expected-error @+1 {{expected one layout, of the memref's 2 dimensions}}
func.func private @f(memref<2x2xf32, strided<[1]>>)

// -----

// expected-error @+1 {{expected one layout, of the memref's 1 dimensions}}
func.func private @f(memref<2xf32, affine_map<(i, j) -> (i)>>)

// -----

// expected-error @+1 {{expected strides that are not zero}}
func.func private @f(memref<2xf32, offset: 0, strides: [0]>)

// -----

// expected-error @+1 {{alias '!t' is not defined}}
func.func private @f(!t)

// -----

// expected-error @+1 {{dialect 'other' is unknown}}
func.func private @f(!other.type)
