#!/usr/bin/python3
"""Runs the benchmarks that docs/figures.md names, and puts what they print into that page."""

import argparse
import re
import shlex
import subprocess

from measure import ROOT

PAGE = ROOT / "docs" / "figures.md"
BLOCK = re.compile(r"^`(bench/(\w+)\.py[^`]*)`:\n.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)

# By how their titles begin. Whoever wants these runs the benchmark.
LEFT_OUT = ("Size of the profile", "Peak memory of the program", "ms added to", "A service under")
TITLE_ONLY = ("Programs that shaped",)
TABLE = re.compile(r"^(.+)\n\n((?:\|.*\n)+)\n?", re.MULTILINE)


def shortened(table: re.Match[str]) -> str:
    title, rows = table.groups()
    if title.startswith(LEFT_OUT):
        return ""
    if title.startswith(TITLE_ONLY):
        return f"{title}\n\n"
    return f"{title}\n\n" + re.sub(r" ?-{3,} ?", "---", re.sub(r"  +", " ", rows)) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as overhead (default: all)")
    names = parser.parse_args().names
    blocks = list(BLOCK.finditer(PAGE.read_text()))
    for unknown in set(names) - {block[2] for block in blocks}:
        parser.error(f"{PAGE.name} has no figures of bench/{unknown}.py")
    for block in blocks:
        if not names or block[2] in names:
            output = subprocess.check_output(shlex.split(block[1]), cwd=ROOT, text=True)
            output = TABLE.sub(shortened, output).strip()
            PAGE.write_text(PAGE.read_text().replace(
                block[0], f"`{block[1]}`:\n{output}\n<!-- end -->"))


if __name__ == "__main__":
    main()
