"""What a whole process costs."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: int


def timed(*arguments: object) -> Run:
    """Run Python. It may keep bytecode, which an installed package has.

    A process inherits its parent's peak memory, so a small one stands between the benchmark and what it measures.
    """
    line, environment = [sys.executable, __file__, *map(str, arguments)], os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    between = subprocess.run(line, capture_output=True, text=True, env=environment, check=False)
    if between.returncode:
        sys.exit(between.stderr)
    return Run(*json.loads(between.stdout))


def trocar(project: Path, *arguments: object) -> Run:
    return timed("-m", "trocar", "-p", project, *arguments)


def _measure(arguments: list[str]) -> Run:
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, *arguments], text=True)
    seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Run(output, round(seconds, 2), round(used.ru_utime + used.ru_stime, 2), used.ru_maxrss // 1024)


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1:])))
