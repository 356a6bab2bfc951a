"""The page's stand-in for torch gives what PyTorch gives, or says that it cannot.

Each expression is evaluated with both, on seeded tensors of random shapes, strides,
types and values. Values, types, shapes, strides and sharing of memory must agree.
"""

import math
import random
import warnings

import numpy as np
import pytest
import torch

from snippets.browser.lacking import ADVICE, NeedsInstallError
from snippets.browser.tensors import functional, namespace
from snippets.browser.tensors.tensor import FUNCTIONS, Tensor

ours = namespace.modules()[0]

TYPES = ["float32"] * 3 + "float16 bfloat16 float64 int64 int32 int8 uint8 bool".split()  # noqa: SIM905
SPECIAL = [0.0, -0.0, 1.0, math.inf, -math.inf, math.nan, 1e-6, 300.0]
UNARY = (
    "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt sin cos tan tanh atan erf sigmoid "
    "reciprocal floor ceil trunc round abs neg sign square relu isnan isinf isfinite "
    "logical_not bitwise_not nan_to_num clone detach t numel is_floating_point "
    "is_complex nonzero diagonal flatten squeeze triu tril sum prod mean var std norm "
    "max min argmax argmin all any count_nonzero zeros_like ones_like bincount"
)
BINARY = (
    "add sub mul multiply div true_divide floor_divide remainder fmod pow maximum "
    "minimum eq ne lt le gt ge logical_and logical_or bitwise_and bitwise_or "
    "bitwise_xor equal result_type broadcast_tensors max min"
)
ALONG = (
    "sum prod mean var std amax amin max min argmax argmin all any logsumexp cumsum "
    "cumprod softmax log_softmax unbind unsqueeze squeeze"
)
METHODS = (
    "dim ndimension nelement element_size storage_offset is_contiguous size stride "
    "contiguous half bfloat16 float double int long short char byte bool cpu tolist "
    "item zero_ neg_ abs_ exp_"
)
# x and y broadcast, z is like x, d is a dimension of x, k a small count, s a number.
EXPRESSIONS = [
    *(f"torch.{name}(x)" for name in UNARY.split()),
    *(f"torch.{name}(x, y)" for name in BINARY.split()),
    *(f"x.{name}(d)" for name in ALONG.split()),
    *(f"x.{name}(dim=d, keepdim=True)" for name in ALONG.split()[:14]),
    *(f"x.{name}()" for name in METHODS.split()),
    *(f"x {op} s" for op in "+ - * / // % ** & | ^ < <= == != >= >".split()),  # noqa: SIM905
    *(f"s {op} x" for op in "+ - * / // % ** & < ==".split()),  # noqa: SIM905
    *(f"x.__i{op}__(y)" for op in ("add", "sub", "mul", "truediv", "and", "or")),
    *(f"F.{name}(x)" for name in ("silu", "gelu", "mish", "softplus", "leaky_relu")),
    *"""
    -x; ~x; abs(x); x.T; x.mT; x.ndim; x.nbytes; x.shape[1:]; len(x); list(x); bool(x)
    float(x); int(x); repr(x); f'{x.flatten()[0]:.3f}'; repr(x.shape); repr(x.dtype)
    repr(x.flatten().repeat(200)); repr(x.repeat(9, 2, 9, 7)); repr(x.float() * 1000)
    x.long().bitwise_left_shift(k); x.long().bitwise_right_shift(k); x.int() << k
    x.to(y.dtype); x.to(y); x.type_as(y); x.copy_(y); x.fill_(s); x.add_(s); x.numpy()
    x.float().clamp(-400, 400).to(torch.float8_e4m3fn).float()
    (x.float() * 900).to(torch.float8_e5m2).float(); x.view(torch.uint8)
    x.view(y.dtype); x.view(-1); x.view(k, -1); x.view(1, *x.shape, 1); x.reshape(-1, k)
    x.view_as(z); x.reshape_as(z); x.flatten(d); x.unflatten(d, (1, -1))
    x.transpose(0, d); x.swapaxes(d, -1); x.permute(*reversed(range(x.ndim)))
    x.expand(k, *x.shape); y.expand_as(x); x.select(d, k); x.narrow(d, 1, k)
    x.split(k, d); x.chunk(k, d); x.tensor_split(k, d); x.tensor_split([1, k], d)
    x.as_strided((k,), (2,)); x[k]; x[-k]; x[1:]; x[::k]; x[-k:, None]; x[..., k:1]
    x[None, ..., 0]; x[:, 0]; x[z > 0]; x[[0, -1]]; x[:, [0, 0]]; x[[0], ..., [0, -1]]
    x[0, :, [0]]; x[torch.tensor([[0], [-1]])]
    x[range(len(x)), torch.zeros(len(x)).long()]; x.__setitem__(0, s)
    x.__setitem__(z > 0, s); x.__setitem__(..., y); x.__setitem__([0], z[:1])
    x.gather(d, torch.zeros_like(x).long()); x.index_select(d, torch.tensor([0, 0]))
    x.nonzero(as_tuple=True); x.flip(d); torch.cat([x, z], d); torch.concat([x, y])
    torch.stack([x, z], d); x.triu(k - 2); x.repeat(k, 1, 2); x.repeat_interleave(k, d)
    x.sort(dim=d, stable=True); x.argsort(dim=d, descending=True, stable=True)
    x.topk(k, d).values; x.nan_to_num().unique(); x.diff(dim=d); x.clamp(s)
    x.clip(-1, s); x.clamp_min(s); x.clamp_max(s); x.clamp_(max=s)
    torch.where(z > 0, x, y); torch.where(z > 0, s, x); x.where(z > 0, s)
    x.masked_fill(y > 0, s); x.masked_fill_(z > 0, s); x.isclose(z, 0.5, 0.1)
    torch.allclose(x, x + 1e-6); x.sum((0, d)); x.sum(dtype=torch.float64)
    x.sum(axis=d); x.var(d, correction=0); x.std(d, unbiased=False); x.norm(1, d)
    x.norm(torch.inf); x @ z.mT; x.matmul(z.mT); x.mm(z.T); x.bmm(z.mT); x.mv(z[0])
    x.dot(z); x.outer(z)
    torch.einsum('...i,...i->...', x.float(), z.float()).contiguous()
    torch.broadcast_shapes(x.shape, y.shape); torch.promote_types(x.dtype, y.dtype)
    torch.empty_like(x).stride(); torch.full_like(x, s); x.new_empty(k, 2).stride()
    torch.zeros_like(x, memory_format=torch.contiguous_format); torch.full((k,), s)
    x.new_zeros((k,)); x.new_ones(k); x.new_full((k,), s); x.new_tensor([1, 2])
    torch.zeros(k, 2); torch.ones(size=(k,), dtype=x.dtype); torch.empty(0, k).shape
    torch.empty_strided((k, 2), (1, 9)).stride(); torch.eye(k, 2); torch.arange(k, 9, s)
    torch.arange(k, dtype=x.dtype); torch.linspace(s, 3, k); torch.tensor(x.tolist())
    torch.tensor([k, s]); torch.tensor(x.numpy()); torch.as_tensor(s); torch.tensor([])
    torch.from_numpy(x.numpy()); torch.finfo(x.dtype).max; torch.finfo(x.dtype).eps
    torch.finfo(x.dtype).tiny; torch.iinfo(x.dtype).min; torch.is_tensor(s)
    torch.rand(k, 7); torch.randn(k, 7); torch.randn(k, 9, dtype=x.dtype)
    torch.rand(k, dtype=x.dtype); torch.rand_like(x); torch.randn_like(x)
    x.uniform_(-1, 2); x.normal_(1, 2); torch.randint(-k, 9, x.shape)
    torch.randint(2**30, (k,)); torch.randperm(5 * k)
    [torch.randn(k), torch.randn(3), torch.rand(2), torch.randn(40)]
    torch.randn(k, generator=torch.Generator().manual_seed(k))
    F.gelu(x, approximate='tanh'); F.relu(x); F.sigmoid(x); F.tanh(x)
    F.softmax(x, dim=d); F.log_softmax(x, d)
    F.layer_norm(x, x.shape[-1:], z.flatten()[: x.shape[-1]])
    F.rms_norm(x, x.shape[-1:]).contiguous(); torch.layer_norm(x, x.shape)
    torch.rms_norm(x, x.shape, z).contiguous(); F.linear(x, z); F.linear(x, z, z[:, 0])
    F.pad(x, (k, 1), value=2)
    F.cross_entropy(x, torch.arange(len(x)) % 2, ignore_index=k)
    F.cross_entropy(x, torch.zeros(len(x)).long(), reduction='none')
    F.scaled_dot_product_attention(*[x.sign()] * 3, is_causal=k > 1).contiguous()
    torch.testing.assert_close(x, x + 1e-6)
    torch.testing.assert_close(x, z, rtol=1, atol=1)
    """.replace("\n", ";").split(";"),
]
EXPRESSIONS = [text.strip() for text in EXPRESSIONS if text.strip()]


