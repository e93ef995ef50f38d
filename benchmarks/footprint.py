"""Start-up times, and the memory of a large population, through the `legup` command. Needs Linux."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import seconds

LEGUP = str(Path(sys.executable).with_name("legup"))


def run(*arguments, **environment):
    """The command's peak memory in megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([LEGUP, *arguments], cwd=folder, env=os.environ | environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_maxrss / 1024


if __name__ == "__main__":
    for world in ("platformer", "CartPole-v1"):
        one_generation = ("train", world, "--generations", "1")
        with tempfile.TemporaryDirectory() as empty:
            cold = seconds(lambda: run(*one_generation, NUMBA_CACHE_DIR=empty), 1)  # noqa: B023
        warm = seconds(lambda: run(*one_generation))  # noqa: B023
        print(f"{world}, one generation from start to exit: {warm:.2f} s; compiling first, {cold:.1f} s")
    print(f"legup --help: {seconds(lambda: run('--help')):.2f} s")
    for world, generations, more in (("platformer", 150, []), ("MiniGrid-DoorKey-8x8-v0", 5, ["--fixed-start"])):
        peak = run("train", world, "--population", "10000", "--generations", str(generations), "--keep-going", *more)
        print(f"{world}, {generations} generations of 10,000: {peak:.0f} MB at most")
