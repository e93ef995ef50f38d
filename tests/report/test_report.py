import re
from pathlib import Path

import own
import pytest
from PIL import Image

import legup
from legup.report.comparison import grouped
from legup.report.page import write_report
from legup.report.replay import save_replay


def test_a_report_stands_alone_and_keeps_names_as_text():
    name = "<script>$a$&.txt"
    Path(name).write_text("S....F\n######")
    write_report(
        [legup.train(world, generations=2, population=9, seed=1) for world in (name, "CartPole-v1")], Path("r.html")
    )
    page = Path("r.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:"] * 9


def test_a_report_says_why_there_is_no_replay():
    write_report([legup.train(own.Lock, generations=2)], Path("r.html"), world=own.Lock)
    assert "cannot be drawn" in Path("r.html").read_text("utf-8")


def test_runs_are_grouped_by_what_sets_them_apart():
    runs = [legup.train("platformer", generations=1, preset=preset) for preset in ("thesis", "default", "thesis")]
    assert {name: len(group) for name, group in grouped(runs).items()} == {
        "no teacher, preset thesis": 2,
        "no teacher, preset default": 1,
    }


def test_a_network_is_drawn_with_no_other_program():
    legup.draw_network(legup.NEAT(3, 2, seed=1, num_hidden=2, feed_forward=False).ask()[0], "network.png")
    with Image.open("network.png") as picture:
        assert len(picture.getcolors(1 << 24)) > 50


@pytest.mark.extra
def test_an_mp4_replay():
    save_replay(legup.train("platformer", generations=2, seed=1), Path("champion.mp4"))
    assert Path("champion.mp4").read_bytes()[4:8] == b"ftyp"