def recipe(rng, shape, dtype):
    """Code for a tensor that is permuted, has gaps and an offset, or is plain."""
    order, step = list(range(len(shape))), rng.choice([1, 1, 2])
    if rng.random() < 0.5:
        rng.shuffle(order)
    strides, size = [0] * len(shape), step
    for dim in reversed(order):
        strides[dim], size = size, size * max(shape[dim], 1)
    if "float" in dtype:
        odd = rng.choice([0, 0, 0.2])
        draw = lambda: rng.choice(SPECIAL) if rng.random() < odd else rng.gauss(0, 2)
    else:
        draw = lambda: rng.randint(0 if dtype in ("uint8", "bool") else -5, 5)
    data = [draw() for _ in range(size + step)]
    return lambda torch: torch.tensor(data, dtype=getattr(torch, dtype)).as_strided(
        shape, strides, step - 1
    )


def draw_inputs(rng):
    shape = [rng.choice([0, *[1, 2, 2, 3, 4] * 5]) for _ in range(rng.randint(0, 3))]
    other = [rng.choice([n, n, 1]) for n in shape][rng.choice([0, 0, 1, 3]) :]
    dtype = rng.choice(TYPES)
    tensors = {
        "x": recipe(rng, shape, dtype),
        "y": recipe(rng, other, rng.choice([dtype, rng.choice(TYPES)])),
        "z": recipe(rng, shape, dtype),
    }
    rank = max(len(shape), 1)
    numbers = {"d": rng.randrange(-rank, rank), "k": rng.randint(1, 3)}
    return tensors, numbers | {"s": rng.choice([2, 3, -1, 0.5, 1.7, -2.5, True])}


