// Solves T x = b for a triangle of at most LANES rows. Each of so many lanes keeps one row of T,
// and its element of SIDES right-hand sides.
//
// A Problem has what strided.hip lists, where the source is b and the target x, and:
//   LANES, SIDES
//   batches(), n(), sides()
//   triangle(batch)                      T, but for CONJUGATES
//   LOWER, UNIT_DIAGONAL

template <class Problem> DEVICE void substitution(const Problem &p) {
  using T = typename Problem::Element;
  using Int = typename Problem::Int;
  constexpr int LANES = Problem::LANES, SIDES = Problem::SIDES;
  const int lane = thread_index() % LANES, first_lane = lane_index() - lane, n = p.n();
  const auto as_used = [](T x) { return Problem::CONJUGATES ? conjugate(x) : x; };
  for_each_job(p, [&](Int job) {
    const Int group = job * (Problem::THREADS / LANES) + thread_index() / LANES;
    const Int groups = ceil_divide(p.sides(), SIDES), first_side = group % groups * SIDES;
    const bool is_live = group / groups < p.batches() && lane < n;
    const Int batch = is_live ? group / groups : 0;
    const int sides = smaller<Int>(p.sides() - first_side, SIDES);
    const auto has_side = [&](int, int j) { return is_live && j < sides; };

    Run<T, SIDES> x = latest(p, batch, p.is_first())
                          .from(lane, first_side)
                          .template read<false, SIDES>(0, 0, has_side);
    const auto t = p.triangle(batch);
    const Run<T, LANES> row =
        t.template read<false, LANES>(lane, 0, [&](int, int j) { return is_live && j < n; });
    const T one = op_convert<T>(1.0f);
    const T inverse =
        Problem::UNIT_DIAGONAL || !is_live ? one : op_divide(one, as_used(*t.at(lane, lane)));
    const auto divided = [&](T sum) {
      return Problem::UNIT_DIAGONAL ? sum : op_multiply(sum, inverse);
    };

    UNROLL
    for (int step = 0; step < LANES - 1; step++) {
      const int j = Problem::LOWER ? step : LANES - 1 - step;
      UNROLL
      for (int side = 0; side < SIDES; side++) {
        const T known = value_of_lane(divided(x[side]), first_lane + j);
        if (Problem::LOWER ? lane > j : lane < j)
          x[side] = multiply_add(op_negate(as_used(row[j])), known, x[side]);
      }
    }
    UNROLL
    for (int side = 0; side < SIDES; side++)
      x[side] = divided(x[side]);
    p.target(batch).from(lane, first_side).template write<false>(0, 0, x, has_side);
  });
}
