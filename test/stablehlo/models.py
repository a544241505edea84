# RUN: %jax %s --devices=ref --only=decoder
# REQUIRES: jax, !sanitizers
"""Models from Flax and Equinox give JAX's results. With no arguments, all run on ref and cpu."""

import equinox as eqx
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax_programs import Program, integers, main, normal

KEY = jax.random.PRNGKey(1)


class VisionTransformer(nn.Module):
    @nn.compact
    def __call__(self, images):
        x = nn.Conv(32, (4, 4), strides=4)(images)
        x = x.reshape(x.shape[0], -1, 32)
        token = self.param("token", nn.initializers.normal(), (1, 1, 32))
        x = jnp.concatenate([jnp.tile(token, (x.shape[0], 1, 1)), x], axis=1)
        for _ in range(2):
            x += nn.MultiHeadDotProductAttention(2)(nn.LayerNorm()(x))
            x += nn.Dense(32)(nn.gelu(nn.Dense(48)(nn.LayerNorm()(x)), approximate=False))
        return nn.log_softmax(nn.Dense(10)(x[:, 0]))


def vision_transformer():
    model, images = VisionTransformer(), normal(3, 12, 16, 3)
    return Program(model.apply, (jax.jit(model.init)(KEY, images), images), attentions=2)


def vision_transformer_of_any_batch():
    program = vision_transformer()
    program.shapes = (None, "batch, ...")
    return program


class Tagger(nn.Module):
    @nn.compact
    def __call__(self, tokens, lengths):
        x = nn.Embed(50, 12)(tokens)
        both = nn.Bidirectional(nn.RNN(nn.OptimizedLSTMCell(16)), nn.RNN(nn.GRUCell(8)))
        return nn.Dense(5)(both(x, seq_lengths=lengths))


def recurrent_tagger():
    inputs = integers(50, 3, 7), np.int32([7, 2, 5])
    return Program(Tagger().apply, (jax.jit(Tagger().init)(KEY, *inputs), *inputs))


class Classifier(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.BatchNorm(use_running_average=False)(nn.Conv(8, (3, 3), use_bias=False)(x))
        x = nn.max_pool(nn.relu(x), (2, 2), (2, 2))
        x = nn.avg_pool(nn.silu(nn.Conv(8, (3, 3), feature_group_count=8)(x)), (2, 2), (2, 2))
        return nn.Dense(10)(nn.Dropout(0.25, deterministic=False)(x.reshape(len(x), -1)))


def classifier_training_step():
    model, images = Classifier(), normal(4, 8, 12, 3)
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adamw(1e-2, eps=1e-3))

    def step(weights, statistics, state, images, labels, key):
        def loss(weights):
            variables = {"params": weights, "batch_stats": statistics}
            logits, new = model.apply(variables, images, rngs=key, mutable="batch_stats")
            return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean(), new

        (value, statistics), gradients = jax.value_and_grad(loss, has_aux=True)(weights)
        updates, state = optimizer.update(gradients, state, weights)
        return optax.apply_updates(weights, updates), statistics, state, value

    def step_with_key(*arguments):
        return step(*arguments[:-1], {"dropout": arguments[-1]})

    variables = jax.jit(model.init)(KEY, images)
    weights, statistics = variables["params"], variables["batch_stats"]
    arguments = weights, statistics, optimizer.init(weights), images, integers(10, 4), KEY
    return Program(step_with_key, arguments, platform="cuda", donate=(0, 2))


class Decoder(nn.Module):
    @nn.compact
    def __call__(self, tokens, cache, position):
        def dense(features):
            return nn.DenseGeneral(features, use_bias=False, dtype=jnp.bfloat16)

        def rotate(x):
            angle = (position * 1e4 ** -jnp.linspace(0, 1, 8, endpoint=False)).astype(x.dtype)
            low, high = jnp.split(x, 2, axis=-1)
            cos, sin = jnp.cos(angle), jnp.sin(angle)
            return jnp.concatenate([low * cos - high * sin, high * cos + low * sin], axis=-1)

        embed = nn.Embed(64, 32, dtype=jnp.bfloat16)
        x = embed(tokens)
        h = nn.RMSNorm(dtype=x.dtype)(x)
        new = rotate(dense((2, 16))(h)), dense((2, 16))(h)
        keys, values = (
            jax.lax.dynamic_update_slice_in_dim(old, row, position, axis=1)
            for old, row in zip(cache, new, strict=True)
        )
        mask = (jnp.arange(keys.shape[1]) <= position)[None, None, None]
        h = jax.nn.dot_product_attention(rotate(dense((4, 16))(h)), keys, values, mask=mask)
        x += dense(32)(h.reshape(*x.shape[:2], -1))
        h = nn.RMSNorm(dtype=x.dtype)(x)
        x += dense(32)(nn.silu(dense(48)(h)) * dense(48)(h))
        return embed.attend(x), (keys, values)


