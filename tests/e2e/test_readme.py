"""The README's commands work, and the documentation's links lead somewhere."""

import os
import re
import shutil

from harness import GCBLAME, INDEXER, ROOT, SYSTEM_VERSION, build, run


def test_the_commands_of_the_readme(tmp_path):
    demo, tests, use = re.findall(r"^```sh\n(.*?)^```", (ROOT / "README.md").read_text(),
                                  re.M | re.S)
    assert tests == "scripts/test\n"  # which is how this test is run
    assert "index.ml:14" in run("bash", "-ec", demo, cwd=ROOT, timeout=1200).stderr
    shutil.copy(build(SYSTEM_VERSION, *INDEXER), tmp_path / "program")
    result = run("bash", "-ec", use, cwd=tmp_path, timeout=600,
                 env={"PATH": f"{GCBLAME.parent}:{os.environ['PATH']}"})
    assert "index.ml:14" in result.stdout
    assert (tmp_path / "report.html").stat().st_size > 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to #{anchor}"
    assert all(f"(docs/{page.name})" in (ROOT / "README.md").read_text() for page in pages)
