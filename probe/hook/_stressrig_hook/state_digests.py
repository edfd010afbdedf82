"""Reports digests of a PyTorch job's state before each update, for the twin's comparison.

harness/commands/run/judge/state_trace.h says what each member means.
"""

from __future__ import annotations

import json
import math
import sys
import zlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

from . import final_weights, guard
from .graphs import never_compile
from .guard import guarded
from .importlib_bootstrap_frames import surround
from .models import own_parameters
from .passive import parameter_groups, stored
from .probe import calls, note
from .tensor_checks import bits_of, has_values, local_part, unobserved

_torch = sys.modules["torch"]
_MAX_STATES = 6
_MAX_RATES = 32
_MAX_DEPTH = 6


class _Window:
    """What has happened since the previous update."""

    def __init__(self) -> None:
        self.generators: dict[str, list[int]] = {}
        self.generators_at_forward: dict[str, int] = {}
        self.after_loader: dict[str, int] = {}
        self.inputs: list[int] = []
        self.buffers: int | None = None
        self.losses: list[float] = []
        self.awaits_forward = True
        self.has_backward = False


_window = _Window()
# What each optimizer held at the start of its call, by its id.
_unfinished: dict[int, dict[str, Any]] = {}
_forward_hook: Any = None
_has_noted_size = False


def _is_tensor(value: Any) -> bool:
    return issubclass(type(value), _torch.Tensor)


def _combine(parts: Any) -> int:
    return zlib.crc32(repr(parts).encode())


def _plain(tensors: Iterable[Any]) -> list[Any]:
    """This rank's parts, without those that have no memory to read."""
    parts = (local_part(each) for each in tensors if each is not None)
    return [
        each.detach()
        for each in parts
        if has_values(each) and not each.is_meta and each.untyped_storage().nbytes() > 0
    ]


def _digest_of(tensors: Iterable[Any]) -> int:
    parts = []
    for tensor in _plain(tensors):
        if tensor.is_cpu:
            values = tensor.contiguous()
            parts.append(calls.hash(values.data_ptr(), values.numel() * values.element_size()))
        else:
            # An integer sum of the bit patterns is exact, and is computed on the device.
            parts.append(bits_of(tensor).sum(dtype=_torch.int64).item())
    return _combine(parts)


def _generator_states() -> dict[str, int]:
    states = {"torch": _digest_of([_torch.default_generator.get_state()])}
    if _torch.cuda.is_initialized():
        states["cuda"] = _digest_of([_torch.cuda.get_rng_state()])
    if (get_state := stored(sys.modules.get("numpy.random"), "get_state")) is not None:
        state = get_state(legacy=False)["state"]
        states["numpy"] = _combine(
            [getattr(each, "tobytes", each.__repr__)() for each in state.values()]
        )
    if (get_state := stored(sys.modules.get("random"), "getstate")) is not None:
        states["python"] = hash(get_state()[1]) & 0xFFFFFFFF
    return states


