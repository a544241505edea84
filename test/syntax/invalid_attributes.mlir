// RUN: gpu-opt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{expected an attribute, found ']'}}
#a = ]

// -----

// expected-error @+1 {{expected a number, found 'true'}}
#a = -true

// -----

// expected-error @+1 {{expected a float type, or an integer type of up to 64 bits}}
#a = 1 : i128

// -----

// expected-error @+1 {{expected a float type, or an integer type of up to 64 bits}}
#a = array<complex<f32>: 1.0>

// -----

// expected-error @+1 {{expected a value of type i8, but 256 is out of its range}}
#a = 256 : i8

// -----

// expected-error @+1 {{expected a value of type si8, but 128 is out of its range}}
#a = 128 : si8

// -----

// expected-error @+1 {{expected a value of type ui8, but -1 is out of its range}}
#a = -1 : ui8

// -----

// expected-error @+1 {{18446744073709551616 is out of its range}}
#a = 18446744073709551616

// -----

// expected-error @+1 {{but 1.5 is a float}}
#a = 1.5 : i32

// -----

// expected-error @+1 {{but 1 is an integer; a float has a decimal point, as in 1.0}}
#a = 1 : f32

// -----

// expected-error @+1 {{but 0x10000 is not a pattern of its bits}}
#a = 0x10000 : f16

// -----

// expected-error @+1 {{but true is an i1}}
#a = array<i32: true>

// -----

// expected-error @+1 {{a string that is not closed on its line}}
#a = "open

// -----

// expected-error @+1 {{has an escape other than}}
#a = "\q"

// -----

// expected-error @+1 {{found a non-breaking space}}
#a = [1, 2]

// -----

// expected-error @+1 {{found a curly quotation mark}}
#a = “quoted”

// -----

// expected-error @+1 {{found a typographic minus sign or dash}}
#a = −1

// -----

// expected-error @+1 {{found the byte 0xC3}}
#a = é

// -----

// expected-error @+1 {{found ';'}}
#a = ;

// -----

// expected-error @+1 {{expected ',' or ']', found '2'}}
#a = [1 2]

// -----

// expected-error @+1 {{expected an attribute's name, found '1'}}
#a = {1 = 2}

// -----

// expected-error @+1 {{expected a name that is not empty and has no NUL}}
#a = {"" = 2}

// -----

// expected-error @+1 {{attribute 'x' is given twice}}
#a = {x = 1, x = 2}

// -----

// expected-error @+1 {{attribute 'x' is given twice}}
#a = {x = 1, a, b, "x" = 2}

// -----

// expected-error @+1 {{expected a symbol such as @name, found 'b'}}
#a = @a::b

// -----

// expected-error @+1 {{expected strides that are not zero}}
#a = strided<[0]>

// -----

// expected-error @+1 {{expected 'offset', found 'start'}}
#a = strided<[1], start: 2>

// -----

// expected-error @+1 {{expected an integer, found 'x'}}
#a = strided<[x]>

// -----

// expected-error @+1 {{expected an integer that fits in 64 bits}}
#a = strided<[9223372036854775808]>

// -----

// expected-error @+1 {{expected a partner for each bracket here}}
#a = dense_resource<(a>

// -----

// expected-error @+1 {{expected '<', found ':'}}
#a = dense_resource : tensor<1xi8>

// -----

// expected-error @+1 {{expected 3 entries in dimension 0, found 2}}
#a = dense<[1, 2]> : tensor<3xi32>

// -----

// expected-error @+1 {{expected 2 entries in dimension 1, found 1}}
#a = dense<[[1, 2], [3]]> : tensor<2x2xi32>

// -----

// expected-error @+1 {{expected '[', found '1'}}
#a = dense<[1, 2]> : tensor<2x1xi32>

// -----

// expected-error @+1 {{expected '(', found '1.0'}}
#a = dense<1.0> : tensor<2xcomplex<f32>>

// -----

// expected-error @+1 {{expected elements, found '>'}}
#a = dense<> : tensor<2xi32>

// -----

// expected-error @+1 {{expected "0x" and pairs of hex digits}}
#a = dense<"0xZZ"> : tensor<1xi8>

// -----

// expected-error @+1 {{expected 8 bytes for 2 elements, found 3}}
#a = dense<"0x010203"> : tensor<2xi32>

// -----

// expected-error @+1 {{expected '>' after the elements, found ':'}}
#a = dense<[1, 2] : tensor<2xi32>

// -----

// expected-error @+1 {{expected a type with a static shape}}
#a = dense<1> : tensor<?xi32>

