import pytest
import torch

from hicu.scorers.network import attention, padded
from hicu.scorers.network.attention import PackedTokens
from hicu.scorers.network.long_notes import WindowedTokens
from hicu.scorers.network.losses import asymmetric, cross_entropy
from hicu.scorers.network.padded import Grid, PaddedTokens, cells_of
from hicu.scorers.network.projection import Projection

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
PAPER = {"margin": 0.05, "gamma_negative": 1.0, "gamma_positive": 0.0}


def plain_logits(kind, layers, states, queries, outputs):
    """For one note: equations 1 and 2 of HiCu, or LAAT's attention, or PLM-CA's."""
    keys = states if kind == "dot" else (states @ layers.keys.weight.T)
    weights = ((keys.tanh() if kind == "laat" else keys) @ queries.T).softmax(dim=0).T
    read = torch.layer_norm(weights @ layers.values(states), [6]) if kind == "cross" else weights @ states
    return (read * outputs).sum(dim=1)


def plain_asymmetric(logits, targets, margin, gamma_negative, gamma_positive):
    """Equations 12 and 13."""
    p = logits.sigmoid()
    shifted = (p - margin).clamp(min=0)
    positive = targets * (1 - p).detach() ** gamma_positive * p.log()
    negative = (1 - targets) * shifted.detach() ** gamma_negative * (1 - shifted).log()
    return -(positive + negative).sum() / len(logits)


LENGTHS = [1, 17, 5]


def plain_case(kind):
    """The inputs, with the keys and values that they give, and the logits of the plain equations."""
    torch.manual_seed(0)
    projection = Projection(kind, 6, 4).double()
    shapes = [(23, 6), (70, projection.key_width), (70, 6)]
    states, queries, outputs = inputs = [torch.randn(s, dtype=torch.float64, requires_grad=True) for s in shapes]
    plain = torch.stack([plain_logits(kind, projection, note, queries, outputs) for note in states.split(LENGTHS)])
    return [*inputs, *projection.parameters()], projection(states), plain


def padded_tokens(keys, values, kind):
    grid = Grid(torch.from_numpy(cells_of(LENGTHS, 24)).to(keys.device), 3, 24)
    return PaddedTokens.of(keys, values, grid, normalised=kind == "cross")


@pytest.mark.parametrize("loss", [cross_entropy, lambda *pair: asymmetric(*pair, **PAPER)])
@pytest.mark.parametrize("kind", ["dot", "laat", "cross"])
@pytest.mark.parametrize("path", ["whole", "in blocks", "dense", "chosen", "padded", "padded in blocks"])
def test_the_fast_paths_have_the_outputs_and_gradients_of_the_plain_equations(monkeypatch, loss, kind, path):
    if "in blocks" in path:
        monkeypatch.setattr(padded if "padded" in path else attention, "_BLOCK", 32)
    inputs, (keys, values), plain = plain_case(kind)
    targets = (torch.rand(3, 70) < 0.05).float()
    if "padded" in path:
        tokens = padded_tokens(keys, values, kind)
    else:
        tokens = PackedTokens(keys, values, LENGTHS, normalised=kind == "cross", dense=path == "dense")
    if path == "chosen":
        chosen = torch.stack([torch.randperm(70)[:40] for _ in LENGTHS])
        ours = tokens.attend_chosen(*inputs[1:3], list(chosen)).view(3, 40)
        plain, targets = plain.gather(1, chosen), targets.gather(1, chosen)
    else:
        ours = tokens.attend(*inputs[1:3])
    torch.testing.assert_close(*((out, *torch.autograd.grad(loss(out - 4, targets), inputs)) for out in (ours, plain)))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", id="gpu", marks=needs_gpu)])
