"""Each configuration's hook gives the descriptors their block shape."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


def set_shapes(arguments):
    for name in ("source", "target"):
        arguments[name].block_shape = [arguments["ROWS"], 32]


def small_enough(configs, named_args, **kwargs):
    return [config for config in configs if config.kwargs["ROWS"] <= kwargs["n_rows"]]


@triton.autotune(
    [triton.Config({"ROWS": rows}, pre_hook=set_shapes) for rows in (64, 16, 8)],
    key=["n_rows"],
    prune_configs_by={"early_config_prune": small_enough},
    cache_results=True,
)
@triton.jit
def doubled(source, target, n_rows, ROWS: tl.constexpr):
    for row in tl.range(0, n_rows, ROWS, flatten=True):
        target.store([row, 0], 2 * source.load([row, 0]))


x = torch.randn(40, 32, device="cuda")
out = torch.empty_like(x)
descriptors = [TensorDescriptor.from_tensor(tensor, [1, 32]) for tensor in (x, out)]
doubled[(1,)](*descriptors, n_rows=40)
assert doubled.best_config.kwargs["ROWS"] < 64 and torch.equal(out, 2 * x)
