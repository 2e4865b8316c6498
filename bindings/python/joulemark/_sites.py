"""Tells from a function's bytecode whether a region in it can be suspended. sites.c asks, once."""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import CodeType

PLAIN = 0  # a `with` block that runs to its end before its thread does anything else
AWAITS = 1  # one with an await in it
YIELDS = 2  # one with a yield in it
BY_HAND = 3  # a call of __enter__(), whose end may be anywhere
WRAPPER = 4  # such a call in another context manager's __enter__()
CONTEXTLIB = 5  # the __enter__() of contextlib.contextmanager
ASYNC_CONTEXTLIB = 6  # the __aenter__() of contextlib.asynccontextmanager

# The call that the running task began last. Only calls.c uses it.
task_call: ContextVar[object] = ContextVar("joulemark", default=None)

_GENERATOR = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_DRIVERS = {
    contextlib._GeneratorContextManager.__enter__.__code__: CONTEXTLIB,
    contextlib._AsyncGeneratorContextManager.__aenter__.__code__: ASYNC_CONTEXTLIB,
}


def classify(code: CodeType, offset: int) -> int:
    """`offset` is that of the instruction that enters the region, or -1 for the whole function."""
    if offset < 0:
        return _classify_function(code)
    bytecode = code.co_code
    while bytecode[offset] == dis.EXTENDED_ARG:  # before Python 3.11, a frame points at the prefix
        offset += 2
    previous, current = dis.opname[bytecode[offset - 2]], dis.opname[bytecode[offset]]
    # Since Python 3.14, `with` loads the method by an instruction of its own, and then calls it.
    if current not in ("SETUP_WITH", "BEFORE_WITH") and previous != "LOAD_SPECIAL":
        return WRAPPER if code.co_name == "__enter__" else BY_HAND
    can_suspend = code.co_flags & (_GENERATOR | inspect.CO_COROUTINE)
    return _classify_block(code, offset) if can_suspend else PLAIN


def _classify_function(code: CodeType) -> int:
    if code in _DRIVERS:
        return _DRIVERS[code]
    # A generator expression has no statement with which to end a region: its consumer does that.
    if code.co_flags & _GENERATOR and code.co_name != "<genexpr>":
        return YIELDS
    return AWAITS if code.co_flags & inspect.CO_COROUTINE else PLAIN


@functools.lru_cache(maxsize=4096)
def _classify_block(code: CodeType, offset: int) -> int:
    instructions = list(dis.get_instructions(code))
    is_inside = _block_after(code, offset, instructions)
    kind = PLAIN
    for before, instruction in zip(instructions, instructions[1:]):
        if instruction.opname in ("YIELD_VALUE", "YIELD_FROM") and is_inside(instruction.offset):
            delegates = instruction.opname == "YIELD_FROM" or before.opname == "SEND"
            if code.co_flags & inspect.CO_GENERATOR or not delegates:
                return YIELDS
            kind = AWAITS
    return kind


def _block_after(
    code: CodeType, offset: int, instructions: list[dis.Instruction]
) -> Callable[[int], bool]:
    """A test for the offsets in a `with` block. If its extent is unclear, all of them pass."""
    entering = [each for each in instructions if each.offset <= offset][-1]
    if entering.opname == "SETUP_WITH":  # before Python 3.11
        return lambda at: offset < at < entering.argval
    entries = getattr(dis.Bytecode(code), "exception_entries", [])

    def handlers(at: int) -> list[int]:
        """Where an exception at that offset goes, and where it goes from there."""
        found: list[int] = []
        while True:
            at = next((entry.target for entry in entries if entry.start <= at < entry.end), -1)
            if at < 0 or at in found:
                return found
            found.append(at)

    own = handlers(next((each.offset for each in instructions if each.offset > offset), -1))[:1]
    return lambda at: not own or own[0] in handlers(at)


def is_loop_running() -> bool:
    find_loop = getattr(sys.modules.get("asyncio"), "_get_running_loop", None)
    return find_loop is not None and find_loop() is not None