// -----

// expected-error @+1 {{expected a type with a static shape}}
#a = dense<1> : i32

// -----

// expected-error @+1 {{expected elements that are integers of up to 64 bits, floats or complex numbers}}
#a = dense<1> : tensor<2xi128>

// -----

// expected-error @+1 {{expected an integer, or one of the map's dimensions and symbols, found 'j'}}
#a = affine_map<(i) -> (j)>

// -----

// expected-error @+1 {{expected a new name, found 'i'}}
#a = affine_map<(i, i) -> (i)>

// -----

// expected-error @+1 {{expected '->', found '('}}
#a = affine_map<(i) (i)>

// -----

// expected-error @+1 {{expected a location, found '3'}}
#a = loc(3)

// -----

// expected-error @+1 {{expected lines and columns from 0 to 2147483647}}
#a = loc("a.py":-1:2)

// -----

// expected-error @+1 {{found a byte-order mark}}
#a = ﻿1

// -----

// expected-error @+1 {{found a zero-width space}}
#a = ​1

// -----

// expected-error @+1 {{expected 'at', found ','}}
#a = loc(callsite("a", "b"))

// -----

// expected-error @+1 {{alias '#b' is not defined}}
#a = #b

// -----

// expected-error @+1 {{found 'Rellu'; did you mean 'Relu'?}}
#a = #lmhlo_gpu<activation Rellu>

// -----

// expected-error @+1 {{expected one of DEFAULT, HIGH, HIGHEST, PACKED_NIBBLE for precision, found 'LOW'}}
#a = #mhlo<"precision LOW">

// -----

// expected-error @+1 {{expected a precision, found '>'}}
#a = #mhlo<precision>

// -----

// expected-error @+1 {{attribute 'precison' is unknown; did you mean 'precision'?}}
#a = #mhlo<precison HIGH>

// -----

// expected-error @+1 {{attribute 'mhlo.dots' is unknown; did you mean 'mhlo.dot'?}}
#a = #mhlo.dots<>

// -----

// expected-error @+1 {{dialect 'other' is unknown; --allow-unregistered-dialect keeps}}
#a = #other.thing<1>

// -----

// expected-error @+1 {{did you mean 'lhs_batching_dimensions'?}}
#a = #mhlo.dot<lhs_batching_dimension = [0]>

// -----

// expected-error @+1 {{expected a short list of integers for 'lhs_batching_dimensions'}}
#a = #mhlo.dot<lhs_batching_dimensions = 0>

// -----

// expected-error @+1 {{expected an integer for 'handle'}}
#a = #mhlo.channel_handle<handle = true, type = 1>

// -----

// expected-error @+1 {{expected true or false for 'tensor_ops_enabled'}}
#a = #lmhlo_gpu.convolution_backend_config<tensor_ops_enabled = 1>

// -----

// expected-error @+1 {{'handle' is given twice}}
#a = #mhlo.channel_handle<handle = 1, handle = 2>

// -----

// expected-error @+1 {{expected field 'type' in #mhlo.channel_handle}}
#a = #mhlo.channel_handle<handle = 1>

// -----

// expected-error @+1 {{expected a field's name, found '1'}}
#a = #mhlo.dot<1>

// -----

// expected-error @+1 {{for each role of the convolution's input}}
#a = #mhlo.conv<raw input_batch_dimension = 1, input_feature_dimension = 1>

// -----

// expected-error @+1 {{expected each spatial axis once, counted from 0}}
#a = #mhlo.conv<[b, 0, 0, f]x[0, i, o]->[b, 0, f]>

// -----

// expected-error @+1 {{expected one 'i', one 'o', a spatial axis or '?', found 'b'}}
#a = #mhlo.conv<[b, 0, f]x[0, b, o]->[b, 0, f]>

// -----

// expected-error @+1 {{expected 'b', 'f' and spatial axes counted from 0}}
#a = #mhlo.conv<[b, 1, f]x[0, i, o]->[b, 0, f]>

// -----

#a = 1
// expected-error @+1 {{alias '#a' is defined twice}}
#a = 2

// -----

// expected-error @+1 {{expected an op, or an alias without '.' in its name}}
#a.b = 1

// -----

#a = 1
// expected-error @+1 {{expected the alias of a location}}
#b = loc(#a)

// -----

// expected-error @+1 {{expected the alias of a location}}
module {} loc(#later)
#later = 1

// -----

// expected-error @+1 {{alias '#never' is not defined}}
module {} loc(#never)
