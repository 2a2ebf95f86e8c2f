"""The hand-written primitives against Flax's own, with the same weights."""

from functools import partial

import jax
import numpy as np
import pytest
from flax import nnx
from hypothesis import given, settings
from hypothesis import strategies as st

import layerbook as lb
from layerbook.design.analysis import analyze
from layerbook.design.signature import Signature
from layerbook.program.fixed import Pool
from layerbook.program.learned import Convolution, Recur
from layerbook.training import kernels
from layerbook.training.weights import initial_weights

X = np.random.default_rng(0).normal(size=(2, 13, 3)).astype(np.float32)
SMALL = st.integers(1, 3)


def drawn(_key, shape, _type):
    """JAX would compile its generator for each shape."""
    return np.random.default_rng(shape).normal(0, 0.5, shape).astype(np.float32)


@settings(max_examples=12)
@given(st.integers(1, 4), SMALL, SMALL, st.tuples(st.integers(0, 3), st.integers(0, 3)))
def test_convolution(size, stride, dilation, padding):
    spec = Convolution(filters=5, size=size, stride=stride, dilation=dilation, padding=padding)
    stock = nnx.Conv(
        3,
        5,
        size,
        stride,
        padding=[padding],
        kernel_dilation=dilation,
        kernel_init=drawn,
        bias_init=drawn,
        precision="highest",
        rngs=nnx.Rngs(0),
    )
    with jax.default_matmul_precision("float32"):
        ours = jax.jit(partial(kernels.convolve, spec))(
            np.pad(X, ((0, 0), padding, (0, 0))), stock.kernel[...], stock.bias[...]
        )
    assert ours.shape[1:] == spec.output_shape(X.shape[1:])
    np.testing.assert_allclose(ours, stock(X), atol=1e-5)


@settings(max_examples=12)
@given(st.sampled_from(["max", "average"]), st.integers(1, 4), SMALL)
def test_pooling(reduction, size, stride):
    stock = nnx.max_pool if reduction == "max" else nnx.avg_pool
    spec = Pool(reduction=reduction, size=size, stride=stride)
    ours = jax.jit(partial(kernels.pool, spec))(X)
    assert ours.shape[1:] == spec.output_shape(X.shape[1:])
    np.testing.assert_allclose(ours, stock(X, (size,), (stride,)), atol=1e-6)


@pytest.mark.parametrize("steps", [1, 13])
@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_recurrent_cells(cell, steps):
    kind = nnx.GRUCell if cell == "gru" else nnx.OptimizedLSTMCell
    stock = kind(
        3, 5, kernel_init=drawn, recurrent_kernel_init=drawn, bias_init=drawn, rngs=nnx.Rngs(0)
    )
    spec, x = Recur(cell=cell, units=5), X[:, :steps]
    state = np.random.default_rng(1).normal(size=(2, *spec.state())).astype(np.float32)
    biased = stock.dense_i if cell == "gru" else stock.dense_h
    weights = (stock.dense_i.kernel[...], stock.dense_h.kernel[...], biased.bias[...])
    carry = state[:, 0] if cell == "gru" else (state[:, 1], state[:, 0])
    with jax.default_matmul_precision("float32"):
        ours, last = jax.jit(partial(kernels.recur, spec))(x, state, *weights)
        for step in range(steps):
            carry, hidden = stock(carry, x[:, step])
            np.testing.assert_allclose(np.asarray(ours)[:, step], hidden, atol=1e-5)
    expected = [carry] if cell == "gru" else carry[::-1]
    np.testing.assert_allclose(last, np.stack(expected, axis=1), atol=1e-5)


def assert_same_with_gradients(ours, stock, *arguments, atol=1e-4):
    def with_gradients(function):
        value, pull = jax.vjp(function, *arguments)
        return value, *pull(drawn(None, value.shape, None))

    with jax.default_matmul_precision("float32"):
        sides = (jax.jit(with_gradients, static_argnums=0)(f) for f in (ours, stock))
        for found, wanted in zip(*sides, strict=True):
            np.testing.assert_allclose(found, wanted, atol=atol, rtol=1e-4)


@pytest.mark.parametrize("offset", [0, 1_000])
def test_layer_normalisation_and_its_gradients(offset):
    def stock(x, scale, bias):
        layer = nnx.LayerNorm(3, epsilon=1e-5, use_fast_variance=False, rngs=nnx.Rngs(0))
        return layer(x) * scale + bias

    ours = partial(kernels.normalize_layer, 1e-5)
    rows = 9 * X.reshape(-1, 3) + offset
    assert_same_with_gradients(ours, stock, rows, *X[0, :2], atol=1e-4 + offset * 1e-6)


@pytest.mark.parametrize(("inputs", "units"), [(4, 2), (40, 30), (40, 70), (40, 1), (1, 40)])
def test_the_product_and_its_gradients(inputs, units):
    random = np.random.default_rng(0)
    x, kernel = (random.normal(size=x).astype(np.float32) for x in [(200, inputs), (inputs, units)])
    assert_same_with_gradients(kernels.product, jax.numpy.matmul, x, kernel)


@pytest.mark.parametrize("rate", [0, 0.1, 0.5])
def test_dropout_has_the_stock_values_and_independent_masks(rate):
    ones = np.ones((400, 250), np.float32)
    first, second = (
        np.asarray(kernels.drop(ones, rate, kernels.scrambled(jax.numpy.uint32(n)))) for n in (1, 2)
    )
    np.testing.assert_allclose(
        np.unique(first), np.unique(nnx.Dropout(rate, rngs=nnx.Rngs(0))(ones)), rtol=1e-6
    )
    assert (first == 0).mean() == pytest.approx(rate, abs=0.006)
    for other in (second, np.roll(first, 1, axis=0), np.roll(first, 1, axis=1)):
        assert ((first == 0) & (other == 0)).mean() == pytest.approx(rate**2, abs=0.006)


@pytest.mark.parametrize(
    "name", ["glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_normal"]
)
def test_initialisers_have_the_stock_spread(name):
    network = lb.Network.of(
        lb.Reshape(channels=40), lb.Conv1D(filters=90, initializer=name), lb.Flatten(), lb.Dense()
    )
    kernel = initial_weights(analyze(network, Signature("regression", 120, 1)).program(), 0)[
        "convolution_2/kernel"
    ]
    stock = getattr(nnx.initializers, name)()(jax.random.key(0), kernel.shape)
    assert kernel.std() == pytest.approx(float(stock.std()), rel=0.04)
