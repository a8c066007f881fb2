"""A client, a worker and a check of signatures for duewheel. Durations are in seconds."""

from .client import Client, Json
from .errors import DuewheelError, Failure
from .signature import is_signed
from .task import Task
from .worker import Worker

__all__ = ["Client", "DuewheelError", "Failure", "Json", "Task", "Worker", "is_signed"]
