// Each rule of lmhlo_gpu.attention.
// RUN: gpu-opt %s -verify-shapes -verify-diagnostics

!q = memref<2x4x8x16xf16>
!k = memref<2x2x24x16xf16>
!v = memref<2x2x24x32xf16>
!o = memref<2x4x8x32xf16>
!lengths = memref<2x1x1x1xi32>

func.func @f0(%q: memref<4x8x16xf16>, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{expects q to have 4 dimensions}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (memref<4x8x16xf16>, !k, !v, !o) -> ()
  return
}

func.func @f1(%q: !q, %k: !k, %v: !v, %o: memref<2x4x256xf16>) {
  // expected-error @+1 {{expects o to have 4 dimensions}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, !k, !v, memref<2x4x256xf16>) -> ()
  return
}

func.func @f2(%q: !q, %k: memref<3x2x24x16xf16>, %v: !v, %o: !o) {
  // expected-error @+1 {{expects dimension 0 of k to equal dimension 0 of q, found 3 and 2}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, memref<3x2x24x16xf16>, !v, !o) -> ()
  return
}

func.func @f3(%q: !q, %k: memref<2x2x24x8xf16>, %v: !v, %o: !o) {
  // expected-error @+1 {{expects dimension 3 of k to equal dimension 3 of q, found 8 and 16}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, memref<2x2x24x8xf16>, !v, !o) -> ()
  return
}

func.func @f4(%q: !q, %k: !k, %v: memref<2x2x25x32xf16>, %o: !o) {
  // expected-error @+1 {{expects dimension 2 of v to be the number of keys, found 25 and 24}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, !k, memref<2x2x25x32xf16>, !o) -> ()
  return
}

func.func @f5(%q: !q, %k: !k, %v: !v, %o: !q) {
  // expected-error @+1 {{expects dimension 3 of o to equal dimension 3 of v, found 16 and 32}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, !k, !v, !q) -> ()
  return
}

func.func @f6(%q: !q, %k: memref<2x3x24x16xf16>, %v: !v, %o: !o) {
  // expected-error @+1 {{expects the heads of q to be divisible by those of k, found 4 and 3}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, memref<2x3x24x16xf16>, !v, !o) -> ()
  return
}

func.func @f7(%q: !q, %k: !k, %v: memref<2x8x24x32xf16>, %o: !o) {
  // expected-error @+1 {{expects the heads of q to be divisible by those of v, found 4 and 8}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, !k, memref<2x8x24x32xf16>, !o) -> ()
  return
}

func.func @f8(%q: !q, %k: memref<2x0x24x16xf16>, %v: !v, %o: !o) {
  // expected-error @+1 {{expects dimension 1 of k to be at least 1, found 0 and 1}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, memref<2x0x24x16xf16>, !v, !o) -> ()
  return
}

func.func @f9(%q: memref<2x4x8x?xf16>, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{expects the head width of q to be static and above 0}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (memref<2x4x8x?xf16>, !k, !v, !o) -> ()
  return
}

func.func @f10(%q: !q, %k: memref<9x2x?x16xf16>, %v: !v, %o: !o, %seq_len_q: !lengths, %seq_len_kv: !lengths, %page_table_k: memref<2x1x3x1xi32>) {
  // expected-error @+1 {{expects the page size of k to be static and above 0}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv, page_table_k = %page_table_k) : (!q, memref<9x2x?x16xf16>, !v, !o, !lengths, !lengths, memref<2x1x3x1xi32>) -> ()
  return
}

func.func @f11(%q: memref<2x4x8x16xf64>, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{expects q to hold f16, bf16, f32 or an fp8 type, found f64}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (memref<2x4x8x16xf64>, !k, !v, !o) -> ()
  return
}

func.func @f12(%q: !q, %k: memref<2x2x24x16xbf16>, %v: !v, %o: !o) {
  // expected-error @+1 {{expects k to hold f16, given the type of q, found bf16}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, memref<2x2x24x16xbf16>, !v, !o) -> ()
  return
}

