"""Infers training steps in PyTorch, which has no such concept. See docs/jobs.md."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import ref

from .identity_map import IdentityMap
from .passive import parameter_groups
from .scalars import read_scalar

_MAX_PARTS = 4096


class _Optimizer:
    """An optimizer, and the progress of its latest update.

    An update is usually one call of `step`. DeepSpeed splits it into parts: several calls with no
    backward pass between them, each with different parameters in the optimizer's groups.
    """

    def __init__(self, optimizer: Any) -> None:
        self.weak = ref(optimizer)
        self.parts: set[tuple[int, ...]] = set()
        self.expected_parts = 1
        self.finished = True
        # Steps.backward_passes at the end of its latest call.
        self.backward_passes = 0


def _is_zero(rate: Any) -> bool:
    return (rate if type(rate) in (float, int) else read_scalar(rate)) == 0


class Steps:
    """A step is a round in which each optimizer updates once."""

    def __init__(self, on_update: Callable[[], None], on_step: Callable[[], None]) -> None:
        self._on_update, self._on_step = on_update, on_step
        self.backward_passes = 0
        self._known: IdentityMap[_Optimizer] = IdentityMap()
        self._expected: set[_Optimizer] = set()
        self._updated: set[_Optimizer] = set()
        # The optimizer whose `step` is running. It may call other optimizers, as ZeRO's does.
        self._outermost: _Optimizer | None = None
        self._begun = False
        # Represents all optimizers that update inside compiled code, which are indistinguishable.
        self._compiled = _Optimizer(self)
        # Set in the usual case, which has a fast path: one optimizer, with single-part updates.
        self._alone: _Optimizer | None = None

    def made(self, optimizer: Any) -> _Optimizer:
        known = self._known.get(optimizer)
        if known is None:
            known = self._known.put(optimizer, _Optimizer(optimizer))
            known.backward_passes = self.backward_passes
            self._expected.add(known)
            self._leave_usual_case()
        return known

    def before_update(self, optimizer: Any) -> None:
        known = self._alone
        if known and known.weak() is optimizer and known.backward_passes != self.backward_passes:
            self._outermost, self._begun = known, True
            self._on_update()
            return
        known = self.made(optimizer)
        outer = self._outermost
        if outer is None or outer.weak() is None:
            self._outermost, self._begun = known, False
        elif outer is not known:
            self._expected.discard(known)
            return
        if self._begun:
            self._on_update()  # a subclass calls its parent's `step`, or the last call raised
        else:
            self._begin_call(known, optimizer)

    def after_update(self, optimizer: Any) -> None:
        known = self._outermost
        if known is None or known.weak() is not optimizer:
            return
        self._outermost = None
        # A closure runs the backward pass inside `step`.
        if not self._begun and not self._begin_call(known, optimizer):
            return
        known.backward_passes = self.backward_passes
        if known is self._alone:
            self._on_step()
        elif not known.finished and len(known.parts) >= known.expected_parts:
            self._finish_update(known)
            if self._expected == {known} and known.expected_parts == len(known.parts) == 1:
                self._alone = known

    def _leave_usual_case(self) -> None:
        # An update may be in progress, as when `step` creates an optimizer. It must still count.
        if self._alone is not None and self._alone is self._outermost and self._begun:
            self._alone.finished = False
        self._alone = None

    def after_compiled_update(self) -> None:
        self._leave_usual_case()
        if self._compiled not in self._expected:
            self._expected = {each for each in self._expected if each.parts} | {self._compiled}
        if self._compiled in self._updated:
            self._finish_round()
        self._finish_update(self._compiled)

    def _begin_call(self, known: _Optimizer, optimizer: Any) -> bool:
        """Returns False for a `step` call that does not train."""
        groups = parameter_groups(optimizer)
        no_new_gradients = known.backward_passes == self.backward_passes
        # torch.distributed.checkpoint makes an optimizer allocate its state in this way.
        if no_new_gradients and groups and all(_is_zero(group.get("lr")) for group in groups):
            return False
        self._leave_usual_case()
        self._begun = True
        part = tuple(
            [id(each[0]) for group in groups if type(each := group["params"]) is list and each]
        )
        continues = no_new_gradients and self.backward_passes > 0 and part not in known.parts
        if continues and 0 < len(known.parts) < _MAX_PARTS:
            known.parts.add(part)
        else:
            if not known.finished:
                self._finish_update(known)  # the update had fewer parts than the previous one
            if known in self._updated:
                self._finish_round()  # an expected optimizer skipped this round
            known.expected_parts = len(known.parts)
            known.parts, known.finished = {part}, False
        self._on_update()
        return True

    def _finish_update(self, known: _Optimizer) -> None:
        known.finished = True
        self._updated.add(known)
        if self._expected <= self._updated or all(
            each in self._updated or each.weak() is None for each in self._expected
        ):
            self._finish_round()

    def _finish_round(self) -> None:
        self._expected, self._updated = self._updated, set()
        self._on_step()
