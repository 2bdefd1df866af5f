"""Training DeepGRU on a GPU: the encoder's thousands of small kernels, replayed as CUDA graphs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gesturebook.models.deepgru import DeepGRU, Encoder
from gesturebook.models.pipelined_gru import CHUNK, run_stack, stream

_LONGEST = 1024  # frames; a longer batch goes through cuDNN, as its graph would rarely be reused


def training_forward(network: DeepGRU) -> Callable[[Tensor, Tensor], Tensor]:
    """`network`, for a loop in which each call's backward pass and step come before the next."""
    usual = type(network) is DeepGRU and type(network.encoder) is Encoder and not network.embedding
    if not (usual and next(network.parameters()).is_cuda):
        return network
    encode = _GraphedEncoder(network.encoder)
    return lambda x, lengths: network.head(network.attention(encode(x, lengths), lengths)[0])


def rows_needed(lengths: np.ndarray) -> np.ndarray:
    """How many clips reach into each chunk. Chunks come in pairs, so that batches share graphs."""
    chunks = 2 * -(-lengths.max() // (2 * CHUNK))
    return (lengths > CHUNK * np.arange(chunks)[:, None]).sum(1)


def with_room(needed: np.ndarray) -> np.ndarray:
    """Rows that will also do for most later batches, in the multiples that GPUs like."""
    return 8 * np.ceil(np.minimum(needed + 3 * needed**0.5 + 4, needed[0]) / 8).astype(int)


class _GraphedEncoder:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.graphs: dict[int, _Graphs] = {}  # by the number of chunks
        self.pool = torch.cuda.graph_pool_handle()  # one step's memory serves them all

    def __call__(self, x: Tensor, lengths: Tensor) -> Tensor:
        if x.shape[1] > _LONGEST:
            return self.encoder(x, lengths)
        needed = rows_needed(lengths.numpy())
        graphs = self.graphs.get(len(needed))
        if graphs is None or (needed > graphs.rows).any():
            rows = np.maximum(with_room(needed), graphs.rows if graphs else 0)
            graphs = self.graphs[len(needed)] = _Graphs(self.encoder, x, rows, self.pool)
        order = lengths.argsort(descending=True)
        places = torch.stack([order, order.argsort(), lengths]).pin_memory()
        order, back, lengths = places.to(x.device, non_blocking=True)
        states = _Replay.apply(graphs, x[order].transpose(0, 1), *self.encoder.parameters())
        present = torch.arange(x.shape[1], device=x.device) < lengths[:, None]
        return states.transpose(0, 1).index_select(0, back) * present[..., None]


class _Graphs:
    """The forward and the backward pass, on tensors that stay in place."""

    def __init__(self, encoder: Encoder, like: Tensor, rows: np.ndarray, pool: Any) -> None:
        self.rows = rows
        self.x = like.new_zeros(CHUNK * len(rows), rows[0], like.shape[2])
        # Aliases, or the last step's autograd nodes would tie the capture to the default stream.
        layers = [
            [p.detach().requires_grad_() for p in layer.parameters()] for layer in encoder.layers
        ]
        weights = [weight for layer in layers for weight in layer]
        self.forward, self.backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        own = stream(like.device, -1)
        with torch.cuda.device(like.device), _precision_of_cudnn():
            states = run_stack(layers, self.x, rows.tolist())  # a capture cannot set up cuBLAS
            self.grad_states = torch.zeros_like(states)
            torch.autograd.grad(states, weights, self.grad_states)
            del states
            with torch.cuda.graph(self.forward, pool, own, "thread_local"):
                states = run_stack(layers, self.x, rows.tolist())
            with torch.cuda.graph(self.backward, pool, own, "thread_local"):
                self.gradients = torch.autograd.grad(states, weights, self.grad_states)
        self.states = states.detach()


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, graphs: _Graphs, x: Tensor, *_: Tensor) -> Tensor:
        ctx.graphs, ctx.used = graphs, (slice(x.shape[0]), slice(x.shape[1]))
        graphs.x[ctx.used] = x
        graphs.forward.replay()
        return graphs.states[ctx.used].clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad_states: Tensor) -> tuple[Tensor | None, ...]:
        ctx.graphs.grad_states.zero_()[ctx.used] = grad_states
        ctx.graphs.backward.replay()
        return None, None, *(gradient.detach() for gradient in ctx.graphs.gradients)


@contextmanager
def _precision_of_cudnn() -> Iterator[None]:
    """TF32, unless the user has turned it off for recurrent layers."""
    matmul: Any = torch.backends.cuda.matmul
    cudnn: Any = torch.backends.cudnn
    before, matmul.fp32_precision = matmul.fp32_precision, cudnn.rnn.fp32_precision
    try:
        yield
    finally:
        matmul.fp32_precision = before
