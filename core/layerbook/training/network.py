"""A program as a Flax module."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

from layerbook.program import fixed, learned
from layerbook.program.program import INPUT, Program, Step
from layerbook.training import kernels

STATISTICS_MOMENTUM = 0.9


class Learning(NamedTuple):
    """What a training pass needs beyond the rows."""

    is_real: Array
    """False for the rows that pad a short batch."""
    step: Array
    seed: Array
    dropout_rates: Mapping[str, Array]


class _NoKeys:
    """Stands in for `nnx.Rngs`: the weights are given, so none is drawn."""

    def params(self) -> None:
        return None


class Network(nnx.Module):
    """Built around given weights while a function is traced, so nothing runs eagerly."""

    def __init__(self, program: Program, weights: Mapping[str, Array]) -> None:
        self.program = program
        self.modules = nnx.Dict[Any]()
        for step, shapes in program.with_input_shapes():
            if names := step.primitive.weights(*shapes):
                own = {name: weights[f"{step.name}/{name}"] for name in names}
                self.modules[step.name] = _module(step, own)

    def __call__(self, rows: Array, learning: Learning | None = None) -> Array:
        values = {INPUT: rows}
        for index, step in enumerate(self.program.steps):
            values[step.name] = self._apply(index, step, [values[x] for x in step.inputs], learning)
        return values[self.program.output]

    def statistics(self) -> dict[str, Array]:
        """The running statistics of batch normalisation, as the last call left them."""
        return {
            f"{name}/{statistic}": variable[...]
            for name, module in self.modules.items()
            if isinstance(module, nnx.BatchNorm)
            for statistic, variable in (("mean", module.mean), ("variance", module.var))
        }

    def _apply(self, index: int, step: Step, inputs: list[Array], learning: Learning | None) -> Any:
        x = inputs[0]
        match spec := step.primitive:
            case learned.Linear():
                # XLA's CPU code is fastest with one plain matrix product.
                return self.modules[step.name](x.reshape(-1, x.shape[-1])).reshape(
                    *x.shape[:-1], -1
                )
            case learned.Normalize(over="batch"):
                return _batch_normalized(self.modules[step.name], x, learning)
            case learned.Normalize():
                return self.modules[step.name](x)
            case learned.Convolution():
                module = self.modules[step.name]
                return kernels.convolve(spec, x, module.kernel[...], module.bias[...])
            case learned.Embed():
                codes = x[..., 0].astype(jnp.int32)
                return jnp.where(x >= 0, self.modules[step.name](jnp.maximum(codes, 0)), 0)
            case fixed.Activate():
                return kernels.activate(spec, x)
            case fixed.Drop():
                if learning is None:
                    return x
                key = kernels.scrambled(
                    kernels.scrambled(learning.seed + index * 0x10001) + learning.step
                )
                return kernels.drop(x, learning.dropout_rates[step.name], key)
            case fixed.Pool():
                return kernels.pool(spec, x)
            case fixed.Reduce():
                return x.max(axis=1) if spec.reduction == "max" else x.mean(axis=1)
            case fixed.Reshape():
                return x.reshape(len(x), *spec.shape)
            case fixed.Slice():
                return x[..., spec.start : spec.stop]
            case fixed.Add():
                return reduce(jnp.add, inputs)
            case fixed.Concatenate():
                return jnp.concatenate(inputs, axis=-1)
        raise NotImplementedError(f"'{spec.op}' belongs to an encoding, not to a network")


def _module(step: Step, weights: dict[str, Array]) -> nnx.Module:
    def given(name: str) -> Callable[..., Array]:
        return lambda *_: weights[name]

    common: dict[str, Any] = {"rngs": _NoKeys()}
    if "bias" in weights:
        common["bias_init"] = given("bias")
    match spec := step.primitive:
        case learned.Linear():
            return nnx.Linear(
                len(weights["kernel"]), spec.units, kernel_init=given("kernel"), **common
            )
        case learned.Convolution():
            channels = weights["kernel"].shape[1]
            return nnx.Conv(
                channels, spec.filters, spec.size, kernel_init=given("kernel"), **common
            )
        case learned.Embed():
            return nnx.Embed(spec.levels, spec.size, embedding_init=given("table"), **common)
    assert isinstance(spec, learned.Normalize)
    # The fast variance cancels to nothing on unscaled inputs with a large offset.
    common |= {"epsilon": spec.epsilon, "scale_init": given("scale"), "use_fast_variance": False}
    if spec.over == "layer":
        return nnx.LayerNorm(len(weights["scale"]), **common)
    module = nnx.BatchNorm(len(weights["scale"]), **common)
    module.mean, module.var = nnx.BatchStat(weights["mean"]), nnx.BatchStat(weights["variance"])
    return module


def _batch_normalized(module: Any, x: Array, learning: Learning | None) -> Any:
    if learning is None:
        return module(x, use_running_average=True)
    # A plain average over the first steps, so that the starting values leave no trace.
    module.momentum = nnx.data(
        jnp.minimum(STATISTICS_MOMENTUM, learning.step / (learning.step + 1))
    )
    mask = jax.lax.broadcast_in_dim(learning.is_real, x.shape, (0,))
    return module(x, use_running_average=False, mask=mask)
