"""A system that misbehaves on request, for one server. shim.c lists the switches."""

import ctypes
import mmap
import os
import re
import subprocess
from pathlib import Path

_SOURCE = Path(__file__).with_suffix(".c")
_SWITCH_NAMES = re.findall(r"^    atomic_llong (\w+);", _SOURCE.read_text(), re.MULTILINE)


def build_shim(folder):
    library = folder / "shim.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror",
                    "-o", library, _SOURCE], check=True)
    return library


class _Switches(ctypes.Structure):
    __slots__ = ()
    _fields_ = [(name, ctypes.c_int64) for name in _SWITCH_NAMES]


def plug_in(library, server):
    """Gives the switches, which act at once, in each life of the server from its next start."""
    board, trace = server.home / "switches", server.home / "trace"
    board.write_bytes(bytes(ctypes.sizeof(_Switches)))
    trace.touch()
    server.env.update(
        LD_PRELOAD=library, SHIM_SWITCHES=board, SHIM_TRACE=trace, SHIM_DATA=server.data.resolve(),
        ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
    with open(board, "r+b") as file:
        return _Switches.from_buffer(mmap.mmap(file.fileno(), 0))