func.func @f13(%q: !q, %k: !k, %v: !v, %o: memref<2x4x8x32xf32>) {
  // expected-error @+1 {{expects o to hold f16, given the type of q, found f32}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, !k, !v, memref<2x4x8x32xf32>) -> ()
  return
}

func.func @f14(%q: memref<2x4x8x16xf8E4M3FN>, %k: memref<2x2x24x16xf8E4M3FN>, %v: memref<2x2x24x32xf8E4M3FN>, %o: memref<2x4x8x32xf32>) {
  // expected-error @+1 {{expects o to hold f8E4M3FN, f16 or bf16, given the type of q, found f32}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (memref<2x4x8x16xf8E4M3FN>, memref<2x2x24x16xf8E4M3FN>, memref<2x2x24x32xf8E4M3FN>, memref<2x4x8x32xf32>) -> ()
  return
}

func.func @f15(%q: !q, %k: !k, %v: !v, %o: !o, %attn_mask: memref<24xi1>) {
  // expected-error @+1 {{takes no boolean attn_mask}}
  lmhlo_gpu.attention(%q, %k, %v, %o, attn_mask = %attn_mask) : (!q, !k, !v, !o, memref<24xi1>) -> ()
  return
}

func.func @f16(%q: !q, %k: !k, %v: !v, %o: !o, %attn_mask: memref<24xi32>) {
  // expected-error @+1 {{expects attn_mask to hold floats, found i32}}
  lmhlo_gpu.attention(%q, %k, %v, %o, attn_mask = %attn_mask) : (!q, !k, !v, !o, memref<24xi32>) -> ()
  return
}

func.func @f17(%q: !q, %k: !k, %v: !v, %o: !o, %attn_mask: memref<f32>) {
  // expected-error @+1 {{expects attn_mask to have 1 to 4 dimensions}}
  lmhlo_gpu.attention(%q, %k, %v, %o, attn_mask = %attn_mask) : (!q, !k, !v, !o, memref<f32>) -> ()
  return
}

func.func @f18(%q: !q, %k: !k, %v: !v, %o: !o, %attn_mask: memref<2x8x24xf32>) {
  // expected-error @+1 {{expects dimension 0 of attn_mask to equal dimension 1 of q, found 2 and 4}}
  lmhlo_gpu.attention(%q, %k, %v, %o, attn_mask = %attn_mask) : (!q, !k, !v, !o, memref<2x8x24xf32>) -> ()
  return
}

func.func @f19(%q: !q, %k: !k, %v: !v, %o: !o, %attn_mask: memref<8x8xf32>) {
  // expected-error @+1 {{expects dimension 1 of attn_mask to be the number of keys, found 8 and 24}}
  lmhlo_gpu.attention(%q, %k, %v, %o, attn_mask = %attn_mask) : (!q, !k, !v, !o, memref<8x8xf32>) -> ()
  return
}

func.func @f20(%q: !q, %k: !k, %v: !v, %o: !o, %scale: memref<f32>) {
  // expected-error @+1 {{is given its scale twice}}
  lmhlo_gpu.attention(%q, %k, %v, %o, scale = %scale) {attn_scale_value = 1.0} : (!q, !k, !v, !o, memref<f32>) -> ()
  return
}

func.func @f21(%q: !q, %k: !k, %v: !v, %o: !o, %scale: memref<2xf32>) {
  // expected-error @+1 {{expects scale to be a scalar, of one element}}
  lmhlo_gpu.attention(%q, %k, %v, %o, scale = %scale) : (!q, !k, !v, !o, memref<2xf32>) -> ()
  return
}

func.func @f22(%q: !q, %k: !k, %v: !v, %o: !o, %scale: memref<f16>) {
  // expected-error @+1 {{expects scale to hold f32, found f16}}
  lmhlo_gpu.attention(%q, %k, %v, %o, scale = %scale) : (!q, !k, !v, !o, memref<f16>) -> ()
  return
}