def note_generators(*_: Any) -> dict[str, int]:
    """A job may restore a generator at any time before it draws, so each state is kept."""
    with unobserved():
        states = _generator_states()
    for name, state in states.items():
        seen = _window.generators.setdefault(name, [])
        if state not in seen:
            seen.append(state)
            # Skipping batches after a resume passes through any number of states.
            del seen[_MAX_STATES // 2 : -_MAX_STATES // 2]
    return states


def _before_pass(*_: Any) -> None:
    """Making an iterator draws a seed for its workers, whether or not the data is random."""
    note_generators()
    with unobserved():
        copy = _torch.Generator().set_state(_torch.default_generator.get_state())
        _torch.empty((), dtype=_torch.int64, device="cpu").random_(generator=copy)
        _window.after_loader["torch"] = _digest_of([copy.get_state()])


@guarded
def _note_forward(module: Any, arguments: tuple[Any, ...]) -> None:
    """Only the first layer with parameters counts, as wrappers may take their inputs by name."""
    inputs = list(filter(_is_tensor, arguments))
    survey = final_weights.survey()
    if survey is None or not inputs or not own_parameters(module):
        return
    _window.awaits_forward = False
    with unobserved():
        _window.inputs.append(_digest_of(each.cpu() for each in _plain(inputs)))
        if _window.buffers is not None:
            return
        _window.buffers = _digest_of(survey.buffers())
    _window.generators_at_forward = note_generators()


def _before_forward(module: Any, arguments: tuple[Any, ...]) -> None:
    if not guard.is_dynamo_tracing() and _window.awaits_forward and _torch.is_grad_enabled():
        _note_forward(module, arguments)


def stop_seeing_inputs(*_: Any) -> None:
    """PyTorch warns if a module is compiled while a global hook is registered."""
    if _forward_hook is not None:
        _forward_hook.remove()


def before_backward(loss: Any) -> None:
    _window.awaits_forward = _window.has_backward = True
    with unobserved():
        parts = _plain([loss]) if _is_tensor(loss) else []
        _window.losses += [
            each.item() for each in parts if each.numel() == 1 and not each.is_complex()
        ]


def _number(value: Any) -> float | None:
    """A loaded state may hold a number where the original held a tensor, or the reverse."""
    if _is_tensor(value):
        parts = _plain([value])
        value = parts[0].item() if parts and parts[0].numel() == 1 else None
    return float(value) if isinstance(value, (int, float)) else None


def _state_digests(optimizer: Any, parameters: list[Any]) -> list[list[Any]]:
    states = {id(key): state for key, state in (stored(optimizer, "state") or {}).items()}

    def digest_of(value: Any) -> Any:
        number = _number(value)
        return _digest_of([value]) if number is None and _is_tensor(value) else number

    return [
        [digest_of(state[name]) for name in sorted(state, key=str)]
        if isinstance(state, dict)
        else []
        for state in (states.get(id(each)) for each in parameters)
    ]


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _parameters_of(optimizer: Any) -> list[Any]:
    return [each for group in parameter_groups(optimizer) for each in group["params"]]


def before_update(optimizer: Any) -> None:
    survey = final_weights.survey()
    if survey is None:
        return
    parameters, copies = _parameters_of(optimizer), survey.copies()
    with unobserved():
        rates = [_number(group.get("lr")) or 0.0 for group in parameter_groups(optimizer)]
        _unfinished[id(optimizer)] = {
            "weights": _digest_of(parameters),
            "optimizer": _state_digests(optimizer, parameters),
            "rates": [_finite(rate) or 0.0 for rate in rates[:_MAX_RATES]],
            "copies": _digest_of(copies),
            "copy_count": len(copies),
        }
    # With a closure, as in Lightning, the forward and backward passes are still to come.
    if _window.has_backward:
        finish_update(optimizer)


def finish_update(optimizer: Any) -> None:
    global _window, _has_noted_size
    record, survey = _unfinished.pop(id(optimizer), None), final_weights.survey()
    # torch.distributed.checkpoint makes an optimizer allocate its state with a step at a rate of 0.
    if record is None or survey is None or not (any(record["rates"]) or _window.has_backward):
        return
    with unobserved():
        all_gradients = [each.grad for each in _parameters_of(optimizer)]
        # Loading may give a state to parameters that are never updated.
        states = zip(record["optimizer"], all_gradients)
        gradients = _plain(all_gradients)
        if not _has_noted_size:
            _has_noted_size = True
            note("trained_parameters", sum(each.numel() for each in gradients))
        norms = [_torch.linalg.vector_norm(each).item() for each in gradients]
        record.update(
            optimizer=_combine([state for state, gradient in states if gradient is not None]),
            buffers_before=_window.buffers,
            buffers=_digest_of(survey.buffers()),
            inputs=_combine(_window.inputs) if _window.inputs else None,
            loss=_finite(sum(_window.losses)) if _window.losses else None,
            gradients=_digest_of(gradients),
            gradient_norm=_finite(math.hypot(*norms)),
        )
    record["generators"] = {
        name: {
            "seen": _window.generators[name],
            "forward": _window.generators_at_forward.get(name),
            "update": state,
            "after_loader": _window.after_loader.get(name),
        }
        for name, state in note_generators().items()
    }
    _window = _Window()
    calls.state(json.dumps(record, separators=(",", ":"))[1:-1].encode())


def _tensors_in(value: Any, depth: int = 0) -> Iterator[Any]:
    if _is_tensor(value):
        yield value
    elif depth < _MAX_DEPTH and type(value) in (dict, OrderedDict, list, tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(each, depth + 1)


def _before_saving(state: Any, *_: Any) -> None:
    """An EMA may be plain tensors, which show only when the job saves them."""
    with unobserved():
        shapes = {each.shape for each in _plain(final_weights.parameters())}
        tensors = [each for each in _plain(_tensors_in(state)) if each.is_floating_point()]
        digests = sorted(
            _digest_of([each]) for each in tensors if each.shape in shapes and each.dim()
        )
    if digests:
        calls.state(f'"saved":[{len(digests)},{_combine(digests)}]'.encode())


def attach() -> None:
    global _forward_hook
    never_compile(_before_forward)
    _forward_hook = _torch.nn.modules.module.register_module_forward_pre_hook(_before_forward)
    surround(_torch.utils.data.DataLoader, "__iter__", before=_before_pass)
    surround(_torch.serialization, "_save", before=_before_saving)
