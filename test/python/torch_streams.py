# REQUIRES: package, torch, (cuda || hip)
# RUN: %torch %s
"""Streams, graphs, capture and the cost of a call, on PyTorch tensors on $GPUIR_TEST_DEVICE."""

import threading

import api_programs as programs
import gpuir
import torch
from checks import microseconds, raises, run_checks

SIZE, SLEEP = 256, 200_000_000
w = torch.tensor(programs.rotation(SIZE), device="cuda").bfloat16()
chain = gpuir.compile(programs.chain(SIZE, "bf16"))


def random():
    return torch.randn(SIZE, SIZE, device="cuda").bfloat16()


def check_overhead():
    f, x = gpuir.compile(programs.multiply_add()), torch.ones(4, 8, device="cuda")
    ours = microseconds(lambda: f(x, x, x), torch.cuda.synchronize)
    theirs = microseconds(lambda: torch.addcmul(x, x, x), torch.cuda.synchronize)
    kept = []
    moving = microseconds(lambda: kept.append(f(x, x, x)), torch.cuda.synchronize)
    print(f"a call: {ours:.1f} us; at new addresses {moving:.1f}; torch.addcmul {theirs:.1f}")
    assert max(ours, moving) - theirs < 20


def check_many_arguments():
    t = "tensor<64xf32>"
    arguments = ", ".join(f"%a{i}: {t}" for i in range(200))
    f = gpuir.compile(f"""func.func @main({arguments}) -> {t} {{
      %s = stablehlo.add %a0, %a199 : {t}
      return %s : {t}
    }}""")
    arrays = [torch.full((64,), float(i), device="cuda") for i in range(200)]
    print(f"200 arguments: {microseconds(lambda: f(*arrays), torch.cuda.synchronize):.1f} us")
    assert f(*arrays).equal(arrays[199])


def check_replays_at_new_addresses():
    results = [random()]
    for _ in range(60):
        results.append(chain(results[-1], w))
    assert all(y.equal(results[0].roll(5 * i, 1)) for i, y in enumerate(results))
    with torch.profiler.profile() as profile:
        results.append(chain(results[-1], w))
        torch.cuda.synchronize()
    calls = [event.name for event in profile.events() if "Launch" in event.name]
    print("launches that the profiler saw:", calls)
    assert not any("LaunchKernel" in name for name in calls)
    print(f"5 launches: {microseconds(lambda: chain(w, w), torch.cuda.synchronize):.1f} us")


def check_follows_the_stream_without_waiting():
    x, y, stream = random(), random(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(3):
            chain(y, w)
        torch.cuda._sleep(SLEEP)
        y.copy_(x)
        z = chain(y, w)
        assert not stream.query()
        assert z.equal(x.roll(5, 1))


def check_streams_share_the_workspace():
    streams, inputs = [torch.cuda.Stream() for _ in range(4)], [random() for _ in range(200)]
    torch.cuda.synchronize()
    for stream in streams:
        with torch.cuda.stream(stream):
            torch.cuda._sleep(SLEEP)
    results = []
    for i, x in enumerate(inputs):
        with torch.cuda.stream(streams[i % 4]):
            results.append(chain(x, w))
    torch.cuda.synchronize()
    assert all(y.equal(x.roll(5, 1)) for x, y in zip(inputs, results, strict=True))


def check_capture():
    for f in (chain, gpuir.compile(programs.chain(SIZE, "bf16"))):  # The second has never run.
        x, graph = random(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = f(f(x, w), w)
        for _ in range(2):
            x.copy_(random())
            graph.replay()
            assert y.equal(x.roll(10, 1)) and f(x, w).equal(x.roll(5, 1))


def check_capture_refuses_a_loop():
    f, x = gpuir.compile(programs.LOOP), torch.tensor(3.0, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        x + 1
        with raises(gpuir.Error, "cannot be captured"):
            f(x)
    assert f(x).item() == 192


def check_new_thread():
    x, results = random(), []
    thread = threading.Thread(target=lambda: results.append(chain(x, w)))
    thread.start()
    thread.join()
    assert results[0].equal(x.roll(5, 1))


def check_host_tensors():
    x = random()
    assert chain(x.cpu(), w).equal(x.roll(5, 1))
    assert chain(x.cpu().pin_memory(), w.cpu()).equal(x.cpu().roll(5, 1))


def check_wrong_device():
    f, x = gpuir.compile(programs.multiply_add(), device="cpu"), torch.ones(4, 8)
    with raises(gpuir.Error, r"argument 1 is on \w+:0, and the function runs on the cpu device"):
        f(x, x.cuda(), x)


def check_memory_comes_back():
    x = torch.zeros(4096, 4096, dtype=torch.bfloat16, device="cuda")
    free = []
    for _ in range(4):
        gpuir.compile(programs.chain(4096, "bf16"))(x, x)
        free.append(torch.cuda.mem_get_info()[0])
    assert free[1] - free[3] < 16 << 20, free


run_checks(globals())
