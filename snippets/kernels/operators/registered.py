"""SiLU registered with the dispatcher directly, without the wrappers of custom_op."""

import torch

from snippets.kernels.activations.forward import activate
from snippets.kernels.activations.functions import silu

# --8<-- [start:operator]
library = torch.library.Library("lesson", "FRAGMENT")  # its operators die with it
library.define("registered_silu(Tensor x) -> Tensor")


def launch(x: torch.Tensor) -> torch.Tensor:
    return activate(x.contiguous(), silu)


library.impl("registered_silu", launch, "CompositeExplicitAutograd")  # on any device
library.impl("registered_silu", lambda x: x.new_empty(x.shape), "Meta")  # the fake
registered_silu = torch.ops.lesson.registered_silu.default
# --8<-- [end:operator]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.randn(3, 5, device=device).T
    print(torch.library.opcheck(registered_silu, (x,)))
