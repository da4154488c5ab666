"""What a whole process costs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: int


def timed(*arguments: object) -> Run:
    """Run Python. It may keep bytecode, which an installed package has."""
    environment, start = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        line = [sys.executable, *map(str, arguments)]
        with subprocess.Popen(line, stdout=output, stderr=messages, env=environment) as process:
            _, failed, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if failed:
            sys.exit(messages.read())
        return Run(output.read(), round(seconds, 2), round(used.ru_utime + used.ru_stime, 2), used.ru_maxrss // 1024)


def trocar(project: Path, *arguments: object) -> Run:
    return timed("-m", "trocar", "-p", project, *arguments)
