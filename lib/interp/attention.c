/* lmhlo_gpu.attention, by the formula of docs/attention.md. A block of queries at a time gets all
 * its scores, then its maxima, and then its sums, so memory is linear in the lengths. */
#include "attention.h"
#include "routine.h"
#include "runtime/parallel.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>

enum { BLOCK_ROWS = 64, PANEL_KEYS = 512, PHILOX_WORDS = 4 };

typedef struct Score {
  float value; /* -inf for a key that is not live. */
  Exposure exposure;
} Score;

/* One worker's memory, and the block that it is on. */
typedef struct Worker {
  double *queries, *panel, *tile, *sums;
  double *squares; /* The mean square of each row of the panel. */
  Score *scores;
  Register *registers;
  double amax_s, amax_o;
  int64_t batch, head, first_row, rows, live_rows;
  int64_t first_key, end_key, diagonal;
  double slope;
} Worker;

typedef struct Problem {
  Ports ports;
  Attention a;
  Array at[ATTENTION_TENSORS], *captures; /* With four dimensions. Those of size 1 broadcast. */
  int64_t heads, queries, keys;
  double scale, weight, gain, scale_s, descale_s, scale_o;
  const FloatFormat *fp8; /* Q's format, if it is one. */
  uint64_t seed, offset;
  int32_t threshold;
  Routine rewrite;
  ErrorModel model;
  Row *rows;
  Worker *workers;
} Problem;

/* Reading the tensors */

static Array with_four_dimensions(const Array *array) {
  Array wide = {array->element, array->data, ATTENTION_RANK, {1, 1, 1, 1}};
  for (int to = ATTENTION_RANK - 1, from = array->rank - 1; to >= 0 && from >= 0; to--, from--) {
    wide.sizes[to] = array->sizes[from];
    wide.steps[to] = array->sizes[from] == 1 ? 0 : array->steps[from];
  }
  return wide;
}

static char *address(const Array *array, int64_t b, int64_t h, int64_t i, int64_t j) {
  const int64_t *steps = array->steps;
  return array->data + b * steps[BATCH] + h * steps[HEAD] + i * steps[ROW] + j * steps[WIDTH];
}

static bool has(const Problem *p, AttentionTensor tensor) { return p->a.tensors[tensor]; }

static Scalar element(const Problem *p, AttentionTensor tensor, int64_t b, int64_t h, int64_t i,
                      int64_t j) {
  return scalar_load(p->at[tensor].element, address(&p->at[tensor], b, h, i, j));
}

static double factor(const Problem *p, AttentionTensor tensor) {
  return has(p, tensor) ? element(p, tensor, 0, 0, 0, 0).real : 1;
}

static int64_t capacity(const Problem *p, AttentionTensor side) {
  return saturating_multiply(p->at[attention_page_table(side)].sizes[ROW], p->at[side].sizes[ROW]);
}

static int64_t count_keys(const Problem *p) {
  if (p->a.stated_keys != DYNAMIC)
    return p->a.stated_keys;
  for (int tensor = 0; p->a.keys.value && tensor < ATTENTION_TENSORS; tensor++)
    if (p->a.tensors[tensor] == p->a.keys.value)
      return p->ports.at[p->a.ports[tensor]].sizes[p->a.keys.dimension];
  return MIN(capacity(p, KEY), capacity(p, VALUE));
}

static int64_t length(const Problem *p, AttentionTensor tensor, int64_t batch) {
  return has(p, tensor)        ? element(p, tensor, batch, 0, 0, 0).integer
         : tensor == SEQ_LEN_Q ? p->queries
                               : p->keys;
}

static bool check_lengths_and_pages(const Problem *p, int64_t batch) {
  Ports ports = p->ports;
  for (AttentionTensor tensor = SEQ_LEN_Q; tensor <= SEQ_LEN_KV; tensor++) {
    int64_t found = length(p, tensor, batch), limit = tensor == SEQ_LEN_Q ? p->queries : p->keys;
    if (found < 0 || found > limit)
      return diag_error(ports.m->diag, op_loc(ports.op),
                        "a length is out of range: %s is %" PRId64 " in batch %" PRId64
                        ", and must be from 0 to %" PRId64,
                        attention_tensor_name(tensor), found, batch, limit);
  }
  for (AttentionTensor side = KEY; side <= VALUE; side++) {
    AttentionTensor table = attention_page_table(side);
    const int64_t *pool = p->at[side].sizes;
    for (int64_t i = 0; has(p, table) && i * pool[ROW] < length(p, SEQ_LEN_KV, batch); i++) {
      int64_t page = element(p, table, batch, 0, i, 0).integer;
      if (page < 0 || page >= pool[BATCH])
        return diag_error(ports.m->diag, op_loc(ports.op),
                          "a page number is out of range: entry %" PRId64 " of %s is %" PRId64
                          " in batch %" PRId64 ", and there are %" PRId64 " pages",
                          i, attention_tensor_name(table), page, batch, pool[BATCH]);
    }
  }
  return true;
}

