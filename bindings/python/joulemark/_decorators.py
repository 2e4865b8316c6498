"""Regions as decorators. Each wrapper is the same kind of function as what it wraps."""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from . import _native
from ._native import Region

Function = Callable[..., Any]


def decorate(region: Region | None, function: Function) -> Function:
    if not callable(function):
        raise TypeError(f"a region decorates a function, not {type(function).__name__}")
    region = region or _native.region(str(getattr(function, "__qualname__", function)))
    wrap = _wrap_function
    for called in (type(function).__call__, function):
        if inspect.iscoroutinefunction(called):
            wrap = _wrap_coroutine
        elif inspect.isgeneratorfunction(called):
            wrap = _wrap_generator
        elif inspect.isasyncgenfunction(called):
            wrap = _wrap_async_generator
    return functools.wraps(function)(wrap(region, function))


def _wrap_function(region: Region, function: Function) -> Function:
    def measured(*args: Any, **kwargs: Any) -> Any:
        with region:
            return function(*args, **kwargs)

    return measured


def _wrap_coroutine(region: Region, function: Function) -> Function:
    async def measured(*args: Any, **kwargs: Any) -> Any:
        with region:
            return await function(*args, **kwargs)

    return measured


def _wrap_generator(region: Region, function: Function) -> Function:
    """This is `yield from`, with the region paused at each yield."""

    def measured(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        generator = function(*args, **kwargs)
        advance, value = generator.send, None
        with region:
            while True:
                try:
                    # In a list, so that this frame does not keep a batch alive once it is yielded.
                    item = [_native.run_step(advance, value)]
                except StopIteration as stop:
                    return stop.value
                _native.pause(True)
                try:
                    advance, value = generator.send, (yield item.pop())
                except BaseException as exception:
                    advance, value = generator.throw, exception
                _native.pause(False)

    return measured


def _wrap_async_generator(region: Region, function: Function) -> Function:
    async def measured(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*args, **kwargs)
        advance, value = generator.asend, None
        with region:
            while True:
                try:
                    item = [await advance(value)]
                except StopAsyncIteration:
                    return
                _native.pause(True)
                try:
                    advance, value = generator.asend, (yield item.pop())
                except GeneratorExit:
                    _native.pause(False)
                    # A loop that shuts down closes both generators at once.
                    if not generator.ag_running:
                        await generator.aclose()
                    raise
                except BaseException as exception:
                    advance, value = generator.athrow, exception
                _native.pause(False)

    return measured
