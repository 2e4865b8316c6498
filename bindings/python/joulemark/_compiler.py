"""Lets torch.compile trace through regions, as it does through record_function.

Its tracer, Dynamo, gives up on a function that uses an unknown context manager. So it is told that
a region does nothing. That happens when the program imports Dynamo, which takes seconds.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import _native

_DYNAMO = "torch._dynamo"


def prepare() -> None:
    if _DYNAMO in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _Watcher())


class _Watcher:
    """Finds no module itself. It has the others find Dynamo, and waits until that is loaded."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != _DYNAMO:
            return None
        others = [
            f for f in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(f, "find_spec")
        ]
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        loader: Any = spec and spec.loader
        if loader:
            execute = loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == _DYNAMO and self in sys.meta_path:
                    sys.meta_path.remove(self)
                    _register()

            loader.exec_module = execute_and_register
        return spec


def tell_of_skipping() -> None:
    warnings.warn(
        "joulemark: regions inside compiled code are not measured, since the compiler fuses work "
        "across their edges. Their energy goes to the region around the compiled call",
        stacklevel=1,
    )


def _traced_region(name: Any, /) -> Any:
    tell_of_skipping()
    return name if callable(name) else contextlib.nullcontext()


def _traced_pause(pauses: bool, /) -> None:
    pass


def _traced_step(advance: Callable[[Any], Any], value: object, /) -> Any:
    return advance(value)


def _register() -> None:
    """Dynamo has no public way to describe a type, so a change in it must not fail the import."""
    try:
        dynamo = importlib.import_module(_DYNAMO)
        variables = importlib.import_module(f"{_DYNAMO}.variables.ctx_manager")
        builders = importlib.import_module(f"{_DYNAMO}.variables.builder")

        def wrap_region(builder: Any, region: _native.Region) -> Any:
            tell_of_skipping()
            builder.install_guards(builders.GuardBuilder.TYPE_MATCH)
            return variables.NullContextVariable(source=builder.source)

        dynamo.assume_constant_result(tell_of_skipping)
        dynamo.substitute_in_graph(_native.region)(_traced_region)
        dynamo.substitute_in_graph(_native.pause)(_traced_pause)
        dynamo.substitute_in_graph(_native.run_step)(_traced_step)
        builders.VariableBuilder._type_dispatch()[_native.Region] = wrap_region
    except Exception as error:
        warnings.warn(
            f"joulemark: with this PyTorch, a region inside torch.compile may keep the function "
            f"from being compiled ({error!r}). Put regions around the compiled call",
            stacklevel=1,
        )
