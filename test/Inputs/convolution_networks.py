"""Writes networks of convolutions, and checks that fusing random ones keeps their results.

convolution_networks.py FIRST:END DEVICE
"""

import random
import subprocess
import sys
import tempfile

import kernel_cases
from arrays import gpu_run
from kernel_cases import integers

NUMBERS = {
    "NCHW": "[b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]",
    "NHWC": "[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]",
}


class Network(kernel_cases.Function):
    def __init__(self, layout="NCHW", element="f16"):
        super().__init__()
        self.layout, self.element = layout, element

    @property
    def feature(self):
        return self.layout.index("C")

    def arrange(self, batch, features, height, width):
        return [dict(N=batch, C=features, H=height, W=width)[letter] for letter in self.layout]

    def sizes(self, x):
        return [x.shape[self.layout.index(letter)] for letter in "NCHW"]

    def image(self, *sizes):
        return self.load(self.element, *self.arrange(*sizes))

    def filter(self, outputs, inputs, taps):
        shape = (
            [outputs, inputs, taps, taps] if self.feature == 1 else [taps, taps, inputs, outputs]
        )
        return self.load(self.element, *shape)

    def convolve(self, x, outputs, taps=3, stride=1, pad=None, groups=1, w=None, element=None):
        batch, inputs, *image = self.sizes(x)
        pad = taps // 2 if pad is None else pad
        image = [(size + 2 * pad - taps) // stride + 1 for size in image]
        extra = (
            f"{{dimension_numbers = #mhlo.conv<{NUMBERS[self.layout]}>, "
            f"window_strides = {integers([stride] * 2)}, padding = {integers([pad] * 2)}, "
            f"feature_group_count = {groups}, batch_group_count = 1}}"
        )
        w = w or self.filter(outputs, inputs // groups, taps)
        shape = self.arrange(batch, outputs, *image)
        return self.op("convolution", x, w, shape=shape, element=element, extra=extra)

    def splat(self, number, like):
        return self.broadcast(self.scalar(number, like.element), [], like.shape)

    def map(self, name, x, other):
        return self.op(name, x, self.splat(other, x) if isinstance(other, float) else other)

    def per_feature(self, x):
        return self.broadcast(self.load(x.element, x.shape[self.feature]), [self.feature], x.shape)

    def biased(self, x):
        return self.map("add", x, self.per_feature(x))

    def relu(self, x):
        return self.map("maximum", x, 0.0)

    def below_zero(self, x, negative, direction="LT"):
        branches = [negative, x] if direction == "LT" else [x, negative]
        return self.op("select", self.compare(direction, x, self.splat(0.0, x)), *branches)

    def padded(self, x, *padding, fill=0.0):
        none = (0, 0, 0)
        return self.pad(
            x, self.scalar(fill, x.element), *self.arrange(none, none, padding, padding)
        )

    def batch_norm(self, x):
        scale, offset, mean, root = (self.load("f32", x.shape[self.feature]) for _ in range(4))
        vectors = [scale, offset, mean, self.op("abs", root)]
        extra = f"{{epsilon = 1.0 : f32, feature_index = {self.feature}}}"
        return self.op(
            "batch_norm_inference", x, *vectors, shape=x.shape, element=x.element, extra=extra
        )


def gpu_opt(network, *flags):
    """Gives the IR, after any remarks."""
    command = ["gpu-opt", *flags]
    done = subprocess.run(command, input=str(network), text=True, capture_output=True, check=False)
    assert not done.returncode, f"{done.stderr}\n{network}"
    return done.stderr + done.stdout


def check_results(network, device="ref"):
    """Kernels are compared with the interpreter. So is the interpreter itself, after the passes."""
    if device != "ref":
        gpu_run(str(network), "--verify", f"--device={device}")
        return
    with tempfile.TemporaryDirectory() as folder:
        gpu_run(str(network), "--device=ref", f"--output={folder}")
        planned = gpu_opt(network, "--fuse", "--to-buffers", "--plan-memory")
        loose = ["--rtol=0.02", "--atol=0.02"] if network.element == "f16" else []
        gpu_run(planned, "--device=ref", f"--expect={folder}", *loose)


def random_tail(f, pick, x, earlier):
    twins = [value for value in earlier if value.shape == x.shape]
    steps = [
        lambda: f.biased(x),
        lambda: f.biased(x),
        lambda: f.relu(x),
        lambda: f.op("tanh", x),
        lambda: f.batch_norm(x),
        lambda: f.below_zero(x, f.map("multiply", x, 0.25), pick.choice(["LT", "GE", "GT"])),
        lambda: f.map("add", x, pick.choice(twins or [x])),
        lambda: f.map("add", f.map("multiply", f.load(x.element, *x.shape), 0.5), x),
        lambda: f.reverse(x, pick.randrange(4)),
        lambda: f.concatenate(f.feature, x, pick.choice(twins or [x])),
        lambda: f.op("reshape", f.transpose(x, 0, 1, 3, 2), shape=x.shape),
        lambda: f.map(
            "subtract", x, f.broadcast(f.reduce("maximum", x, -9.0, 2, 3), [0, 1], x.shape)
        ),
    ]
    return pick.choice(steps)()


def random_layer(f, pick, x):
    if pick.random() < 0.15:
        x = f.transpose(x, *([0, 2, 3, 1] if f.feature == 1 else [0, 3, 1, 2]))
        f.layout = "NHWC" if f.feature == 1 else "NCHW"
    if pick.random() < 0.3 and min(f.sizes(x)[2:]) > 2:
        padding = pick.randint(-1, 2), pick.randint(-1, 2), pick.choice([0, 0, 1])
        x = f.padded(x, *padding, fill=pick.choice([0.0, 0.0, 0.0, 1.0]))
    _, inputs, height, width = f.sizes(x)
    groups = pick.choice([1, 1, 1, inputs])
    outputs = inputs if groups > 1 else pick.choice([inputs, inputs, 3, 8, 16])
    taps, pad = pick.choice([(1, 0), (1, 0), (3, 1), (3, 1), (min(height, width, 7), 0)])
    w = f.filter(outputs, inputs // groups, taps)
    if pick.random() < 0.2:
        w = f.reverse(w, *pick.sample(range(4), 2))
    y = f.convolve(x, outputs, taps, pick.choice([1, 1, 1, 2]), pad, groups, w)
    return f.map("multiply", y, float(f"{(inputs // groups * taps**2) ** -0.5:.3f}"))


def random_network(seed):
    pick = random.Random(seed)
    f = Network(pick.choice(["NCHW", "NCHW", "NHWC"]), pick.choice(["f32", "f32", "f16"]))
    size = pick.choice([5, 7, 16])
    values = [f.image(pick.randint(1, 3), pick.choice([3, 8, 16]), size, pick.choice([size, 8]))]
    stored = []
    for _ in range(pick.randint(1, 5)):
        layout = f.layout
        x = random_layer(f, pick, pick.choice(values[-2:]))
        values = values if f.layout == layout else []
        for _ in range(pick.randint(0, 3)):
            x = random_tail(f, pick, x, values)
        stored += [x] * (pick.random() < 0.25)
        values.append(x)
    f.store(*stored, values[-1])
    return f


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1].split(":"))):
        try:
            check_results(random_network(seed), sys.argv[2])
        except AssertionError as error:
            sys.exit(f"seed {seed}: {error}")
