"""Running legup with its studio, and opening the page in the Chromium that is on the PATH."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class Studio:
    def __init__(self, *arguments, script=None):
        command = [
            sys.executable,
            *(["-c", script] if script else ["-m", "legup", *map(str, arguments), "--no-browser"]),
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        said = []
        for line in self.process.stderr:
            said.append(line)
            if found := re.search(r"http://\S+", line):
                self.url = found[0]
                return
        raise AssertionError("".join(said))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def result(self):
        """The JSON that the command prints when it ends."""
        out, said = self.process.communicate(timeout=120)
        assert self.process.returncode == 0 and "Traceback" not in said, said
        return json.loads(out)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    assert shutil.which("chromium"), "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
