"""A device is only a label here, so that a script written for a GPU runs unchanged."""

from dataclasses import dataclass, field
from typing import Any

from snippets.browser.lacking import NeedsInstallError


@dataclass(init=False, repr=False, unsafe_hash=True)
class Device:
    """`torch.device`."""

    type: str
    index: int | None

    def __init__(self, type: Any, index: int | None = None) -> None:
        name = f"cuda:{type}" if isinstance(type, int) else str(type)
        self.type, _, number = name.partition(":")
        self.index = int(number) if number else index
        if self.type not in ("cpu", "cuda") or self.index:
            raise NeedsInstallError(f"the device {self}")

    def __enter__(self) -> "Device":
        settings.outer_devices.append(settings.device)
        settings.device = named(self)
        return self

    def __exit__(self, *error: object) -> None:
        settings.device = settings.outer_devices.pop()

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"


CPU, CUDA = Device("cpu"), Device("cuda", 0)


def named(device: Any) -> Device:
    """The device that a tensor has once it is put on `device`."""
    return CUDA if Device(device).type == "cuda" else CPU


@dataclass
class Settings:
    """What a script can switch."""

    device: Device = CPU
    outer_devices: list[Device] = field(default_factory=list)
    deterministic: bool = False
    warn_only: bool = False


settings = Settings()
