import subprocess
from pathlib import Path

import jax
import numpy as np

f = jax.jit(lambda w, x: jax.nn.gelu(x @ w))
inputs = {"w": np.eye(64, 32, dtype=np.float32), "x": np.ones((8, 64), np.float32)}
Path("f.mlir").write_text(f.lower(**inputs).as_text(debug_info=True))
np.savez("inputs.npz", allow_pickle=False, **inputs)
subprocess.run(["gpu-run", "f.mlir", "--input=inputs.npz", "--output=results.npz"], check=True)
np.testing.assert_allclose(np.load("results.npz")["out0"], f(**inputs), rtol=1e-5)