@pytest.mark.parametrize("kind", ["dot", "laat", "cross"])
def test_padded_attention_in_bf16_is_within_its_rounding_of_the_plain_equations(kind, device):
    inputs, keys_and_values, plain = plain_case(kind)
    with torch.autocast(device, torch.bfloat16):
        tokens = padded_tokens(*(tensor.float().to(device) for tensor in keys_and_values), kind)
    ours = tokens.attend(*(tensor.float().to(device) for tensor in inputs[1:3])).cpu()
    assert (tokens.keys.dtype, ours.dtype) == (torch.bfloat16, torch.float32)
    results = ((out, *torch.autograd.grad(out.square().sum(), inputs)) for out in (ours, plain))
    for rounded, exact in zip(*results, strict=True):
        assert (rounded - exact).norm() < 0.03 * exact.norm()


@pytest.mark.parametrize("kind", ["dot", "laat", "cross"])
@torch.no_grad()
def test_a_note_read_in_windows_has_the_logits_of_the_plain_equations(kind):
    inputs, (keys, values), plain = plain_case(kind)
    windows = list(zip(keys[1:18].split(5), values[1:18].split(5), strict=True))
    tokens = WindowedTokens(lambda: iter(windows), normalised=kind == "cross")
    torch.testing.assert_close(tokens.attend(*inputs[1:3])[0], plain[1])


def test_the_backward_pass_touches_only_codes_with_a_gradient():
    states, queries, outputs = (torch.randn(n, 4, requires_grad=True) for n in (9, 5, 5))
    with torch.no_grad():
        outputs[1:] = torch.nan  # any arithmetic on these codes would spread to the states
    PackedTokens(states, states, [9]).attend(queries, outputs)[0, 0].backward()
    assert states.grad.isfinite().all()


@pytest.mark.parametrize("dense", [False, True])
def test_nothing_as_large_as_codes_by_tokens_is_kept_for_the_backward_pass(dense):
    sizes, states = [], torch.randn(300, 4, requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(
        lambda saved: sizes.append(saved.numel()) or saved, lambda saved: saved
    ):
        PackedTokens(states, states, [100, 200], dense=dense).attend(torch.randn(500, 4), torch.randn(500, 4))
    assert max(sizes) == 500 * 4


@pytest.mark.parametrize(
    "options", [PAPER, {"margin": 0.0, "gamma_negative": 0.0, "gamma_positive": 2.0}, PAPER | {"gamma_negative": 0.0}]
)
def test_the_asymmetric_loss_is_equation_12(options):
    torch.manual_seed(0)
    logits, targets = (3 * torch.randn(4, 30)).requires_grad_(), (torch.rand(4, 30) < 0.2).float()
    ours, plain = asymmetric(logits, targets, **options), plain_asymmetric(logits, targets, **options)
    gradient = torch.autograd.grad(ours, logits)[0]
    torch.testing.assert_close((ours, gradient), (plain, torch.autograd.grad(plain, logits)[0]), atol=1e-4, rtol=1e-4)
    assert (gradient[(targets == 0) & (logits.sigmoid() < options["margin"])] == 0).all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("margin", [0.0, 0.05])
def test_the_loss_and_its_gradient_are_finite_at_extreme_logits(dtype, margin):
    logits = torch.tensor([[100.0, -100.0, 100.0, -100.0]], dtype=dtype, requires_grad=True)
    loss = asymmetric(logits, torch.tensor([[1.0, 1.0, 0.0, 0.0]]), **PAPER | {"margin": margin})
    loss.backward()
    assert loss.isfinite() and logits.grad.isfinite().all()


def test_without_its_cap_the_loss_corrects_a_negative_scored_near_1_and_still_skips_easy_ones():
    logits = torch.tensor([[12.0, -4.0]], requires_grad=True)
    capped, uncapped = (
        torch.autograd.grad(asymmetric(logits, torch.zeros(1, 2), **PAPER, capped=capped), logits)[0][0].tolist()
        for capped in (True, False)
    )
    assert capped == pytest.approx([0, 0], abs=1e-3)
    assert uncapped == [pytest.approx(0.95, abs=1e-3), 0]


def test_the_loss_leaves_gradients_off():
    with torch.no_grad():
        asymmetric(torch.zeros(1, 2), torch.ones(1, 2), **PAPER)
        assert not torch.is_grad_enabled()
