// Shapes and constants on which other parsers abort.
// RUN: gpu-opt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{expected a shape of at most 2^58 elements}}
#count_overflows = dense<1> : tensor<9223372036854775807x3xi8>

// -----

// expected-error @+1 {{expected elements that are integers of up to 64 bits, floats or complex numbers}}
#vectors = dense<22> : tensor<4xvector<2xi8>>
