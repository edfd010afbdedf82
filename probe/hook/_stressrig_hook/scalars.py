"""Reads a tensor's value directly, because profilers, tracers and modes would see an operator."""

from __future__ import annotations

import ctypes
import struct
import sys
from collections.abc import Callable
from typing import Any

_torch = sys.modules["torch"]
_Tensor, _core = _torch.Tensor, _torch._C
_has_storage = _core._has_storage
_has_function_mode = _core._is_torch_function_mode_enabled

_READERS: dict[Any, Callable[[int], float]] = {
    _torch.float32: lambda address: ctypes.c_float.from_address(address).value,
    _torch.float64: lambda address: ctypes.c_double.from_address(address).value,
    _torch.float16: lambda address: struct.unpack("e", ctypes.string_at(address, 2))[0],
    _torch.bfloat16: lambda address: struct.unpack("f", b"\0\0" + ctypes.string_at(address, 2))[0],
}


def read_scalar(tensor: Any) -> float | None:
    """The tensor's value, or None unless it is a plain tensor of one float in host memory."""
    if type(tensor) is not _Tensor:
        return None
    if _has_function_mode():
        with _core.DisableTorchFunction():
            return read_scalar(tensor)
    read = _READERS.get(tensor.dtype)
    # Under torch.func a tensor has no storage.
    if read is None or not (tensor.is_cpu and _has_storage(tensor)) or tensor.numel() != 1:
        return None
    address = tensor.data_ptr()
    # If the storage has been freed, as FSDP does, data_ptr() is only the offset.
    return read(address) if address >> 36 or address > tensor.storage_offset() * 8 else None
