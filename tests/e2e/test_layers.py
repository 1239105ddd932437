"""Includes run one way, only arch/ knows the CPU, and only agent/host/ the C library."""

import graphlib
import os
import re
from pathlib import Path

import pytest

from harness import BUILD, ROOT, run

# Each part of the agent may include those before it.
AGENT = [f"agent/{part}" for part in
         "host session domain patch stacks cpu gc alloc hooks".split()] + ["agent", "agent/attach"]

# Besides its own headers and those of base/.
MAY_INCLUDE = {
    "base": "",
    "arch": "",
    "arch/aarch64": "arch",
    "arch/x86_64": "arch",
    "unwind": "arch",
    "wire": "arch",
    "runtime": "arch",
    **{part: " ".join(["arch unwind wire runtime", *AGENT[:at]]) for at, part in enumerate(AGENT)},
    "profile": "",
    "symbols": "arch runtime",
    "plan": "arch wire runtime symbols",
    "ptrace": "arch unwind wire runtime symbols",
    "heap": "profile",
    "snapshot": "arch wire runtime symbols plan ptrace profile heap",
    "collect": "wire runtime symbols plan profile",
    "record": "arch wire runtime symbols plan ptrace collect profile heap snapshot",
    "analysis": "profile",
    "analysis/findings": "profile analysis",
    "output": "profile analysis",
    "output/findings": "profile analysis analysis/findings output",
    "output/text": "profile analysis output output/findings",
    "output/json": "profile analysis output output/findings",
    "page": "profile analysis output output/findings output/export",
    "output/html": "profile analysis output output/json page",
    "output/export": "profile analysis output output/json",
    "monitor": "profile analysis",
    "serve": "profile analysis monitor output output/export",
    "top": "profile analysis monitor output output/text",
    "tune": "record profile analysis",
    "cli": "symbols record heap snapshot profile analysis monitor serve top tune "
           "output output/text output/json output/html output/export",
}
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)
KNOWS_THE_CPU = re.compile(
    r"x86|amd64|aarch64|arm64|zydis|\bavx|<asm/|intrin\.h|__builtin_(cpu|ia32)"
    r"|user_regs|mcontext|arch_prctl|PTRACE_[GS]ETREGS"
    r"|\b(r1[0-5]|r[a-d]x|r[sbi]p|(?<!/sys/)[fg]s(_base)?)\b",
    re.IGNORECASE)

# What the compiler may call by itself, and their like: they touch nothing but their arguments.
PURE = set("memchr memcmp memcpy memmove memset strlen strncpy strstr".split())


def sources(root):
    return {str(path.relative_to(root)): path.read_text(errors="replace")
            for path in sorted(root.rglob("*.[chS]"))}


def includes(text):
    headers = [(quote, os.path.normpath(header)) for quote, header in INCLUDE.findall(text)]
    return [header for quote, header in headers
            if quote == '"' or os.path.dirname(header) in MAY_INCLUDE]


def is_allowed(name, header):
    folder, target = os.path.dirname(name), os.path.dirname(header)
    is_types_of_cpu = name == "arch/arch.h" and header.endswith("/types.h")
    return is_types_of_cpu or target in ["base", folder, *MAY_INCLUDE[folder].split()]


def violations(files):
    found = [f"{name} is in no known layer" for name in files
             if os.path.dirname(name) not in MAY_INCLUDE]
    return found or [f"{name} includes {header}" for name, text in files.items()
                     for header in includes(text) if not is_allowed(name, header)]


def cycle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def cycle_of_files(files):
    """A header and its source file count as one."""
    graph = {}
    for name, text in files.items():
        unit = os.path.splitext(name)[0]
        graph.setdefault(unit, set()).update(
            {os.path.splitext(header)[0] for header in includes(text)} - {unit})
    return cycle(graph)


def knowing_the_cpu(files):
    return [f"{name}: {found[0]}" for name, text in files.items()
            if not name.startswith("arch/") and (found := KNOWS_THE_CPU.search(text))]


def test_each_folder_includes_only_the_layers_below_it():
    assert cycle({folder: below.split() for folder, below in MAY_INCLUDE.items()}) is None
    assert violations(sources(ROOT / "src")) == []


@pytest.mark.parametrize("name, line, is_right", [
    ("output/a.c", '#include "analysis/cost.h"', True),
    ("wire/a.h", '#include "base/macros.h"\n#include <sys/mman.h>', True),
    ("analysis/a.c", '#include "output/table.h"', False),
    ("runtime/a.h", "  #  include <arch/x86_64/encode.h>", False),
    ("cli/a.c", '#include "agent/start.h"', False),
    ("agent/gc/a.c", '#include "agent/alloc/fates.h"', False),
    ("base/a.c", '#include "../profile/rows.h"', False),
    ("base/a.c", '#include "base/../profile/rows.h"', False),
    ("misc/a.c", "", False),
])
def test_an_include_against_the_direction_is_caught(name, line, is_right):
    assert len(violations({name: line})) == (0 if is_right else 1)


def test_no_file_comes_back_to_itself_through_includes():
    assert cycle_of_files(sources(ROOT / "src")) is None
    one_way = {"cli/a.c": '#include "cli/a.h"\n#include "cli/b.h"', "cli/b.h": ""}
    assert cycle_of_files(one_way) is None
    assert cycle_of_files({**one_way, "cli/b.c": '#include "cli/a.h"'})


def test_only_arch_knows_the_cpu():
    assert knowing_the_cpu(sources(ROOT / "src")) == []
    for line in ["#ifdef __x86_64__", "registers.rip", "/* r15 moves down */", "EM_AARCH64"]:
        assert knowing_the_cpu({"plan/a.c": line, "arch/a.c": line}) != []


def symbols(path, *flags):
    return {line.split()[-1] for line in run("gcc-nm", *flags, path).stdout.splitlines()}


def test_only_the_host_folder_of_the_agent_calls_the_c_library():
    imported = symbols(BUILD / "libgcblame-agent.so", "--dynamic", "--undefined-only") - PURE
    folder = BUILD / "CMakeFiles" / "gcblame-agent.dir"
    built = [path for path in folder.rglob("*.o")
             if (ROOT / path.relative_to(folder).with_suffix("")).exists()]
    callers = {path.parent for path in built if symbols(path, "--undefined-only") & imported}
    assert callers == {folder / Path("src/agent/host")}


def test_the_agent_names_no_library_and_no_version_of_a_symbol():
    """So it loads under any C library, and none of the tool's libraries is in what they share."""
    agent = BUILD / "libgcblame-agent.so"
    assert not re.search(r"\((NEEDED|VERNEED)\)", run("readelf", "--dynamic", agent).stdout)
    assert run("true", env={"LD_PRELOAD": str(agent)}).stderr == ""