static void widen(const Array *array, const char *row, double *to) {
  floats_load(array->element->format, row, array->steps[WIDTH], array->sizes[WIDTH], to);
}

static void widen_key(const Problem *p, const Worker *w, AttentionTensor side, int64_t key,
                      double *to) {
  const Array *array = &p->at[side];
  int64_t head = w->head / (p->heads / array->sizes[HEAD]), page = w->batch;
  if (has(p, attention_page_table(side))) {
    page = element(p, attention_page_table(side), w->batch, 0, key / array->sizes[ROW], 0).integer;
    key %= array->sizes[ROW];
  }
  widen(array, address(array, page, head, key, 0), to);
}

static double mean_square(const double *row, int64_t width) {
  return cblas_ddot((int)width, row, 1, row, 1) / (double)width;
}

static void load_panel(const Problem *p, Worker *w, AttentionTensor side, int64_t first,
                       int64_t count) {
  int64_t width = p->at[side].sizes[WIDTH];
  for (int64_t j = 0; j < count; j++) {
    widen_key(p, w, side, first + j, w->panel + j * width);
    w->squares[j] = mean_square(w->panel + j * width, width);
  }
}

/* Scores */

static double alibi_slope(int64_t heads, int64_t head) {
  int64_t n = INT64_C(1) << (63 - __builtin_clzll((uint64_t)heads));
  return exp2((head < n ? -8 * (double)(head + 1) : -4 * (double)(2 * (head - n) + 1)) / (double)n);
}

static bool is_live(const Problem *p, const Worker *w, int64_t i, int64_t j) {
  const Attention *a = &p->a;
  if ((a->left_bound != UNBOUNDED && j <= i + w->diagonal - a->left_bound) ||
      (a->right_bound != UNBOUNDED && j > i + w->diagonal + a->right_bound))
    return false;
  int64_t tile = j / MASK_BLOCK;
  return !has(p, BLOCK_MASK) ||
         (unsigned char)*address(&p->at[BLOCK_MASK], w->batch, w->head, i / MASK_BLOCK, tile / 8) >>
                 tile % 8 &
             1;
}

static float run_rewrite(const Problem *p, const Worker *w, float score) {
  memcpy(&w->registers[SCORE_ARGUMENT], &score, sizeof score);
  routine_run(&p->rewrite, w->registers);
  memcpy(&score, &w->registers[*p->rewrite.yielded], sizeof score);
  return score;
}

/* A second run, on a score close by, shows how much the region magnifies errors. */
static Score rewrite(const Problem *p, const Worker *w, int64_t i, int64_t j, Score score) {
  int64_t position[] = {w->batch, w->head, i, j};
  for (int k = 0; k < ATTENTION_RANK; k++)
    scalar_store(p->a.rewrite->arguments.at[FIRST_POSITION_ARGUMENT + k]->type->element,
                 &w->registers[FIRST_POSITION_ARGUMENT + k], (Scalar){position[k]});
  for (int k = 0; k < p->a.captures.count; k++)
    memcpy(&w->registers[FIRST_CAPTURE_ARGUMENT + k],
           address(&p->captures[k], w->batch, w->head, i, j),
           (size_t)element_bytes(p->captures[k].element));
  float value = run_rewrite(p, w, score.value), step = MAX(fabsf(score.value), 1) / 16;
  float slope = fminf(fabsf(run_rewrite(p, w, score.value + step) - value) / step, MAX_GROWTH);
  return (Score){value,
                 {slope * score.exposure.product,
                  slope > 0 ? MAX(slope * score.exposure.size, fabsf(value)) : 0}};
}

static Score score_of(const Problem *p, const Worker *w, int64_t i, int64_t j, double dot,
                      double typical) {
  if (!is_live(p, w, i, j))
    return (Score){-INFINITY};
  double bias = has(p, ATTN_MASK) ? element(p, ATTN_MASK, w->batch, w->head, i, j).real : 0;
  double product = dot * p->scale, distance = w->slope * (double)(j - i);
  Score score = {(float)(product + bias + distance),
                 {(float)MAX(typical, fabs(product)), (float)(fabs(bias) + fabs(distance))}};
  if (p->a.rewrite)
    score = rewrite(p, w, i, j, score);
  /* So large a score is a fill value that has swallowed its product. */
  return fabsf(score.value) < 0x1p27 ? score : (Score){score.value};
}

