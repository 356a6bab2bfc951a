"""What the tensor-core operations need to know about the card."""

import warnings

import torch

from snippets import runtime
from snippets.kernels import cards


def family() -> str:
    """The kind of the current card, as far as the choice of tiles goes."""
    return "interpreter" if runtime.INTERPRETED else cards.card_family()


def has_copy_engine() -> bool:
    """Whether tensor descriptors are more than pointers here, or are to be tested."""
    return runtime.INTERPRETED or cards.has_copy_engine()


def dot_precision(dtype: torch.dtype, card: str) -> str:
    """TF32 where PyTorch's own matmul may use it, on NVIDIA cards that have it."""
    # torch.set_float32_matmul_precision sets this too, and its getter can raise.
    allowed = torch.backends.cuda.matmul.fp32_precision == "tf32"
    has_tf32 = card in ("hopper", "a100", "consumer")
    return "tf32" if dtype == torch.float32 and allowed and has_tf32 else "ieee"


def prepare(x: torch.Tensor) -> str:
    """Get ready to multiply on the card of `x`, which is current. Gives its family."""
    card = family()
    if card == "turing":
        warnings.warn(
            "Triton uses no tensor cores below compute capability 8.0, so on this card "
            "ops.matmul, linear and attention are much slower than PyTorch's.",
            stacklevel=1,
        )
    if x.is_cuda:
        # Encoding a descriptor needs a CUDA context, which a new thread does not have
        # until it asks. Autograd runs backward passes on a thread of its own.
        torch.cuda.set_device(x.device)
    return card