def evaluate(module, expression, tensors, numbers, seed):
    names = {name: make(module) for name, make in tensors.items()} | numbers
    names |= {"torch": module, "F": module.nn.functional}
    module.manual_seed(seed)
    try:
        with warnings.catch_warnings(action="ignore"):
            return eval(expression, names), names["x"]
    except Exception as error:
        return error, None


def draws_halves(expression, result):
    is_random = any(word in expression for word in ("rand", "uniform", "normal"))
    return is_random and getattr(result, "itemsize", 0) == 2


def assert_same(got, want, inputs):
    if isinstance(want, torch.Tensor):
        assert (str(got.dtype), got.shape) == (str(want.dtype), want.shape)
        if want.numel():
            moving = [dim for dim, size in enumerate(want.shape) if size > 1]
            assert [got.stride(d) for d in moving] == [want.stride(d) for d in moving]
            shared = [
                result.untyped_storage() is x.untyped_storage()
                for result, x in zip((got, want), inputs, strict=True)
            ]
            assert shared[0] == shared[1]
        error = 8 * torch.finfo(want.dtype).eps if want.is_floating_point() else 0
        # The inputs are of size 2 or so, and a sum of their products may cancel.
        np.testing.assert_allclose(got.tolist(), want.tolist(), error, 4 * error)
    elif isinstance(want, tuple | list):
        for pair in zip(got, want, strict=True):
            assert_same(*pair, inputs)
    elif isinstance(want, np.ndarray):
        np.testing.assert_array_equal(got, want, strict=True)
    else:
        assert repr(got) == repr(want)


