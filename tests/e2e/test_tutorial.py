"""Runs the commands of docs/tutorial.md, and checks the figures that do not depend on timing."""

import os
import re
import shutil

import pytest

from harness import GCBLAME, ROOT, report, run, tool


def test_the_tutorial_does_what_it_says(tmp_path):
    tool("dune")
    page = (ROOT / "docs" / "tutorial.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S))
    shutil.copytree(ROOT / "examples", tmp_path / "examples",
                    ignore=shutil.ignore_patterns("_build"))
    result = run("bash", "-ec", script, cwd=tmp_path,
                 env={"PATH": f"{GCBLAME.parent}:{os.environ['PATH']}"})
    assert len({line for line in result.stdout.splitlines() if line.startswith("Indexed")}) == 1

    before, after = (report(tmp_path / "indexer" / name) for name in ("before.gcb", "after.gcb"))
    culprit = before["callers"][0]
    source = (ROOT / "examples" / "indexer" / culprit["file"]).read_text().splitlines()
    assert f"```ocaml\n{source[culprit['line'] - 1]}\n```" in page
    assert f"`{culprit['file']}:{culprit['line']}` allocates less" in page
    assert f"`score.ml:{before['lines'][0]['line']}` allocates more" in page

    def promised(row):
        return [float(cell) for cell in re.search(
            rf"\| {row} \| ([\d.]+)\D*\| ([\d.]+)", page).groups()]

    totals = before["totals"], after["totals"]
    words = [total["minor_words"] + total["direct_major_words"] for total in totals]
    assert promised("Words") == pytest.approx([count / 1e6 for count in words], rel=0.05)
    assert promised("Promoted") == pytest.approx(
        [100 * total["promoted_words"] / count for total, count in zip(totals, words)], rel=0.05)
    assert promised("Heap peak") == pytest.approx(
        [8 * total["heap_peak_words"] / 1e6 for total in totals], rel=0.2)
