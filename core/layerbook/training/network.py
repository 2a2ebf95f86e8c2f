"""A program as a Flax module."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

from layerbook.program import fixed, learned
from layerbook.program.primitive import Primitive
from layerbook.program.program import FED_BACK_WITHIN, INPUT, Program, Step
from layerbook.training import kernels

STATISTICS_MOMENTUM = 0.9

States = dict[str, Array]
"""What a per-step program carries along, for each row of the batch."""


class Learning(NamedTuple):
    """What a training pass needs beyond the rows."""

    is_real: Array
    """False for the rows that pad a short batch, and for steps that do not count."""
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
        shapes = self.program.states()
        states = {name: jnp.zeros((len(rows), *shape)) for name, shape in shapes.items()}
        return self.run(rows, states if self.program.per_step else {}, learning)[0]

    def run(
        self, rows: Array, states: States, learning: Learning | None = None
    ) -> tuple[Array, States]:
        """Goes on from `states`, so a long series can be run piece by piece."""
        if not (fed := self.program.fed_back):
            return self._pass(rows, states, learning)

        def advance(states: States, step: tuple[Array, Array]) -> tuple[States, Array]:
            x, place = step
            given = x[:, -fed:]
            x = jnp.hstack([x[:, :-fed], jnp.where(jnp.isnan(given), states[INPUT], given)])
            here = learning and learning._replace(seed=learning.seed + place * 0x3C6EF35F)
            outputs, states = self._pass(x[:, None], states, here)
            last = jax.lax.clamp(-1.0 * FED_BACK_WITHIN, outputs[:, 0], 1.0 * FED_BACK_WITHIN)
            return states | {INPUT: last}, outputs[:, 0]

        places = jnp.arange(rows.shape[1], dtype=jnp.uint32)
        states, outputs = jax.lax.scan(advance, states, (rows.swapaxes(0, 1), places))
        return outputs.swapaxes(0, 1), states

    def _pass(self, rows: Array, states: States, learning: Learning | None) -> tuple[Array, States]:
        values, states = {INPUT: rows}, dict(states)
        for index, step in enumerate(self.program.steps):
            inputs = [values[x] for x in step.inputs]
            if isinstance(step.primitive, learned.Convolution | learned.Recur):
                values[step.name] = self._along_steps(step, inputs[0], states)
            elif _treats_steps_alike(step.primitive):
                # XLA fuses across layers, and multiplies fastest, on plain matrices.
                flat = [x.reshape(-1, x.shape[-1]) for x in inputs]
                found = self._apply(index, step, flat, learning)
                values[step.name] = found.reshape(*inputs[0].shape[:-1], -1)
            else:
                values[step.name] = self._apply(index, step, inputs, learning)
        return values[self.program.output], states

    def _along_steps(self, step: Step, x: Array, states: States) -> Array:
        """Reads and renews the step's entry in `states`, if it has one."""
        spec, own = step.primitive, self._arrays(step)
        if isinstance(spec, learned.Recur):
            state = states.get(step.name, jnp.zeros((len(x), *spec.state())))
            hidden, states[step.name] = kernels.recur(spec, x, state, **own)
            return hidden
        assert isinstance(spec, learned.Convolution)
        if step.name not in states:
            return kernels.convolve(spec, jnp.pad(x, ((0, 0), spec.padding, (0, 0))), **own)
        padded = jnp.concatenate([states[step.name], x], axis=1)
        states[step.name] = padded[:, x.shape[1] :]
        return kernels.convolve(spec, padded, **own)

    def _arrays(self, step: Step) -> dict[str, Array]:
        return {name: weight[...] for name, weight in self.modules[step.name].items()}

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
                return self.modules[step.name](x)
            case learned.Normalize(over="batch"):
                return _batch_normalized(self.modules[step.name], x, learning)
            case learned.Normalize():
                return kernels.normalize_layer(spec.epsilon, x, **self._arrays(step))
            case learned.Embed():
                codes = x[..., 0].astype(jnp.int32)
                return jnp.where(x >= 0, self.modules[step.name](jnp.maximum(codes, 0)), 0)
            case learned.Waves():
                return kernels.waves(x, **self._arrays(step))
            case learned.Warp():
                return kernels.warp(x, **self._arrays(step))
            case learned.Trees():
                return kernels.descend(spec, x, **self._arrays(step))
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
            case fixed.Pick():
                return kernels.pick(spec.steps, x)
            case fixed.Reshape():
                return x.reshape(len(x), *spec.shape)
            case fixed.Slice():
                return x[..., spec.start : spec.stop]
            case fixed.Select():
                return x.take(np.array(spec.places), axis=-1, mode="clip")
            case fixed.Add():
                return reduce(jnp.add, inputs)
            case fixed.Subtract():
                return x - inputs[1]
            case fixed.Concatenate():
                return jnp.concatenate(inputs, axis=-1)
        raise NotImplementedError(f"'{spec.op}' is made only by freezing")


def _treats_steps_alike(spec: Primitive) -> bool:
    if isinstance(spec, learned.Normalize):
        return spec.over != "batch"
    return isinstance(
        spec, learned.Linear | fixed.Activate | fixed.Drop | fixed.Add | fixed.Concatenate
    )


def _module(step: Step, weights: dict[str, Array]) -> nnx.Module:
    def given(name: str) -> Callable[..., Array]:
        return lambda *_: weights[name]

    common: dict[str, Any] = {"rngs": _NoKeys()}
    if "bias" in weights:
        common["bias_init"] = given("bias")
    match spec := step.primitive:
        case learned.Linear():
            common["dot_general"] = lambda x, kernel, *_, **__: kernels.product(x, kernel)
            return nnx.Linear(
                len(weights["kernel"]), spec.units, kernel_init=given("kernel"), **common
            )
        case learned.Embed():
            return nnx.Embed(spec.levels, spec.size, embedding_init=given("table"), **common)
    if not (isinstance(spec, learned.Normalize) and spec.over == "batch"):
        return nnx.Dict({name: nnx.Param(array) for name, array in weights.items()})
    # The fast variance cancels to nothing on unscaled inputs with a large offset.
    common |= {"epsilon": spec.epsilon, "scale_init": given("scale"), "use_fast_variance": False}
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
    mask = jax.lax.broadcast_in_dim(learning.is_real, x.shape, range(learning.is_real.ndim))
    return module(x, use_running_average=False, mask=mask)
