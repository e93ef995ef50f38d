"""How long the reproductions take, and how a study scales. Name sections to run only those. It needs two idle cores."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import psutil

LEGUP = [sys.executable, "-m", "legup"]
TINY = 'games = ["chicken"]\n[settings]\nplayer = "ga-dyn-stop"\nagainst = "q-learning"\nrounds = 10_000\n'
LONGER = 'games = ["chicken"]\n[settings]\nplayer = "ga-dyn"\nagainst = "q-learning"\nrounds = 20_000_000\n'
LONGER += "generation_rounds = 200_000\n"

# Runs a study, and prints its own processor time between the first batch going out and the last being saved.
COORDINATOR = """
import json, sys, time, legup
from legup.studies import running
marks, batches, take = [], [], running._Queue.take
running._Queue.take = lambda queue: batches.append(1) or take(queue)
legup.study(**json.loads(sys.argv[1]), watch=lambda *_: marks.append(time.process_time()))
print(json.dumps([marks[-1] - marks[0], len(batches)]))
"""


def measured(*command):
    """Wall seconds, standard output, and the peak megabytes of the process and of its largest child."""
    started, peaks = time.perf_counter(), [0, 0]
    with tempfile.TemporaryFile() as out:
        process = psutil.Popen(list(map(str, command)), stdout=out, stderr=subprocess.DEVNULL)
        while True:
            try:
                assert process.wait(0.2) == 0, command
                break
            except psutil.TimeoutExpired:
                try:
                    sizes = [one.memory_info().rss / 1e6 for one in (process, *process.children())]
                    peaks = [max(peaks[0], sizes[0]), max(peaks[1], 0, *sizes[1:])]
                except psutil.NoSuchProcess:
                    pass
        seconds = time.perf_counter() - started
        out.seek(0)
        return seconds, out.read().decode(), *peaks


def fresh():
    return tempfile.mkdtemp(dir=".")


def verdict(met):
    return "" if met else ", MISSED"


def reproductions():
    for paper, target in (("matrix-games", 20), ("guided-learning", 240)):
        measured(*LEGUP, "reproduce", paper, "--quick", "--workers", 1, "--out", fresh())  # so that kernels are cached
        seconds, *_ = measured(*LEGUP, "reproduce", paper, "--workers", 2, "--out", fresh())
        print(f"legup reproduce {paper}: {seconds:.1f} s (target {target} s{verdict(seconds < target)})", flush=True)


def workers():
    """The control is two one-worker studies of half the seeds each, at once: all that the two cores can give."""
    measured(*LEGUP, "reproduce", "guided-learning", "--copy", "thesis.toml")

    def command(count, seeds):
        return [
            *LEGUP,
            "study",
            "thesis.toml",
            "--no-report",
            "--seeds",
            str(seeds),
            "--workers",
            str(count),
            "--out",
            fresh(),
        ]

    one, two = (measured(*command(count, 120))[0] for count in (1, 2))
    print(f"360 platformer runs, from start to exit: {one:.1f} s on one worker, {two:.1f} s on two: ", end="")
    print(f"{one / two:.2f} times (target 1.8{verdict(one / two >= 1.8)})", flush=True)
    with subprocess.Popen(command(1, 60), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        apart = measured(*command(1, 60))[0]
    print(f"Two separate studies of 180 at once: {apart:.1f} s, {one / apart:.2f} times", flush=True)


def coordinated(text, seeds, **options):
    """The coordinator's processor seconds, the batches, and what `measured` gives."""
    Path("study.toml").write_text(text)
    keys = {"file": "study.toml", "seeds": seeds, "out": fresh()} | options
    seconds, printed, *peaks = measured(sys.executable, "-c", COORDINATOR, json.dumps(keys))
    return *json.loads(printed), seconds, *peaks, Path(keys["out"])


def limits(where, tiny, longer, runs):
    """Two studies, of many runs in a batch and of one, give the cost of a batch and of a run."""
    (many, few_batches), (single, batches) = tiny[:2], longer[:2]
    run = (many - few_batches * single / batches) / (runs - few_batches)
    batch = single / batches - run
    size = runs / few_batches
    print(f"{where}: the coordinator spends {1e3 * batch:.2f} ms on a batch and {1e6 * run:.0f} us on a run.", end=" ")
    print(f"It is full at {0.25 / (batch + size * run):.0f} workers with {size:.0f} tiny runs in a batch,", end=" ")
    print(
        f"{0.25 / (batch + run):.0f} with runs of 0.25 s, and {10 / (batch + run):,.0f} with runs of 10 s", flush=True
    )


def scale():
    print("| Runs | Wall, s | Coordinator's CPU, s | Its MB | A worker's MB | File, MB | Report, s | Its MB |")
    for runs in (1000, 10_000, 40_000):
        cpu, _, seconds, own, worker, folder = tiny = coordinated(TINY, runs, workers=2)
        size = (folder / "results.study").stat().st_size / 1e6
        report, _, mb, _ = measured(*LEGUP, "report", folder)
        cells = f"{runs:,}", f"{seconds:.1f}", f"{cpu:.2f}", f"{own:.0f}", f"{worker:.0f}", f"{size:.1f}"
        print("|", " | ".join([*cells, f"{report:.1f}", f"{mb:.0f}"]), "|", flush=True)
    limits("Local", tiny, coordinated(LONGER, 60, workers=2), runs)


def cluster():
    def dask(*arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = psutil.Popen([sys.executable, "-m", "dask", *arguments, *loopback], stderr=subprocess.DEVNULL)
        stack.callback(process.wait)
        stack.callback(process.terminate)
        return process

    with ExitStack() as stack:
        scheduler, file = dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json"), Path("scheduler.json")
        for _ in range(2):
            dask("worker", "--scheduler-file", file.name, "--nthreads", "1", "--no-nanny")
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        coordinated(TINY, 500, scheduler=address)
        tiny, before = coordinated(TINY, 10_000, scheduler=address), sum(scheduler.cpu_times()[:2])
        longer = coordinated(LONGER, 60, scheduler=address)
        share = (sum(scheduler.cpu_times()[:2]) - before) / longer[1]
    print(
        f"10,000 tiny runs on two Dask workers: {tiny[2]:.1f} s. The scheduler spends {1e3 * share:.1f} ms on a batch"
    )
    limits("Dask", tiny, longer, 10_000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for section in sys.argv[1:] or ("reproductions", "workers", "scale", "cluster"):
            globals()[section]()
