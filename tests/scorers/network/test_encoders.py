import numpy as np
import pytest
import torch
from torch.nn import functional

from hicu.scorers.network.encoders import ENCODERS
from hicu.scorers.network.encoders.cnn import Cnn
from hicu.scorers.network.encoders.multirescnn import Branch
from hicu.scorers.network.model import Reader
from hicu.scorers.network.packing import Packed
from hicu.scorers.network.vocabulary import random_vectors

NOTES = [np.random.default_rng(length).integers(0, 50, length) for length in (7, 70, 1)]


@pytest.mark.parametrize(
    "encoder", [*(kind.build(8, 0.2) for kind in ENCODERS.values()), Cnn(8, 0.2, 9), Cnn(8, 0.2, 10)]
)
def test_a_note_has_one_state_per_token_and_the_same_ones_alone_or_in_a_batch(encoder):
    reader = Reader(random_vectors(50, 8, 0), encoder, 0.2).eval()
    states, lengths = reader(NOTES)
    assert (lengths, states.shape) == ([7, 70, 1], (78, encoder.width))
    torch.testing.assert_close(states, torch.cat([reader([note])[0] for note in NOTES]), atol=1e-5, rtol=0)


def test_a_packed_branch_in_training_has_the_outputs_and_gradients_of_plain_layers_on_each_note():
    torch.manual_seed(0)
    branch, batch = Branch(8, 9).double(), Packed.of(NOTES, 4, torch.device("cpu"))
    vectors = torch.randn(78, 8, dtype=torch.float64, requires_grad=True)

    def convolve(layer, tokens):
        return torch.cat(
            [functional.conv1d(note.T, layer.weight, layer.bias, padding=4).T for note in tokens.split(batch.lengths)]
        )

    def norm(layer, tokens):  # statistics over the tokens alone
        return (tokens - tokens.mean(0)) / (tokens.var(0, correction=0) + layer.eps).sqrt() * layer.weight + layer.bias

    entered = convolve(branch.entry, vectors).tanh()
    residual = norm(
        branch.second_norm, convolve(branch.second, norm(branch.first_norm, convolve(branch.first, entered)).tanh())
    )
    plain = (residual + norm(branch.shortcut_norm, entered @ branch.shortcut.weight.T)).tanh()
    ours, inputs = branch(batch.spread(vectors), batch), [vectors, *branch.parameters()]
    torch.testing.assert_close(*((out, *torch.autograd.grad(out.square().sum(), inputs)) for out in (ours, plain)))


def test_multirescnn_has_the_papers_sizes_and_trains_on_a_single_token():
    kind = ENCODERS["multirescnn"]
    encoder = kind.build(kind.dimensions, 0.2)
    assert (kind.dimensions, encoder.width) == (100, 300)
    assert [branch.entry.kernel_size[0] for branch in encoder.branches] == [3, 5, 9, 15, 19, 25]
    assert Reader(random_vectors(50, 100, 0), encoder, 0.2).train()(NOTES[2:])[0].isfinite().all()
