"""The man pages, the completion scripts and docs/commands.md agree with --help."""

import os
import re
import subprocess

import pytest

from harness import BUILD, ROOT, gcblame, run, tool

MANUAL = BUILD / "manual"
COMMANDS = re.findall(r"^  ([a-z]+) ", gcblame("--help").stdout, re.MULTILINE)


def test_the_command_reference_is_current():
    current = (ROOT / "docs" / "commands.md").read_text() == (MANUAL / "commands.md").read_text()
    assert current, "docs/commands.md is stale; run: cmake --build build --target docs"


def man(page):
    text = run(tool("mandoc"), "-T", "ascii", "-W", "error", MANUAL / f"{page}.1").stdout
    return re.sub(r".\x08", "", text)


def test_the_first_man_page_leads_to_the_others():
    assert {"run", "report"} <= set(COMMANDS)
    assert re.findall(r"gcblame-(\w+)\(1\)", man("gcblame")) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_a_man_page_says_all_that_help_says(command):
    page = "".join(man(f"gcblame-{command}").split())
    for line in gcblame(command, "--help").stdout.splitlines():
        assert "".join(re.sub("^(Usage|Options):", "", line).split()) in page


SHELLS = {
    "bash": (["--norc", "--noprofile", "-i"], f"source '{MANUAL}/gcblame.bash'"),
    "zsh": (["-f", "-i"], f"fpath+='{MANUAL}'; autoload compinit; compinit -u -D"),
}
# What is typed, with a tab for each press of that key, and what the shell must make of it.
TYPED = {
    "repo\t": "report",
    "--vers\t": "--version",
    "report --js\t": "report --json",
    "report --by fu\t": "report --by function",
    "report --by=fu\t": "report --by=function",
    "report --top 3 old\t": "report --top 3 older.gcb",
    "report older.gcb --js\t": "report older.gcb --json",
    "report --top old\t": "report --top old",
    "record -o old\t": "record -o older.gcb",
    "run --by mod\t -- indexe\t old\t": "run --by module -- indexer older.gcb",
    "run -- ./bin/ind\t": "run -- ./bin/indexer",
    "run indexer --js\t": "run indexer --js",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion_in_a_real_shell(tmp_path, shell):
    options, setup = SHELLS[shell]
    (tmp_path / "older.gcb").touch()
    (tmp_path / "bin").mkdir()
    for name in ("gcblame", "indexer"):
        (tmp_path / "bin" / name).write_text('#!/bin/sh\necho "<got $*>"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    terminal, its_end = os.openpty()
    process = subprocess.Popen(
        [tool("timeout"), "60", tool("setsid"), "-c", "-w", tool(shell), *options], cwd=tmp_path,
        stdin=its_end, stdout=its_end, stderr=its_end,
        env={"PATH": str(tmp_path / "bin"), "TERM": "xterm", "HOME": str(tmp_path)})
    os.close(its_end)

    def enter(line):
        os.write(terminal, line.encode() + b"\n")
        shown = b""
        while not (found := re.search(rb"<got (.*?)>.*\x1b\[\?2004h", shown, re.DOTALL)):
            shown += os.read(terminal, 4096)
        return found[1].decode()

    try:
        enter(f"{setup}; gcblame ready")
        assert {typed: enter("gcblame " + typed) for typed in TYPED} == TYPED
    finally:
        os.close(terminal)
        process.wait()
