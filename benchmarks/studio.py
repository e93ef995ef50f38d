"""The studio in Chromium: frames a second and key-to-frame time while training runs, and what an open page costs."""

import sys
from pathlib import Path

import numpy as np
import peer_neat

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsing import Studio, chromium

TRAIN = (
    "train",
    "platformer",
    "--teacher",
    "human",
    "--full-speed",
    "--keep-going",
    "--seed",
    1,
    "--lessons",
    0,
    "--json",
)
PROBE = """
window.drawn = []; window.delays = [];
let pressedAt = null; const carrying = new Map(), send = WebSocket.prototype.send;
addEventListener("keydown", (event) => (pressedAt = event.timeStamp), true);
WebSocket.prototype.send = function (text) {
  const { type, id, keys } = JSON.parse(text);
  if (type === "play" && pressedAt && keys.length) { carrying.set(id, pressedAt); pressedAt = null; }
  if (!this.probed) this.addEventListener("message", ({ data }) => {
    const { id, result } = JSON.parse(data);
    if (result?.played) drawn.push(performance.now());
    if (carrying.has(id)) requestAnimationFrame(() => delays.push(performance.now() - carrying.get(id)));
  });
  this.probed = true;
  send.call(this, text);
};
"""
"""A delay runs from a key's event to the display frame after the one that it moved is drawn."""


def teaching(browser):
    out = peer_neat.fresh_file(".legup")
    with Studio(*TRAIN, "--inbox", "--generations", 10**6, "--patience", 900, "--out", out) as studio:
        page = browser.new_page()
        page.add_init_script(PROBE)
        page.goto(studio.url)
        page.click("#step-in")
        page.wait_for_selector("#screen:focus")
        page.press("#start", "Home")
        page.focus("#screen")
        rates = []
        for _ in range(3):
            page.evaluate("drawn.length = 0")
            for _ in range(50):
                page.keyboard.press("Space", delay=53)
                page.wait_for_timeout(67)
            times = page.evaluate("drawn")
            rates.append(1000 * (len(times) - 1) / (times[-1] - times[0]))
            page.keyboard.press("r")
            page.wait_for_selector('#lesson[data-played="0"]')
        delays = page.evaluate("delays")
        page.close()
    print(f"teaching while training runs at full speed: {np.mean(rates):.1f} frames a second (target 60)")
    print(f"key to frame, 95th percentile of {len(delays)}: {np.percentile(delays, 95):.0f} ms (target 50)")


def training_seconds(browser):
    with Studio(*TRAIN, "--generations", 600, "--out", peer_neat.fresh_file(".legup")) as studio:
        if browser:
            page = browser.new_page()
            page.goto(studio.url)
            page.click("#close", timeout=300_000)
            page.close()
        return studio.result()["seconds"]


if __name__ == "__main__":
    with chromium() as opened:
        teaching(opened)
        alone, watched = np.min([[training_seconds(None), training_seconds(opened)] for _ in range(3)], axis=0)
    print(f"600 generations: {alone:.1f} s alone, {watched:.1f} s watched, {watched / alone - 1:+.1%} (target 10%)")