static void find_scores(const Problem *p, Worker *w, Row *rows, int64_t first, int64_t count) {
  int width = (int)p->at[QUERY].sizes[WIDTH];
  load_panel(p, w, KEY, first, count);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)w->live_rows, (int)count, width, 1,
              w->queries, width, w->panel, width, 0, w->tile, (int)count);
  for (int64_t r = 0; r < w->live_rows; r++) {
    double squared = p->scale * p->scale * width * mean_square(w->queries + r * width, width);
    for (int64_t j = 0; j < count; j++) {
      Score score = score_of(p, w, w->first_row + r, first + j, w->tile[r * count + j],
                             sqrt(squared * w->squares[j]));
      w->scores[r * p->keys + first + j] = score;
      if (score.value > rows[r].max || isnan(score.value))
        rows[r].max = score.value;
    }
  }
}

/* Dropout */

static uint32_t philox(uint64_t counter, uint64_t seed, int64_t word) {
  uint32_t x[PHILOX_WORDS] = {(uint32_t)counter, (uint32_t)(counter >> 32)};
  uint32_t key[] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
  for (int round = 0; round < 10; round++, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
    uint64_t a = UINT64_C(0xD2511F53) * x[0], g = UINT64_C(0xCD9E8D57) * x[2];
    x[0] = (uint32_t)(g >> 32) ^ x[1] ^ key[0];
    x[1] = (uint32_t)g;
    x[2] = (uint32_t)(a >> 32) ^ x[3] ^ key[1];
    x[3] = (uint32_t)a;
  }
  return x[word];
}

static bool is_kept(const Problem *p, const Worker *w, int64_t i, int64_t j) {
  uint64_t row = (uint64_t)((w->batch * p->heads + w->head) * p->queries + i);
  uint64_t counter =
      p->offset + row * (uint64_t)ceil_divide(p->keys, PHILOX_WORDS) + (uint64_t)(j / PHILOX_WORDS);
  return p->a.dropout_probability == 0 ||
         (int32_t)philox(counter, p->seed, j % PHILOX_WORDS) > p->threshold;
}

static double weight_of(const Problem *p, const Worker *w, int64_t i, int64_t j) {
  return p->weight * (has(p, DROPOUT_MASK) ? element(p, DROPOUT_MASK, w->batch, w->head, i, j).real
                                           : is_kept(p, w, i, j));
}

/* Sums */

static double round_saturating(const FloatFormat *format, double value) {
  double largest = float_largest(format);
  return float_decode(
      format, float_encode(format, fabs(value) > largest ? copysign(largest, value) : value));
}

/* NaN stays. */
static double larger_magnitude(double so_far, double value) {
  return fabs(value) > so_far || isnan(value) ? fabs(value) : so_far;
}

/* Gives t(j), and adds the key to the row's sums. */
static double term_of(const Problem *p, const Worker *w, Row *row, int64_t i, int64_t j,
                      Score score, double value_squared) {
  double e = exp(score.value - row->max), weighted = e * weight_of(p, w, i, j);
  double unit = p->descale_s, t[] = {weighted * p->scale_s * unit, weighted};
  if (p->fp8)
    t[1] = round_saturating(p->fp8, weighted * p->scale_s) * unit;
  row->sum += e;
  row->peak = larger_magnitude(row->peak, weighted);
  attention_add_errors(row, &p->model, score.exposure, e, t, fabs(unit), value_squared);
  return t[1];
}

/* A row of V that is not finite goes only to the queries that see it, since 0 times it is NaN. */
static void add_stray_value(const Problem *p, Worker *w, int64_t first, int64_t count, int64_t j) {
  int64_t width = p->at[VALUE].sizes[WIDTH];
  double *value = w->panel + j * width;
  for (int64_t r = 0; r < w->live_rows; r++)
    if (w->scores[r * p->keys + first + j].value != -INFINITY)
      for (int64_t d = 0; d < width; d++)
        w->sums[r * width + d] += w->tile[r * count + j] * value[d];
  memset(value, 0, (size_t)width * sizeof *value);
}

