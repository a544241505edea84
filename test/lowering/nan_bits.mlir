// Bitcasts and ops that only move elements keep each bit of a narrow NaN, which a way through f32
// would not. The results are integers, so that they are compared exactly.
// RUN: gpu-run %s --device=cpu --verify --input=0='dense<[0x7C01, 0xFC01, 0x7F81, 0xFFA5]>' \
// RUN:   --input=1='dense<[0x7D, 0xFD]>' | FileCheck %s

// CHECK: [31745, -1023, 32641, -91]
// CHECK: [125, -3]
// CHECK: [31745, -1023, 32641, -91, 31745, -1023, 32641, -91]
func.func @main(%x: memref<4xi16>, %small: memref<2xf8E5M2>, %y: memref<4xi16>, %z: memref<2xi8>,
                %joined: memref<8xi16>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %bytes = memref.alloc() : memref<24xi8>
  %half = memref.alloc() : memref<4xf16>
  %brain = memref.view %bytes[%c0][] : memref<24xi8> to memref<4xbf16>
  %twice = memref.view %bytes[%c8][] : memref<24xi8> to memref<8xbf16>
  %bits = memref.view %bytes[%c8][] : memref<24xi8> to memref<8xi16>
  "lmhlo.bitcast_convert"(%x, %half) : (memref<4xi16>, memref<4xf16>) -> ()
  "lmhlo.bitcast_convert"(%half, %brain) : (memref<4xf16>, memref<4xbf16>) -> ()
  "lmhlo.bitcast_convert"(%brain, %y) : (memref<4xbf16>, memref<4xi16>) -> ()
  "lmhlo.bitcast_convert"(%small, %z) : (memref<2xf8E5M2>, memref<2xi8>) -> ()
  "lmhlo.concatenate"(%brain, %brain, %twice) {dimension = 0} : (memref<4xbf16>, memref<4xbf16>, memref<8xbf16>) -> ()
  "lmhlo.copy"(%bits, %joined) : (memref<8xi16>, memref<8xi16>) -> ()
  return
}
