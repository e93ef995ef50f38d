"""The peak memory of `legup play` as the rounds grow. Needs Linux."""

import tempfile
from pathlib import Path

from footprint import run

if __name__ == "__main__":
    for rounds, length in ((10**5, 1000), (10**8, 10**6), (10**8, 1000)):
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "length.toml")
            config.write_text(f"rounds = {rounds}\ngeneration_rounds = {length}")
            peak = run("play", "chicken", "--player", "ga-dyn", "--against", "q-learning", "--config", str(config))
        print(f"{rounds:,} rounds, with a curve of {rounds // length:,} points: {peak:.0f} MB at most")
