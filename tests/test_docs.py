import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page):
    text, names = page.read_text("utf-8"), {"__name__": "example"}
    for name, content in re.findall(r"`([\w-]+\.(?:txt|toml))`:\n\n```\w*\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(content)
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    for link in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"`[^`\n]+`", "", text)):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda script: script.name)
def test_an_example_runs(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
