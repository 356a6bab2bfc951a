"""Run the MLP and the softmax split among ranks, and check them against PyTorch."""

import argparse
import sys

import torch
import torch.distributed as dist
import torch.nn.functional as F

from snippets.errors import UserError
from snippets.parallel.group import joined
from snippets.parallel.mlp import Weights, parallel_mlp, shard_weights
from snippets.parallel.softmax import parallel_softmax, shard_words

TOKENS, WIDTH = 4, 64


def check(actual: torch.Tensor, expected: torch.Tensor) -> None:
    """Raise unless the two agree to a small fraction of the largest element."""
    allowed = 1e-5 * expected.abs().max().item()
    torch.testing.assert_close(actual, expected, rtol=0, atol=allowed)


def check_mlp(hidden: int, device: torch.device) -> str:
    """Compare the output and the input's gradient, and say what this rank held."""
    shapes = (hidden, WIDTH), (hidden,), (WIDTH, hidden), (WIDTH,)
    whole = Weights(*(torch.randn(shape).to(device) / 8 for shape in shapes))
    x, grad = torch.randn(2, TOKENS, WIDTH).to(device).requires_grad_()
    shard = shard_weights(whole, dist.get_rank(), dist.get_world_size())
    out = parallel_mlp(x, shard)
    expected = F.linear(F.gelu(F.linear(x, *whole[:2])), *whole[2:])
    check(out, expected)
    check(*(torch.autograd.grad(y, x, grad)[0] for y in (out, expected)))
    return f"{len(shard.up)} of {hidden} hidden units"


def check_softmax(n_words: int, device: torch.device) -> str:
    """Compare this rank's columns and their gradient, and say how many they were."""
    logits, grad = torch.randn(2, TOKENS, n_words).to(device).requires_grad_()
    mine = shard_words(n_words, dist.get_rank(), dist.get_world_size())
    shard = logits[:, mine]
    out, expected = parallel_softmax(shard), logits.softmax(-1)
    check(out, expected[:, mine])
    (dx,) = torch.autograd.grad(out, shard, grad[:, mine])
    check(dx, torch.autograd.grad(expected, logits, grad)[0][:, mine])
    return f"{shard.shape[1]} of {n_words} words"


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser("snippets.parallel", description=__doc__)
    parser.add_argument("--hidden", type=positive, default=256, help="hidden units")
    parser.add_argument("--words", type=positive, default=50257, help="the vocabulary")
    args = parser.parse_args(argv)
    try:
        with joined() as device:
            torch.manual_seed(0)  # so that every rank makes the same tensors
            held = check_mlp(args.hidden, device), check_softmax(args.words, device)
            lines = [""] * dist.get_world_size()
            dist.all_gather_object(lines, " and ".join(held))
            if dist.get_rank() == 0:
                for rank, line in enumerate(lines):
                    print(f"rank {rank} holds {line}")
                print("Outputs and input gradients match PyTorch on every rank.")
    except (UserError, ValueError) as error:
        sys.stderr.write(f"error: {error}\n")  # one write, or the ranks' lines mingle
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
