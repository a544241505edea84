// RUN: gpu-opt %s --compile=target=gfx942 | FileCheck %s --check-prefix=AMD
// RUN: gpu-opt %s --compile=target=sm_90a | FileCheck %s --check-prefix=HOPPER
// RUN: gpu-run %s --device=cpu --verify
// RUN: sed 's/split = 3/ping_pong = true/' %s | not gpu-opt --compile=target=gfx942 2>&1 | FileCheck %s --check-prefix=REFUSED
!q = tensor<1x1x300x48xbf16>
!k = tensor<1x1x200x48xbf16>

// AMD:     choice = "portable 256x64"
// AMD:     choice = "portable 128x64, 3 splits"
// AMD:     choice = "portable 64x64"
// HOPPER:  choice = "wgmma
// HOPPER:  choice = "portable 128x64, 3 splits"
// HOPPER:  choice = "wgmma 192x64"
// REFUSED: error: this attention cannot be tuned to ping_pong = true on gfx942 with kernel = "portable", tile = [128, 64]; it can have none
func.func @main(%q: !q, %k: !k, %v: !k) -> (!q, !q, !q) {
  %a = lmhlo_gpu.attention(%q, %k, %v) {tuning = {target = "gfx942", tile = [256, 64]}} : (!q, !k, !k) -> !q
  %b = lmhlo_gpu.attention(%q, %k, %v) {right_bound = 0, tuning = {kernel = "portable", tile = [128, 64], split = 3}} : (!q, !k, !k) -> !q
  %c = lmhlo_gpu.attention(%q, %v, %k) {tuning = {target = "sm_90a", tile = [192, 64], stages = 4}} : (!q, !k, !k) -> !q
  return %a, %b, %c : !q, !q, !q
}