static void add_values(const Problem *p, Worker *w, Row *rows, int64_t first, int64_t count) {
  int width = (int)p->at[VALUE].sizes[WIDTH];
  load_panel(p, w, VALUE, first, count);
  for (int64_t r = 0; r < w->live_rows; r++)
    for (int64_t j = 0; j < count; j++) {
      Score score = w->scores[r * p->keys + first + j];
      w->tile[r * count + j] = score.value == -INFINITY ? 0
                                                        : term_of(p, w, &rows[r], w->first_row + r,
                                                                  first + j, score, w->squares[j]);
    }
  for (int64_t j = 0; j < count; j++)
    if (!isfinite(w->squares[j]))
      add_stray_value(p, w, first, count, j);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)w->live_rows, width, (int)count, 1,
              w->tile, (int)count, w->panel, width, 1, w->sums, width);
}

static void store(const Problem *p, const Worker *w, AttentionTensor tensor, int64_t i, int64_t j,
                  double value) {
  if (has(p, tensor))
    scalar_store(p->at[tensor].element, address(&p->at[tensor], w->batch, w->head, i, j),
                 (Scalar){.real = value});
}

static void finish_row(const Problem *p, Worker *w, Row *row, int64_t r) {
  int64_t i = w->first_row + r, width = p->at[VALUE].sizes[WIDTH];
  const FloatFormat *format = p->at[OUTPUT].element->format;
  bool empty = row->max == -INFINITY;
  double nothing = p->a.empty_rows_are_nan && p->keys ? NAN : 0;
  for (int64_t d = 0; d < width; d++) {
    double y = empty ? 0 : p->gain * w->sums[r * width + d] / row->sum, o = y * p->scale_o;
    w->amax_o = larger_magnitude(w->amax_o, y);
    store(p, w, OUTPUT, i, d, empty ? nothing : format == p->fp8 ? round_saturating(format, o) : o);
  }
  w->amax_s = larger_magnitude(w->amax_s, empty ? 0 : row->peak / row->sum);
  row->gain = p->gain * p->scale_o;
  store(p, w, ROW_MAX, i, 0, row->max);
  store(p, w, SUM_EXP, i, 0, empty ? nothing : row->sum);
  store(p, w, STATS, i, 0, row->max + (empty ? nothing : log(row->sum)));
  for (int64_t j = 0; has(p, RNG_DUMP) && j < p->keys; j++)
    store(p, w, RNG_DUMP, i, j, is_kept(p, w, i, j));
}

/* Blocks */

static void start_block(const Problem *p, Worker *w, int64_t block) {
  int64_t blocks = ceil_divide(p->queries, BLOCK_ROWS);
  w->batch = block / blocks / p->heads;
  w->head = block / blocks % p->heads;
  w->first_row = block % blocks * BLOCK_ROWS;
  int64_t queries = length(p, SEQ_LEN_Q, w->batch), keys = length(p, SEQ_LEN_KV, w->batch);
  w->rows = MIN(BLOCK_ROWS, p->queries - w->first_row);
  w->live_rows = MAX(MIN(w->rows, queries - w->first_row), 0);
  w->diagonal = p->a.bottom_right ? keys - queries : 0;
  w->slope = p->a.alibi ? alibi_slope(p->heads, w->head) : 0;
  int64_t corner = w->first_row + w->diagonal;
  w->first_key = p->a.left_bound == UNBOUNDED ? 0 : MAX(corner - p->a.left_bound + 1, 0);
  w->end_key = !w->live_rows ? 0
               : p->a.right_bound == UNBOUNDED
                   ? keys
                   : MIN(corner + w->live_rows + p->a.right_bound, keys);
  const Array *query = &p->at[QUERY];
  for (int64_t r = 0; r < w->live_rows; r++)
    widen(query, address(query, w->batch, w->head, w->first_row + r, 0),
          w->queries + r * query->sizes[WIDTH]);
  memset(w->sums, 0, (size_t)(w->rows * p->at[VALUE].sizes[WIDTH]) * sizeof *w->sums);
}

static void run_blocks(void *context, int worker, int64_t begin, int64_t end) {
  const Problem *p = context;
  Worker *w = &p->workers[worker];
  for (int64_t block = begin; block < end; block++) {
    start_block(p, w, block);
    Row *rows = p->rows + (w->batch * p->heads + w->head) * p->queries + w->first_row;
    double sink = has(p, SINK_TOKEN) ? element(p, SINK_TOKEN, 0, w->head, 0, 0).real : -INFINITY;
    for (int64_t r = 0; r < w->rows; r++)
      rows[r].max = r < w->live_rows ? sink : -INFINITY;
    for (int64_t first = w->first_key; first < w->end_key; first += PANEL_KEYS)
      find_scores(p, w, rows, first, MIN(PANEL_KEYS, w->end_key - first));
    for (int64_t r = 0; r < w->live_rows; r++)
      rows[r].sum = sink == -INFINITY ? 0 : exp(sink - rows[r].max);
    for (int64_t first = w->first_key; first < w->end_key; first += PANEL_KEYS)
      add_values(p, w, rows, first, MIN(PANEL_KEYS, w->end_key - first));
    for (int64_t r = 0; r < w->rows; r++)
      finish_row(p, w, &rows[r], r);
  }
}