func.func @f23(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{requires seq_len_q and seq_len_kv for 'padding_mask'}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {padding_mask = true} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f24(%q: !q, %k: !k, %v: !v, %o: !o, %page_table_k: !lengths) {
  // expected-error @+1 {{requires seq_len_q and seq_len_kv for paging}}
  lmhlo_gpu.attention(%q, %k, %v, %o, page_table_k = %page_table_k) : (!q, !k, !v, !o, !lengths) -> ()
  return
}

func.func @f25(%q: !q, %k: !k, %v: !v, %o: !o, %seq_len_kv: !lengths) {
  // expected-error @+1 {{takes seq_len_q and seq_len_kv together, found only seq_len_kv}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_kv = %seq_len_kv) : (!q, !k, !v, !o, !lengths) -> ()
  return
}

func.func @f26(%q: !q, %k: !k, %v: !v, %o: !o, %seq_len_q: memref<2x1x1x1xi64>, %seq_len_kv: !lengths) {
  // expected-error @+1 {{expects seq_len_q to hold i32, found i64}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv) : (!q, !k, !v, !o, memref<2x1x1x1xi64>, !lengths) -> ()
  return
}

func.func @f27(%q: !q, %k: !k, %v: !v, %o: !o, %seq_len_q: memref<2x4x1x1xi32>, %seq_len_kv: !lengths) {
  // expected-error @+1 {{expects dimension 1 of seq_len_q to be 1, found 4 and 1}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv) : (!q, !k, !v, !o, memref<2x4x1x1xi32>, !lengths) -> ()
  return
}

func.func @f28(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{takes 'max_seq_len_kv' only with paging}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {max_seq_len_kv = 24} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f29(%q: !q, %k: memref<9x2x8x16xf16>, %v: memref<9x2x4x32xf16>, %o: !o, %seq_len_q: !lengths, %seq_len_kv: !lengths, %page_table_k: memref<2x1x3x1xi32>, %page_table_v: memref<2x1x6x1xi32>) {
  // expected-error @+1 {{expects 'max_seq_len_kv' not to be negative}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv, page_table_k = %page_table_k, page_table_v = %page_table_v) {max_seq_len_kv = -1} : (!q, memref<9x2x8x16xf16>, memref<9x2x4x32xf16>, !o, !lengths, !lengths, memref<2x1x3x1xi32>, memref<2x1x6x1xi32>) -> ()
  return
}

func.func @f30(%q: !q, %k: memref<9x2x8x16xf16>, %v: memref<9x2x4x32xf16>, %o: !o, %seq_len_q: !lengths, %seq_len_kv: !lengths, %page_table_k: memref<2x1x3x1xi32>, %page_table_v: memref<2x1x6x1xi32>) {
  // expected-error @+1 {{expects dimension 2 of page_table_k to be the pages that 'max_seq_len_kv' needs, found 3 and 2}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv, page_table_k = %page_table_k, page_table_v = %page_table_v) {max_seq_len_kv = 16} : (!q, memref<9x2x8x16xf16>, memref<9x2x4x32xf16>, !o, !lengths, !lengths, memref<2x1x3x1xi32>, memref<2x1x6x1xi32>) -> ()
  return
}

func.func @f31(%q: !q, %k: memref<9x2x8x16xf16>, %v: !v, %o: !o, %seq_len_q: !lengths, %seq_len_kv: !lengths, %page_table_k: memref<2x1x3x1xi32>) {
  // expected-error @+1 {{expects dimension 2 of v to be 'max_seq_len_kv', found 24 and 23}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv, page_table_k = %page_table_k) {max_seq_len_kv = 23} : (!q, memref<9x2x8x16xf16>, !v, !o, !lengths, !lengths, memref<2x1x3x1xi32>) -> ()
  return
}

func.func @f32(%q: !q, %k: memref<9x2x8x16xf16>, %v: memref<9x2x4x32xf16>, %o: !o, %seq_len_q: !lengths, %seq_len_kv: !lengths, %page_table_k: memref<2x1x3x1xi32>, %page_table_v: memref<2x1x6x1xi32>, %attn_mask: memref<24xf32>) {
  // expected-error @+1 {{expects dimension 0 of attn_mask to be 'max_seq_len_kv', found 24 and 23}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv, page_table_k = %page_table_k, page_table_v = %page_table_v, attn_mask = %attn_mask) {max_seq_len_kv = 23} : (!q, memref<9x2x8x16xf16>, memref<9x2x4x32xf16>, !o, !lengths, !lengths, memref<2x1x3x1xi32>, memref<2x1x6x1xi32>, memref<24xf32>) -> ()
  return
}

func.func @f33(%q: !q, %k: memref<9x2x8x16xf16>, %v: memref<9x2x4x32xf16>, %o: !o, %seq_len_q: !lengths, %seq_len_kv: !lengths, %page_table_k: memref<2x1x3x1xi32>, %page_table_v: memref<2x1x6x1xi32>, %seed: memref<i64>, %offset: memref<i64>, %rng_dump: memref<2x4x8x24xf32>) {
  // expected-error @+1 {{expects dimension 3 of rng_dump to be 'max_seq_len_kv', found 24 and 23}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv, page_table_k = %page_table_k, page_table_v = %page_table_v, seed = %seed, offset = %offset, rng_dump = %rng_dump) {max_seq_len_kv = 23, dropout_probability = 0.5} : (!q, memref<9x2x8x16xf16>, memref<9x2x4x32xf16>, !o, !lengths, !lengths, memref<2x1x3x1xi32>, memref<2x1x6x1xi32>, memref<i64>, memref<i64>, memref<2x4x8x24xf32>) -> ()
  return
}

func.func @f34(%q: !q, %k: memref<9x2x8x16xf16>, %v: memref<9x2x4x32xf16>, %o: !o, %seq_len_q: !lengths, %seq_len_kv: !lengths, %page_table_k: memref<2x1x3x1xi32>, %page_table_v: memref<2x1x6x1xi32>, %seed: memref<i64>, %offset: memref<i64>, %rng_dump: memref<2x4x8x?xf32>) {
  // expected-error @+1 {{requires 'max_seq_len_kv', since only the symbolic width of rng_dump}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv, page_table_k = %page_table_k, page_table_v = %page_table_v, seed = %seed, offset = %offset, rng_dump = %rng_dump) {dropout_probability = 0.5} : (!q, memref<9x2x8x16xf16>, memref<9x2x4x32xf16>, !o, !lengths, !lengths, memref<2x1x3x1xi32>, memref<2x1x6x1xi32>, memref<i64>, memref<i64>, memref<2x4x8x?xf32>) -> ()
  return
}

func.func @f35(%q: !q, %k: memref<9x2x8x16xf16>, %v: !v, %o: !o, %seq_len_q: !lengths, %seq_len_kv: !lengths, %page_table_k: memref<2x1x2x1xi32>) {
  // expected-error @+1 {{expects dimension 2 of page_table_k to be at least the pages that the keys need, found 2 and 3}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %seq_len_q, seq_len_kv = %seq_len_kv, page_table_k = %page_table_k) : (!q, memref<9x2x8x16xf16>, !v, !o, !lengths, !lengths, memref<2x1x2x1xi32>) -> ()
  return
}

func.func @f36(%q: !q, %k: !k, %v: !v, %o: !o, %dropout_mask: memref<1x1x8x24xf16>, %dropout_scale: memref<f32>, %seed: memref<i64>, %offset: memref<i64>) {
  // expected-error @+1 {{takes one kind of dropout, not both}}
  lmhlo_gpu.attention(%q, %k, %v, %o, dropout_mask = %dropout_mask, dropout_scale = %dropout_scale, seed = %seed, offset = %offset) {dropout_probability = 0.5} : (!q, !k, !v, !o, memref<1x1x8x24xf16>, memref<f32>, memref<i64>, memref<i64>) -> ()
  return
}

func.func @f37(%q: !q, %k: !k, %v: !v, %o: !o, %seed: memref<i64>, %offset: memref<i64>) {
  // expected-error @+1 {{expects 'dropout_probability' to be at least 0 and below 1, found 1}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seed = %seed, offset = %offset) {dropout_probability = 1.0} : (!q, !k, !v, !o, memref<i64>, memref<i64>) -> ()
  return
}

func.func @f38(%q: !q, %k: !k, %v: !v, %o: !o, %seed: memref<i64>, %offset: memref<i64>) {
  // expected-error @+1 {{expects 'dropout_probability' to be at least 0 and below 1, found -0.5}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seed = %seed, offset = %offset) {dropout_probability = -0.5} : (!q, !k, !v, !o, memref<i64>, memref<i64>) -> ()
  return
}

func.func @f39(%q: !q, %k: !k, %v: !v, %o: !o, %seed: memref<i64>, %offset: memref<i64>) {
  // expected-error @+1 {{expects 'dropout_probability' to be at least 0 and below 1, found nan}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seed = %seed, offset = %offset) {dropout_probability = 0x7FC00000 : f32} : (!q, !k, !v, !o, memref<i64>, memref<i64>) -> ()
  return
}

func.func @f40(%q: !q, %k: !k, %v: !v, %o: !o, %seed: memref<i64>) {
  // expected-error @+1 {{requires seed and offset for a 'dropout_probability' above 0}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seed = %seed) {dropout_probability = 0.5} : (!q, !k, !v, !o, memref<i64>) -> ()
  return
}

func.func @f41(%q: !q, %k: !k, %v: !v, %o: !o, %seed: memref<i16>, %offset: memref<i64>) {
  // expected-error @+1 {{expects seed to hold i64 or i32, found i16}}
  lmhlo_gpu.attention(%q, %k, %v, %o, seed = %seed, offset = %offset) {dropout_probability = 0.5} : (!q, !k, !v, !o, memref<i16>, memref<i64>) -> ()
  return
}

func.func @f42(%q: !q, %k: !k, %v: !v, %o: !o, %dropout_mask: memref<1x1x8x24xf16>, %dropout_scale: memref<f32>, %rng_dump: memref<2x4x8x24xf32>) {
  // expected-error @+1 {{writes rng_dump only for Philox dropout}}
  lmhlo_gpu.attention(%q, %k, %v, %o, dropout_mask = %dropout_mask, dropout_scale = %dropout_scale, rng_dump = %rng_dump) : (!q, !k, !v, !o, memref<1x1x8x24xf16>, memref<f32>, memref<2x4x8x24xf32>) -> ()
  return
}

func.func @f43(%q: !q, %k: !k, %v: !v, %o: !o, %dropout_mask: memref<1x1x8x24xf16>) {
  // expected-error @+1 {{takes dropout_mask and dropout_scale together, found only dropout_mask}}
  lmhlo_gpu.attention(%q, %k, %v, %o, dropout_mask = %dropout_mask) : (!q, !k, !v, !o, memref<1x1x8x24xf16>) -> ()
  return
}

func.func @f44(%q: !q, %k: !k, %v: !v, %o: !o, %dropout_mask: memref<1x1x1x24xf16>, %dropout_scale: memref<f32>) {
  // expected-error @+1 {{expects dimension 2 of dropout_mask to equal dimension 2 of q, found 1 and 8}}
  lmhlo_gpu.attention(%q, %k, %v, %o, dropout_mask = %dropout_mask, dropout_scale = %dropout_scale) : (!q, !k, !v, !o, memref<1x1x1x24xf16>, memref<f32>) -> ()
  return
}

func.func @f45(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{requires stats for 'generate_stats'}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {generate_stats = true} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f46(%q: !q, %k: !k, %v: !v, %o: !o, %stats: memref<2x4x8x2xf32>) {
  // expected-error @+1 {{expects dimension 3 of stats to be 1, found 2 and 1}}
  lmhlo_gpu.attention(%q, %k, %v, %o, stats = %stats) : (!q, !k, !v, !o, memref<2x4x8x2xf32>) -> ()
  return
}

func.func @f47(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{expects 'left_bound', which counts the diagonal, to be at least 1, or -1 for no limit, found 0}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {left_bound = 0} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f48(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{expects 'left_bound', which counts the diagonal, to be at least 1, or -1 for no limit, found -2}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {left_bound = -2} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f49(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{expects 'right_bound' to be at least 0, or -1 for no limit, found -2}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {right_bound = -2} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f50(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{takes 'causal_mask' or 'causal_mask_bottom_right', not both}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {causal_mask = true, causal_mask_bottom_right = true} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f51(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{has 'causal_mask', which contradicts a 'right_bound' of 3}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {causal_mask = true, right_bound = 3} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f52(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{has 'causal_mask', which contradicts a 'diagonal_alignment' of BOTTOM_RIGHT}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {causal_mask = true, diagonal_alignment = #lmhlo_gpu<diagonal_alignment BOTTOM_RIGHT>} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f53(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{has 'causal_mask_bottom_right', which contradicts a 'diagonal_alignment' of TOP_LEFT}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {causal_mask_bottom_right = true, diagonal_alignment = #lmhlo_gpu<diagonal_alignment TOP_LEFT>} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f54(%q: !q, %k: !k, %v: !v, %o: !o, %descale_s: memref<f32>) {
  // expected-error @+1 {{takes the fp8 factor descale_s only with an fp8 q, found f16}}
  lmhlo_gpu.attention(%q, %k, %v, %o, descale_s = %descale_s) : (!q, !k, !v, !o, memref<f32>) -> ()
  return
}

func.func @f55(%q: memref<2x4x8x16xf8E4M3FN>, %k: memref<2x2x24x16xf8E4M3FN>, %v: memref<2x2x24x32xf8E4M3FN>, %o: !o, %descale_k: memref<2x2x1x1xf32>) {
  // expected-error @+1 {{expects descale_k to be a scalar}}
  lmhlo_gpu.attention(%q, %k, %v, %o, descale_k = %descale_k) : (memref<2x4x8x16xf8E4M3FN>, memref<2x2x24x16xf8E4M3FN>, memref<2x2x24x32xf8E4M3FN>, !o, memref<2x2x1x1xf32>) -> ()
  return
}

func.func @f56(%q: memref<2x4x8x16xf8E4M3FN>, %k: memref<2x2x24x16xf8E4M3FN>, %v: memref<2x2x24x32xf8E4M3FN>, %o: !o) {
  // expected-error @+1 {{has an 'mma_core_mode' of FP8_E5M2, which contradicts a q of f8E4M3FN}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {mma_core_mode = #lmhlo_gpu<mma_core_mode FP8_E5M2>} : (memref<2x4x8x16xf8E4M3FN>, memref<2x2x24x16xf8E4M3FN>, memref<2x2x24x32xf8E4M3FN>, !o) -> ()
  return
}

func.func @f57(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{expects 'compute_type' to be f16, bf16, f32 or an fp8 type, found i32}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {compute_type = i32} : (!q, !k, !v, !o) -> ()
  return
}

func.func @f58(%q: !q, %k: !k, %v: !v, %o: !o, %block_mask: memref<2x4x1x1xi1>) {
  // expected-error @+1 {{expects block_mask to hold i8 or ui8, found i1}}
  lmhlo_gpu.attention(%q, %k, %v, %o, block_mask = %block_mask) : (!q, !k, !v, !o, memref<2x4x1x1xi1>) -> ()
  return
}

func.func @f59(%q: !q, %k: !k, %v: !v, %o: !o, %block_mask: memref<2x4x8x1xui8>) {
  // expected-error @+1 {{expects dimension 2 of block_mask to be the queries over 128, rounded up, found 8 and 1}}
  lmhlo_gpu.attention(%q, %k, %v, %o, block_mask = %block_mask) : (!q, !k, !v, !o, memref<2x4x8x1xui8>) -> ()
  return
}

func.func @f60(%q: !q, %k: !k, %v: !v, %o: !o, %block_mask: memref<2x4x1x3xui8>) {
  // expected-error @+1 {{expects dimension 3 of block_mask to be the keys over 1024, rounded up, found 3 and 1}}
  lmhlo_gpu.attention(%q, %k, %v, %o, block_mask = %block_mask) : (!q, !k, !v, !o, memref<2x4x1x3xui8>) -> ()
  return
}

func.func @f61(%q: !q, %k: !k, %v: !v, %o: !o, %sink_token: memref<1x2x1x1xf32>) {
  // expected-error @+1 {{expects dimension 1 of sink_token to equal dimension 1 of q, found 2 and 4}}
  lmhlo_gpu.attention(%q, %k, %v, %o, sink_token = %sink_token) : (!q, !k, !v, !o, memref<1x2x1x1xf32>) -> ()
  return
}

!s = tensor<f32>
!i = tensor<i32>
func.func @regions(%q: !q, %k: !k, %v: !v, %o: !o, %mask: memref<24xi1>, %wide: memref<5xi1>, %complex: memref<complex<f32>>) {
  // expected-error @+1 {{takes captures only with a region that uses them}}
  lmhlo_gpu.attention(%q, %k, %v, %o, captures = [%mask]) : (!q, !k, !v, !o, memref<24xi1>) -> ()
  // expected-error @+1 {{expects dimension 0 of captures to be the number of keys, found 5 and 24}}
  lmhlo_gpu.attention(%q, %k, %v, %o, captures = [%wide]) : (!q, !k, !v, !o, memref<5xi1>) -> () rewrite(%s: !s) {
    mhlo.return %s : !s
  }
  // expected-error @+1 {{expects captures of real numbers or booleans}}
  lmhlo_gpu.attention(%q, %k, %v, %o, captures = [%complex]) : (!q, !k, !v, !o, memref<complex<f32>>) -> () rewrite(%s: !s) {
    mhlo.return %s : !s
  }
  // expected-error @+1 {{expects its region to take a tensor<f32> score, integer scalars b, h, i and j, and a scalar of each capture's type}}
  lmhlo_gpu.attention(%q, %k, %v, %o, captures = [%mask]) : (!q, !k, !v, !o, memref<24xi1>) -> () rewrite(%s: !s, %b: !i, %h: !i, %i: !i, %j: !i, %m: !s) {
    mhlo.return %s : !s
  }
  // expected-error @+1 {{expects its region to end in an 'mhlo.return' of one tensor<f32>}}
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, !k, !v, !o) -> () rewrite(%s: !s, %b: !i, %h: !i, %i: !i, %j: !i) {
    mhlo.return %j : !i
  }
  lmhlo_gpu.attention(%q, %k, %v, %o) : (!q, !k, !v, !o) -> () rewrite(%s: !s, %b: !i, %h: !i, %i: !i, %j: !i) {
    // expected-error @+1 {{is in the region of an attention, which takes only elementwise ops and constants on rank-0 tensors}}
    %row = mhlo.constant dense<1.0> : tensor<4xf32>
    mhlo.return %s : !s
  }
  return
}

func.func @names(%q: !q, %k: !k, %v: !v, %o: !o) {
  // expected-error @+1 {{has no attribute 'scale'; did you mean 'attn_scale_value'?}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {scale = 0.5} : (!q, !k, !v, !o) -> ()
  // expected-error @+1 {{has no attribute 'is_causal'}}
  lmhlo_gpu.attention(%q, %k, %v, %o) {is_causal = true} : (!q, !k, !v, !o) -> ()
  return
}
