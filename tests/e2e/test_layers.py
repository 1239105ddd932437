"""Includes run one way, and the agent brings nothing but libc into a program."""

import os
import re

import pytest

from harness import BUILD, ROOT, run

# Besides its own headers and those of base/.
MAY_INCLUDE = {
    "base": "",
    "wire": "",
    "runtime": "",
    "x86_64": "wire",
    "agent": "wire runtime x86_64",
    "profile": "",
    "symbols": "runtime",
    "record": "wire runtime x86_64 symbols profile",
    "analysis": "profile",
    "output": "profile analysis",
    "monitor": "profile analysis",
    "serve": "profile analysis output monitor",
    "top": "profile analysis output monitor",
    "tune": "record profile analysis",
    "cli": "wire runtime x86_64 profile symbols record analysis output monitor serve top tune",
}
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)


def violations(source_root):
    found = []
    for path in sorted(source_root.rglob("*.*")):
        name = path.relative_to(source_root)
        folder = name.parts[0]
        if folder not in MAY_INCLUDE:
            found.append(f"{name} is in no known layer")
            continue
        for quote, header in INCLUDE.findall(path.read_text(errors="replace")):
            target = os.path.normpath(header).split("/")[0]
            is_ours = quote == '"' or target in MAY_INCLUDE
            if is_ours and target not in ["base", folder, *MAY_INCLUDE[folder].split()]:
                found.append(f"{name} includes {header}")
    return found


def test_each_folder_includes_only_the_layers_below_it():
    assert violations(ROOT / "src") == []


@pytest.mark.parametrize("name, line, is_allowed", [
    ("output/a.c", '#include "analysis/cost.h"', True),
    ("wire/a.h", '#include "base/macros.h"\n#include <sys/mman.h>', True),
    ("analysis/a.c", '#include "output/table.h"', False),
    ("runtime/a.h", "  #  include <x86_64/sites.h>", False),
    ("cli/a.c", '#include "agent/agent.h"', False),
    ("base/a.c", '#include "../profile/rows.h"', False),
    ("base/a.c", '#include "base/../profile/rows.h"', False),
    ("misc/a.c", "", False),
])
def test_an_include_against_the_direction_is_caught(tmp_path, name, line, is_allowed):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text(line)
    assert len(violations(tmp_path)) == (0 if is_allowed else 1)


def test_the_agent_needs_only_libc():
    """This also keeps the tool's libraries out of the files that it shares with the agent."""
    agent = BUILD / "libgcblame-agent.so"
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", agent).stdout)
    assert set(needed) - {"ld-linux-x86-64.so.2"} == {"libc.so.6"}
    assert "undefined symbol" not in run("ldd", "-r", agent).stdout