@pytest.mark.parametrize("part", range(4))
def test_each_expression_gives_what_pytorch_gives(part, trials=10):
    faults = {}
    for expression in EXPRESSIONS[part::4]:
        rng, agreed, trial = random.Random(expression), 0, 0
        while trial < trials or (not agreed and trial < 400):
            tensors, numbers = draw_inputs(rng)
            (got, x), (want, real_x) = (
                evaluate(module, expression, tensors, numbers, trial)
                for module in (ours, torch)
            )
            trial += 1
            if torch.__version__ < "2.16" and draws_halves(expression, want):
                continue  # the stand-in draws them as the newest release does
            try:
                if isinstance(want, AssertionError):
                    assert isinstance(got, AssertionError)
                # What PyTorch refuses for a type or an empty shape has no wrong answer.
                if isinstance(got, NeedsInstallError) or isinstance(want, Exception):
                    continue
                assert not isinstance(got, Exception), repr(got)
                assert_same(got, want, (x, real_x))
                assert_same(x, real_x, (x, real_x))
                agreed += 1
            except (AssertionError, ValueError) as error:
                given = {name: make(torch) for name, make in tensors.items()}
                faults[expression] = (
                    f"{error} {got} {want}",
                    given,
                    given["x"].stride(),
                    numbers,
                )
        if not agreed:
            faults.setdefault(expression, "was never answered")
    assert not faults


def test_every_function_is_among_the_expressions():
    tried = " ".join(EXPRESSIONS)
    untried = [name for name in [*FUNCTIONS, *functional.NAMES] if name not in tried]
    assert not untried


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_a_narrow_float_is_rounded_bit_for_bit(name):
    """Every 16-bit pattern of float32's top half, and each tie, with its neighbours."""
    tops = np.arange(2**16, dtype=np.uint32)[:, None] << 16
    values = (tops + np.uint32([0, 1, 0x7FFF, 0x8000, 0x8001])).view(np.float32)
    values = values[np.abs(values) <= (464 if "e4m3" in name else np.inf)]
    got, want = (
        module.from_numpy(values).to(getattr(module, name)).float().numpy()
        for module in (ours, torch)
    )
    assert got.tobytes() == want.tobytes()


@pytest.mark.parametrize(
    "expression",
    """
    torch.ones(2, requires_grad=True); x.requires_grad_(); x.backward()
    setattr(x, 'requires_grad', True); torch.autograd.grad(x, x); torch.fft; x.median()
    torch.nn.Linear; torch.add(x, x, out=x); x.add(x, alpha=2); x.to('meta'); x[True]
    torch.div(x, x, rounding_mode='floor'); torch.Tensor([1]); torch.compile; x.norm(3)
    torch.zeros(2, layout=0); (500 * x).to(torch.float8_e4m3fn); F.dropout(x)
    F.pad(x, (1, 1), 'reflect'); torch.from_numpy(x.numpy() * 1j)
    """.strip()
    .replace("\n", ";")
    .split(";"),
)
def test_what_is_lacking_asks_for_the_installed_package(expression):
    with pytest.raises(NeedsInstallError, match=ADVICE):
        eval(expression, {"torch": ours, "F": ours.nn.functional, "x": ours.ones(2)})


@pytest.mark.parametrize(
    "expression",
    """
    x + torch.ones(2); x.T.view(-1); x[2]; x[::-1]; x.reshape(4); x @ x; x.half() @ x.T
    x.int().add_(0.5); x[:1].expand(2, 3).add_(1); x.sum(2); bool(x); x.int().mean()
    x.as_strided((7,), (1,)); x.int() // 0; x[0].copy_(x); x.gather(0, x.long() + 1)
    torch.full((1,), 300, dtype=torch.int8); x.bfloat16().numpy(); torch.cat([x, x[0]])
    """.strip()
    .replace("\n", ";")
    .split(";"),
)
def test_a_common_mistake_raises_as_in_pytorch(expression):
    for module in (ours, torch):
        with pytest.raises((RuntimeError, IndexError, TypeError, ValueError)):
            eval(expression, {"torch": module, "x": module.ones(2, 3)})


def test_a_tensor_for_a_card_keeps_the_label():
    x = ours.ones(2, device="cuda")
    made = [x[1:], x + ours.tensor(1), ours.empty_like(x), x.new_ones(1), x.half()]
    assert {str(one.device) for one in made} == {"cuda:0"}
    assert isinstance(x.cpu(), Tensor) and not x.cpu().is_cuda
