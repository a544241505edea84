"""Runs a program's StableHLO on JAX's own compiler."""

import jax
import ml_dtypes
import numpy as np
from jax.extend.backend import get_backend, get_compile_options

from .numbers import NARROW, storage
from .program import text_of

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")


def typed(array, element):
    name = "bfloat16" if element == "bf16" else f"float8_{element[2:].lower()}"
    return array.view(getattr(ml_dtypes, name)) if element in NARROW else array


def run_on_xla(program):
    backend, options = get_backend(), get_compile_options(1, 1)
    # Otherwise it drops a conversion to a narrow float and back.
    options.env_option_overrides = [("xla_allow_excess_precision", False)]
    executable = backend.compile_and_load(text_of(program), backend.devices()[:1], options)
    results = executable.execute(
        [jax.device_put(typed(a, x.element)) for x, a in program.inputs.items()]
    )
    return [
        np.asarray(a).view(storage(x.element))
        for x, a in zip(program.outputs, results, strict=True)
    ]
