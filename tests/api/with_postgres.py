"""Runs its arguments as a command, with DUEWHEEL_TEST_POSTGRES naming a new server."""

import subprocess
import sys

from harness import postgres

postgres.shared_url()
sys.exit(subprocess.call(sys.argv[1:]))
