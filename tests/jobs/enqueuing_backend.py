"""A c10d backend that behaves as NCCL does, for hosts without a GPU. It moves no data.

A call only enqueues its operation. A thread that stands for the device runs the queue in order,
and each operation blocks until all participants' devices have reached the same one. The host
notices only in `item()`, where it spins.
"""

import collections
import ctypes
import os
import pathlib
import queue
import threading
import time

import torch
import torch.distributed as dist

_library = ctypes.CDLL(os.environ["NCCL_BACKEND_STAND_IN"])
_library.create_backend.restype = ctypes.c_void_p
_library.issue.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int]
_folder = pathlib.Path(os.environ["DEVICE_FOLDER"])
_stream = queue.Queue()
_backends = {}
_counts = collections.Counter()


def _create(options, _backend_options):
    _backends[options.group_id] = _library.create_backend(options.group_rank, options.group_size)
    return dist.ProcessGroupGloo(dist.HashStore(), 0, 1)


def _run_device():
    while True:
        name, ranks = _stream.get()
        (_folder / f"{name}-{dist.get_rank()}").touch()
        while not all((_folder / f"{name}-{rank}").exists() for rank in ranks):
            time.sleep(0.001)
        _stream.task_done()


def issue(kind, tensor, group, peer=-1):
    """A send or a receive must be in the default group."""
    group = group or dist.group.WORLD
    _library.issue(_backends[group.group_name], kind.encode(), tensor._cdata, peer)
    if kind == "broadcast" and peer >= 0:
        raise RuntimeError("invalid root rank")
    ranks = sorted([dist.get_rank(), peer]) if peer >= 0 else dist.get_process_group_ranks(group)
    channel = f"{group.group_name}-{ranks}"
    _counts[channel] += 1
    form = "" if peer >= 0 else kind
    _stream.put((f"{channel}-{_counts[channel]}-{form}-{tensor.numel()}", ranks))


class DeviceScalar(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls):
        return torch.Tensor._make_wrapper_subclass(cls, ())

    @classmethod
    def __torch_dispatch__(cls, _operator, _types, _args=(), _kwargs=None):
        while _stream.unfinished_tasks:
            os.sched_yield()
        return 0.0


dist.Backend.register_backend("enqueuing", _create, extended_api=True, devices=["cpu"])
threading.Thread(target=_run_device, daemon=True).start()
