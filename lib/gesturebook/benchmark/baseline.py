"""The plain baseline: the paper's network on `nn.GRU` and packed sequences, in eager mode."""

from typing import Any

from torch import Tensor
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from gesturebook.models.deepgru import DeepGRU
from gesturebook.models.deepgru_classifier import DeepGRUClassifier


class PlainDeepGRU(DeepGRU):
    def attend(self, x: Tensor, lengths: Any = None) -> tuple[Tensor, Tensor]:
        packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        for layer in self.encoder.layers:
            packed, _ = layer(packed)
        states, _ = pad_packed_sequence(packed, batch_first=True)
        return self.attention(states, lengths)


class PlainClassifier(DeepGRUClassifier):
    """The paper's recipe on the plain baseline."""

    network_class = PlainDeepGRU