def decoder_with_cache():
    keys = normal(2, 20, 2, 16, dtype=jnp.bfloat16)
    inputs = integers(64, 2, 1), (keys, keys[::-1]), np.int32(11)
    arguments = jax.jit(Decoder().init)(KEY, *inputs), *inputs
    return Program(Decoder().apply, arguments, platform="rocm", donate=(2,), attentions=1)


def with_weights(function, layers, *inputs, **options):
    weights, rest = eqx.partition(layers, eqx.is_array)

    def apply(weights, *inputs):
        return function(eqx.combine(weights, rest), *inputs)

    return Program(apply, (weights, *inputs), **options)


def u_net():
    keys = jax.random.split(KEY, 4)
    layers = (
        eqx.nn.Conv2d(3, 8, 3, padding=1, padding_mode="REFLECT", key=keys[0]),
        eqx.nn.Conv2d(8, 16, 3, stride=2, padding=2, dilation=2, key=keys[1]),
        eqx.nn.GroupNorm(4, 16),
        eqx.nn.ConvTranspose2d(16, 8, 4, stride=2, padding=1, key=keys[2]),
        eqx.nn.Conv2d(32, 2, 1, key=keys[3]),
    )

    def segment(layers, image):
        first, down, norm, up, last = layers
        skip = jax.nn.mish(first(image))
        low = jax.nn.elu(norm(down(skip)))
        resized = jax.image.resize(low, (16, *image.shape[1:]), "bilinear")
        return jax.nn.sigmoid(last(jnp.concatenate([skip, up(low), resized])))

    return with_weights(jax.vmap(segment, (None, 0)), layers, normal(2, 3, 8, 12), export=True)


def autoencoder_training_step():
    keys = jax.random.split(KEY, 2)
    layers = eqx.nn.MLP(20, 8, 24, 1, key=keys[0]), eqx.nn.MLP(4, 20, 24, 1, jnp.tanh, key=keys[1])

    def loss(layers, x, key):
        mean, spread = jnp.split(jax.vmap(layers[0])(x), 2, axis=-1)
        spread = jax.nn.softplus(spread)
        z = mean + spread * jax.random.normal(key, mean.shape)
        error = optax.sigmoid_binary_cross_entropy(jax.vmap(layers[1])(z), x > 0)
        return error.sum() + (mean**2 + spread**2 - 2 * jnp.log(spread)).sum() / 2

    def step(layers, x, key):
        value, gradients = eqx.filter_value_and_grad(loss)(layers, x, key)
        stepped = eqx.apply_updates(layers, jax.tree.map(lambda g: -0.01 * g, gradients))
        return eqx.filter(stepped, eqx.is_array), value

    return with_weights(step, layers, normal(6, 20), KEY)


def graph_attention():
    keys = jax.random.split(KEY, 2)
    layers = eqx.nn.Linear(10, 12, key=keys[0]), eqx.nn.Linear(24, "scalar", key=keys[1])

    def convolve(layers, nodes, senders, receivers):
        h = jax.vmap(layers[0])(nodes)
        pairs = jnp.concatenate([h[senders], h[receivers]], axis=-1)
        scores = jax.nn.leaky_relu(jax.vmap(layers[1])(pairs))
        weights = jnp.exp(scores - jax.ops.segment_max(scores, receivers, len(h))[receivers])
        weights /= jax.ops.segment_sum(weights, receivers, len(h))[receivers]
        return jax.ops.segment_sum(weights[:, None] * h[senders], receivers, len(h))

    return with_weights(convolve, layers, normal(9, 10), integers(9, 30), integers(8, 30))


main(
    [
        vision_transformer,
        vision_transformer_of_any_batch,
        recurrent_tagger,
        classifier_training_step,
        decoder_with_cache,
        u_net,
        autoencoder_training_step,
        graph_attention,
    ]
)
