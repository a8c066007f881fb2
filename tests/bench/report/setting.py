"""The machine and the versions that a run had."""

import json
import os
import platform
import re
import subprocess
from datetime import date
from pathlib import Path

from systems.node import PEERS


def output_of(*command: object) -> str:
    return subprocess.check_output([*map(str, command)], text=True).strip()


def version_of(*command: object) -> str:
    return str(re.findall(r"\d+(?:\.\d+)+", output_of(*command))[0])


def describe_machine(folder: Path) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (f"{len(os.sched_getaffinity(0))} cores of {(models or [platform.machine()])[0]}, "
            f"{memory_gb:.0f} GB, {output_of('df', '--output=fstype', folder).split()[-1]}, "
            f"Linux {platform.release().partition('-')[0]}")


def describe_versions(build: Path, has_peers: bool) -> str:
    versions = {"duewheel": version_of(build / "duewheel", "--version")}
    for library in "sqlite3", "libcurl", "libmicrohttpd":
        versions[library] = version_of("pkg-config", "--modversion", library)
    versions["PostgreSQL"] = version_of("psql", "--version")
    if has_peers:
        versions |= json.loads((PEERS / "package.json").read_text())["dependencies"]
        versions |= {program: version_of(program, "-v")
                     for program in ("node", "redis-server", "beanstalkd")}
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def describe_setting(build: Path, folder: Path, has_peers: bool) -> dict[str, str]:
    return {"Date": date.today().isoformat(), "Machine": describe_machine(folder),
            "Versions": describe_versions(build, has_peers)}
