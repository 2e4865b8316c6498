"""The C library, through ctypes, which lets go of the GIL during every call."""

from __future__ import annotations

import ctypes
import errno
import os
from ctypes import c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64, c_void_p

from . import _native

# The extension's own copy, so that there is one profile in the process.
lib = ctypes.CDLL(_native.__file__)
lib.jm_last_error.restype = lib.jm_version.restype = lib.jm_meter_unit.restype = c_char_p

# For calls that never wait. Getting the GIL back from a busy thread would take 5 ms.
quick_lib = ctypes.PyDLL(_native.__file__)

Gauge = ctypes.CFUNCTYPE(c_double, c_void_p)


class CReading(ctypes.Structure):
    _fields_ = [
        ("value", c_double),
        ("uncertainty", c_double),
        ("flags", c_uint32),
        ("reserved", c_uint32 * 7),
    ]


class CCycle(ctypes.Structure):
    _fields_ = [
        ("number", c_uint64),
        ("seconds", c_double),
        ("reading", CReading),
        ("reserved", c_uint64 * 9),
    ]


class CStats(ctypes.Structure):
    _fields_ = [
        ("count", c_uint64),
        ("total", c_double),
        ("min", c_double),
        ("max", c_double),
        ("mean", c_double),
        ("sum_square_deviation", c_double),
        ("stddev", c_double),
        ("relative_deviation", c_double),
        ("total_uncertainty", c_double),
        ("flags", c_uint32),
        ("reserved", c_uint32 * 13),
    ]


class CBenchOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("meter", c_char_p),
        ("max_seconds", c_double),
        ("waveform_path", c_char_p),
        ("reset", c_void_p),
        ("target", c_double),
        ("warmup_seconds", c_double),
        ("steady_seconds", c_double),
        ("is_cancelled", c_void_p),
    ]


class CBenchResult(ctypes.Structure):
    _fields_ = [
        ("seconds", CReading),
        ("joules", CReading),
        ("watts", CReading),
        ("joules_above_idle", CReading),
        ("watts_above_idle", CReading),
        ("idle_watts", CReading),
        ("calls", c_uint64),
        ("converged", c_int),
        ("warnings", c_uint32),
        ("waveform_resolution", c_double),
        ("reserved", c_uint64 * 32),
    ]


class Error(Exception):
    """A failure, with the library's message and its errno value."""

    def __init__(self, message: str, errno: int = 0) -> None:
        super().__init__(message)
        self.errno = errno


class NoSensorError(Error):
    """What was asked for cannot be measured here."""


def make_error(status: int) -> Error:
    kind = NoSensorError if status == -errno.ENODEV else Error
    return kind(lib.jm_last_error().decode(errors="replace"), -status)


def check(status: int) -> None:
    if status < 0:
        raise make_error(status)


def c_string(text: str | os.PathLike[str] | None) -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded is not None and b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded
