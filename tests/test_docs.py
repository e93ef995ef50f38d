import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def marked(paths):
    """Those that import Stable-Baselines3 run with the extras."""
    for path in paths:
        needs_it = re.search(r"^from stable_baselines3", path.read_text("utf-8"), re.MULTILINE)
        yield pytest.param(path, id=path.name, marks=[pytest.mark.extra] if needs_it else [])


@pytest.mark.parametrize("page", [*marked(PAGES)])
def test_a_pages_examples_run_and_its_links_lead_somewhere(page):
    text, names = page.read_text("utf-8"), {"__name__": "example"}
    for name, content in re.findall(r"`([\w-]+\.(?:txt|toml))`:\n\n```\w*\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(content)
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    for link in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"`[^`\n]+`", "", text)):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("script", [*marked(sorted(ROOT.glob("examples/*.py")))])
def test_an_example_runs(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
