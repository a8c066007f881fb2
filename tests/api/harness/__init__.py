"""What black-box tests stand on: the real binary, a client for it, and receivers for it to call."""

from .api import WAIT, fields
from .events import Events
from .processes import Gate, is_alive
from .receiver import ENDLESS, HOLD, RESET, Answer, Receivers
from .records import assert_whole_grid, ending, outcomes, starts
from .server import Server, run_program
from .timing import DAY, HOUR, MINUTE, PATIENCE, SECOND, eventually, iso, ms, now_ms, size

__all__ = [
    "Answer", "DAY", "ENDLESS", "Events", "Gate", "HOLD", "HOUR", "MINUTE", "PATIENCE", "RESET",
    "Receivers", "SECOND", "Server", "WAIT", "assert_whole_grid", "ending", "eventually", "fields",
    "is_alive", "iso", "ms", "now_ms", "outcomes", "run_program", "size", "starts",
]
