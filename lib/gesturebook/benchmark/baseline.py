"""The plain baseline: the paper's network on `nn.GRU` and packed sequences, in eager mode."""

from torch import Tensor
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from gesturebook.models.deepgru import DeepGRU


def plain_forward(network: DeepGRU, x: Tensor, lengths: Tensor) -> Tensor:
    packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
    for layer in network.encoder.layers:
        packed, _ = layer(packed)
    states, _ = pad_packed_sequence(packed, batch_first=True)
    return network.head(network.attention(states, lengths)[0])
