"""`gcblame top`, as seen and typed at in tmux."""

import contextlib
import re
import shlex
import tempfile

import pytest

from harness import BOTH_RUNTIMES, GCBLAME, gcblame, release, run, tool
from watched import eventually, running, steady_service


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words):
        return run(tool("tmux"), "-u", "-f", "/dev/null", "-S", self.socket, *words).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, pattern):
        def attempt():
            screen = self.tmux("capture-pane", "-p")
            assert re.search(pattern, screen), screen
            return screen
        return eventually(attempt)


@contextlib.contextmanager
def top(*arguments, locale="C.UTF-8"):
    """Afterwards the pane says how it exited, and whether the terminal's modes are as before."""
    command = f"LC_ALL={locale} " + shlex.join(map(str, [GCBLAME, "top", "-i", 0.1, *arguments]))
    script = (f'trap : INT; modes=$(stty -g); echo before; {command}; echo "status $?"; '
              '[ "$modes" = "$(stty -g)" ] && echo restored; read -r line')
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        terminal = Terminal(f"{folder}/tmux")
        terminal.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c", script)
        try:
            yield terminal
        finally:
            terminal.tmux("kill-server")


def first_row(function):
    return rf"GC time +alloc/s.*\n.*vice\.{function} .*vice\.ml:\d+"


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_it_shows_the_cost_and_the_culprit_and_obeys_keys(version):
    with running(steady_service(version), "forever") as program:
        with top("--pid", program.pid) as terminal:
            terminal.shows(first_row("remember"))
            screen = terminal.shows("[▁-█]{3}")
            assert f"pid {program.pid}" in screen and "OCaml %d.%d" % release(version) in screen
            for pattern in (r"GC takes [\d.]+% of CPU: minor", r"allocating [\d.]+ .B/s",
                            r"heap [\d.]+ MB", r"median .* p99 .* longest"):
                terminal.shows(pattern)
            terminal.press("w")
            terminal.shows(first_row("churn"))
            terminal.press("P")
            terminal.shows(first_row("remember"))
            terminal.press("b", "b")
            terminal.shows(r"Functions with callees(.|\n)*Steady_service\.round")
            terminal.press("q")
            terminal.shows(r"^before\n(gcblame: .*\n|.*\.\n)*status 0\nrestored")
        assert program.process.poll() is None


def collections(screen):
    return re.search(r"(\S+) minor collection", screen)[1]


def test_a_paused_screen_keeps_its_figures_through_sorting_and_resizing():
    with running(steady_service()) as program, top("--pid", program.pid) as terminal:
        terminal.shows("Waiting|minor collection")
        program.ask()
        terminal.shows(r"\b[1-9]\d* minor collections")
        terminal.press("Space")
        before = terminal.shows("PAUSED")
        for _ in range(5):
            program.ask()
        for columns, rows in ((1, 1), (20, 4), (200, 60)):
            terminal.tmux("resize-window", "-x", columns, "-y", rows)
        terminal.press("w")
        assert collections(terminal.shows(r"by words(.*\n){30,} q quit")) == collections(before)
        terminal.press("Space")
        terminal.shows(rf"\n(?!{collections(before)} )\d+ minor collections")


def test_it_draws_in_ascii_without_lines_and_leaves_at_ctrl_c():
    with running(steady_service(), "forever") as program:
        with top("--pid", program.pid, "--no-lines", locale="C") as terminal:
            assert "alloc/s" not in terminal.shows("###")
            terminal.press("C-c")
            terminal.shows("status 0\nrestored")
        assert program.process.poll() is None


def test_it_says_so_when_the_program_ends():
    with running(steady_service()) as program, top("--pid", program.pid) as terminal:
        terminal.shows("q quit")
        program.ask()
        program.finish()
        terminal.shows(r"the program has ended\n(.|\n)*status 0\nrestored")


def test_a_refusal_stays_on_the_screen():
    with running("sh", "-c", "echo $$; read -r line") as shell, top("--pid", shell.pid) as terminal:
        terminal.shows(r"before\ngcblame: (.|\n)*status 125\nrestored")


def test_it_needs_a_terminal_and_a_pid():
    with running(steady_service()) as program:
        assert "stat --interval" in gcblame("top", "--pid", program.pid, status=125).stderr
    assert "--pid" in gcblame("top", "--", "true", status=125).stderr
