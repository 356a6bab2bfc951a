"""What a launcher needs to know about the card."""

import functools

import torch

H100_SM_COUNT = 132
# A program has at most 1,024 threads, and a warp of AMD's may have 64.
MOST_WARPS = 16 if torch.version.hip else 32


@functools.cache
def sm_count(device: torch.device) -> int:
    """The card's number of streaming multiprocessors (SMs)."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).multi_processor_count
    # A compile with no GPU plans for the reference card; a CPU wants few programs.
    return H100_SM_COUNT if device.type == "meta" else 2