static void read_problem(Problem *p) {
  Ports ports = p->ports;
  for (int tensor = 0; tensor < ATTENTION_TENSORS; tensor++)
    if (has(p, tensor))
      p->at[tensor] = with_four_dimensions(&ports.at[p->a.ports[tensor]]);
  p->captures = NEW(ports.scratch, Array, p->a.captures.count);
  for (int i = 0; i < p->a.captures.count; i++)
    p->captures[i] = with_four_dimensions(&ports.at[p->a.captures.first + i]);
  p->heads = p->at[QUERY].sizes[HEAD];
  p->queries = p->at[QUERY].sizes[ROW];
  p->keys = count_keys(p);
  p->scale = p->a.scale * factor(p, SCALE) * factor(p, DESCALE_Q) * factor(p, DESCALE_K);
  p->weight = factor(p, DROPOUT_SCALE) / (1 - p->a.dropout_probability);
  p->gain = factor(p, DESCALE_V);
  p->scale_s = factor(p, SCALE_S);
  p->descale_s = factor(p, DESCALE_S);
  p->scale_o = factor(p, SCALE_O);
  p->fp8 = p->at[QUERY].element->format->bits == 8 ? p->at[QUERY].element->format : NULL;
  p->seed = has(p, SEED) ? (uint64_t)element(p, SEED, 0, 0, 0, 0).integer : 0;
  p->offset = has(p, OFFSET) ? (uint64_t)element(p, OFFSET, 0, 0, 0, 0).integer : 0;
  p->threshold = attention_drop_threshold(&p->a);
  p->model = attention_error_model(&p->a);
  if (p->a.rewrite)
    p->rewrite = routine_create(ports.scratch, p->a.rewrite, &(Map){0});
}

static void create_workers(Problem *p, int count) {
  Arena *arena = p->ports.scratch;
  int64_t rows = MIN(p->queries, BLOCK_ROWS), keys = MIN(p->keys, PANEL_KEYS);
  int64_t width = MAX(p->at[KEY].sizes[WIDTH], p->at[VALUE].sizes[WIDTH]);
  p->workers = NEW(arena, Worker, count);
  for (int i = 0; i < count; i++)
    p->workers[i] = (Worker){NEW(arena, double, rows *width),
                             NEW(arena, double, keys *width),
                             NEW(arena, double, rows *keys),
                             NEW(arena, double, rows *width),
                             NEW(arena, double, keys),
                             NEW(arena, Score, rows * p->keys),
                             p->a.rewrite ? routine_registers(&p->rewrite, i) : NULL};
}

bool evaluate_attention(Ports ports, Noise operands, Noise *results) {
  Problem p = {ports, attention_of(ports.op)};
  read_problem(&p);
  int64_t batches = p.at[QUERY].sizes[BATCH];
  int64_t blocks = batches * p.heads * ceil_divide(p.queries, BLOCK_ROWS);
  for (int64_t batch = 0; blocks && batch < batches; batch++)
    if (!check_lengths_and_pages(&p, batch))
      return false;
  int workers = (int)MIN(core_count(), blocks), threads = openblas_get_num_threads();
  create_workers(&p, workers);
  p.rows = NEW(ports.scratch, Row, batches * p.heads * p.queries);
  /* The blocks already keep every core busy. */
  openblas_set_num_threads(1);
  if (blocks)
    parallel_for(blocks, 1, &p, run_blocks);
  openblas_set_num_threads(threads);
  Worker all = {0};
  for (int i = 0; i < workers; i++) {
    all.amax_s = larger_magnitude(all.amax_s, p.workers[i].amax_s);
    all.amax_o = larger_magnitude(all.amax_o, p.workers[i].amax_o);
  }
  store(&p, &all, AMAX_S, 0, 0, all.amax_s);
  store(&p, &all, AMAX_O, 0, 0, all.amax_o);
  attention_noise(ports, &p.a, p.rows, operands, results);
  return true;
}
