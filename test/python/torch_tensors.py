# REQUIRES: package, torch
# RUN: %torch %s
"""Calls on PyTorch tensors, on the cpu device or on $GPUIR_TEST_DEVICE."""

import api_programs as programs
import gpuir
import torch
from checks import DEVICE, raises, run_checks

place = "cpu" if DEVICE == "cpu" else "cuda"
x = torch.arange(32.0, device=place).reshape(4, 8)


def build(text):
    return gpuir.compile(text, device=DEVICE)


def check_results():
    y = build(programs.multiply_add())(torch.nn.Parameter(x), x, x)
    assert type(y) is torch.Tensor and y.device == x.device and y.equal(x * x + x)


def check_narrow_types():
    for name, dtype in [
        ("bf16", torch.bfloat16),
        ("f8E4M3FN", torch.float8_e4m3fn),
        ("f8E5M2", torch.float8_e5m2),
        ("i1", torch.bool),
    ]:
        narrow = (x[:2].ravel() / 3).to(dtype)
        wide, same = build(programs.widen(name))(narrow)
        assert same.dtype == dtype and same.float().equal(wide) and wide.equal(narrow.float())


def check_complex():
    f, z = build(programs.multiply_add("4x8xcomplex<f32>")), torch.complex(x, x + 1)
    assert f(z, z, z).equal(z * z + z)
    with raises(gpuir.Error, "argument 1 is a lazy view"):
        f(z, z.conj(), z)


def check_pending_negation():
    f, z = build(programs.multiply_add("f32")), torch.tensor(1 + 2j, device=place)
    with raises(gpuir.Error, "argument 1 is a lazy view"):
        f(z.real, z.conj().imag, z.real)
    assert f(z.real, z.conj().imag.resolve_neg(), z.real).item() == -1


def check_autograd_sees_updates():
    weight, cache, row = torch.nn.Parameter(x), x.clone(), x[:1].clone()
    of_cache, of_row = (weight * cache).sum(), (weight * row).sum()
    build(programs.UPDATE)(cache, row, 2)
    of_row.backward()
    with raises(RuntimeError, "modified by an inplace operation"):
        of_cache.backward()


def check_bad_arguments():
    f = build(programs.multiply_add())
    for bad, message in [
        (x[:3], "argument 2 must be 4x8xf32, found 3x8xf32"),
        (x.bfloat16(), "argument 2 must be 4x8xf32, found 4x8xbf16"),
        (x.T.contiguous().T, "argument 2 must have a stride of 1 in dimension 1, found 4"),
        (x[:1].expand(4, 8), "argument 2 must have a stride of 8 in dimension 0, found 0"),
        (x.to("meta"), "argument 2 is .* on meta"),
        (x.to_sparse(), "argument 2 is torch.sparse_coo"),
    ]:
        with raises(gpuir.Error, message):
            f(x, x, bad)
        assert f(x, x, x).equal(x * x + x)


def check_donation():
    f = build(programs.UPDATE)
    for cache in (x.clone(), torch.cat([x[0, :1], x.ravel()])[1:].view(4, 8)):
        assert f(cache, x[1:2], torch.tensor(2, dtype=torch.int32, device=place)) is cache
        assert f(cache, x[:1].cpu().numpy(), 3) is cache
        assert cache.equal(x[[0, 1, 1, 0]])
    with raises(gpuir.Error, "is written, so it must not overlap argument"):
        f(cache, cache[:1], 3)
    a, b, c = x[:3].clone()
    build(programs.SHUFFLE)(a, b, c)
    assert a.equal(x[1]) and b.equal(x[0]) and c.equal(x[2].flip(0))


def check_symbolic_sizes():
    f = build(programs.multiply_add("?x8xf32"))
    for y in (x, x[:0], x[1:3], x):
        assert f(y, y, y).equal(y * y + y)


def check_loop():
    assert build(programs.LOOP)(x[0, 3]).item() == 192


run_checks(globals())
