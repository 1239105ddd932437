"""`gcblame heap`: what holders retain, against the runtime's own count and against brute force."""

import contextlib
import json
import os
import random
import resource
import time
import uuid

import pytest

from harness import (BOTH_RUNTIMES, GCBLAME, MULTICORE, ROOT, SYSTEM_VERSION, VERSIONS, build,
                     gcblame, line_of, missing, report, run, tool)
from snapshots import disturbed_snapshot, harm_done
from subjects import wait_until
from visits import is_asleep, need_tracing, proc, started

HOLDINGS = "heap/holdings.ml"
CELL_WORDS = 3
ROOTS = 6


@pytest.fixture(autouse=True)
def tracing():
    need_tracing()


@contextlib.contextmanager
def waiting(*command):
    """Gives the process, and the sizes that it printed."""
    with started(*command) as process:
        lines = iter(process.stdout.readline, b"ready\n")
        sizes = {name.decode(): int(words) for name, words in map(bytes.split, lines)}
        wait_until(lambda: is_asleep(process.pid))
        yield process, sizes


def holdings(version):
    return waiting(build(version, "heap/holdings_stubs.c", HOLDINGS, libraries=("unix", "threads")))


def snapshot(pid, *flags):
    return json.loads(gcblame("heap", "--json", "--top", 0, "--pid", pid, *flags).stdout)


def largest(figures, **wanted):
    return next(row for row in figures["holders"] if wanted.items() <= row.items())


def top_level(figures, marker, source=HOLDINGS):
    return largest(figures, kind="global", file=source.split("/")[1], line=line_of(source, marker))


@pytest.mark.parametrize("version", VERSIONS)
def test_each_kind_of_root_retains_what_the_runtime_counts(version):
    with holdings(version) as (process, sizes):
        figures = snapshot(process.pid)
        assert process.communicate(b"\n")[0] == b"70000\n" and process.returncode == 0
    for name in "table list tree ring callbacks slices".split():
        assert top_level(figures, name)["retained_words"] == sizes[name], name
    for name in "hold_in_main", "hold_in_thread":
        row = largest(figures, kind="stack", function=f"Holdings.{name}")
        # input_line has a closure on the stack.
        assert 0 <= row["retained_words"] - sizes[name] <= (6 if name == "hold_in_main" else 0)
    assert largest(figures, kind="c_root")["retained_words"] == sizes["c_root"]
    # The rest of each is a closure, or the key.
    assert 0 < largest(figures, kind="finaliser")["retained_words"] - sizes["finaliser"] <= 5
    assert 0 < top_level(figures, "infix")["retained_words"] - 700 * CELL_WORDS <= 8
    assert 0 <= top_level(figures, "key")["retained_words"] - 17_000 * CELL_WORDS <= 2

    # A sliced buffer's size is malloc's, which rounds it up.
    assert 0 <= top_level(figures, "slices")["retained_off_heap_bytes"] - 3_000_000 < (
        resource.getpagesize())
    shared = largest(figures, kind="shared")
    assert shared["retained_words"] == 9000 * CELL_WORDS
    assert {row["line"] for row in shared["sharers"]} == {
        line_of(HOLDINGS, "left"), line_of(HOLDINGS, "right")}
    assert top_level(figures, "list")["path"] == ["list of 50,000"]
    assert f"(holdings.ml:{line_of(HOLDINGS, 'callback')})" in top_level(
        figures, "callbacks")["path"][-1]

    # What only a weak array and a dead key's ephemeron point to is in no figure.
    live_words = sum(row["retained_words"] for row in figures["holders"])
    assert live_words * 8 == figures["memory"]["live_bytes"] and live_words < 400_000 * CELL_WORDS
    assert sum(row["share_of_marking"] for row in figures["holders"]) == pytest.approx(1, abs=0.05)
    assert figures["findings"] == []


def test_suspended_fibers_and_a_running_domain_hold_what_is_on_their_stacks():
    with waiting(build(MULTICORE, "heap/fibers.ml", libraries=("unix",)), "hold", "50") as (
            process, _):
        figures = snapshot(process.pid)
    queue = top_level(figures, "waiting", "heap/fibers.ml")
    assert 0 < queue["retained_words"] - 50 * 1000 * CELL_WORDS <= 50 * 20
    assert "50 fibers in Fibers.work" in " ".join(queue["path"])
    assert (figures["snapshot"]["fibers"], figures["snapshot"]["dropped_fibers"]) == (50, 0)
    domain = largest(figures, kind="stack", function="Fibers.hold_in_domain")
    assert 0 <= domain["retained_words"] - 7000 * CELL_WORDS <= 2


def test_no_output_holds_the_programs_data_and_exports_add_up(tmp_path):
    profile, graph = tmp_path / "heap.gcb", tmp_path / "graph.heapsnapshot"
    with holdings(SYSTEM_VERSION) as (process, sizes):
        text = gcblame("heap", "--pid", process.pid, "-o", profile, "--snapshot", graph).stdout
    assert "Holdings.table" in text and "--duration" in text
    assert text == gcblame("report", "--by", "holder", profile).stdout
    folded = gcblame("export", "--by", "holder", "--format", "folded", "-o", "-", profile).stdout
    unpacked = run(tool("zstd"), "-dcf", profile).stdout
    assert "Holdings.table" in unpacked
    for output in text, folded, unpacked, graph.read_text(), json.dumps(report(profile)):
        assert "s3cr" not in output
    rows = [line.rsplit(" ", 1) for line in folded.splitlines()]
    assert sum(int(size) for path, size in rows if "Holdings.table" in path) == 8 * sizes["table"]


def random_graph(seed):
    """Mostly a forest, with links across and back. Each block has a length of its own."""
    generator = random.Random(seed)
    count = generator.randrange(30, 300)
    edges = [[] for _ in range(count)]
    for block in range(ROOTS, count):
        edges[generator.randrange(block)].append(block)
    for _ in range(generator.choice([2, count // 10, count // 2])):
        edges[generator.randrange(count)].append(generator.randrange(count))
    lengths = generator.sample(range(100, 1000), count)
    return lengths, edges, [*range(ROOTS - 1), generator.randrange(count)]


def reachable(edges, starts, without=None):
    seen, pending = set(), list(starts)
    while pending:
        block = pending.pop()
        if block not in seen and block != without:
            seen.add(block)
            pending += edges[block]
    return seen


def snapshot_of_graph(version, lengths, edges, roots, *flags):
    rows = [[len(lengths)], *([length, *links] for length, links in zip(lengths, edges)), roots]
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    return json.loads(gcblame("heap", "--json", "--top", 0, "--at", "exit", *flags, "--",
                              build(version, "heap/random_graph.ml"), input=text).stderr)


@pytest.mark.parametrize("version", VERSIONS)
def test_random_graphs_agree_with_brute_force(version):
    first_line = line_of("heap/random_graph.ml", "root0")
    for seed in range(12):
        lengths, edges, roots = random_graph(seed)
        figures = snapshot_of_graph(version, lengths, edges, roots)
        reached = [reachable(edges, [root]) for root in roots]
        expected = {(root,): 2 for root in range(ROOTS)}  # its own array
        for block, length in enumerate(lengths):
            sharers = tuple(root for root in range(ROOTS) if block in reached[root])
            if sharers:
                key = sharers if len(sharers) <= 3 else "more"
                expected[key] = expected.get(key, 0) + length + 1
        found = {}
        for row in figures["holders"]:
            if row["module"] == "Random_graph" and first_line <= row["line"] < first_line + ROOTS:
                key = "more" if row["has_more_sharers"] else tuple(
                    sorted(each["line"] - first_line for each in row["sharers"] or [row]))
                found[key] = found.get(key, 0) + row["retained_words"]
        assert found == expected, seed


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_memlab_finds_the_same_retained_sizes(version, tmp_path):
    if not (ROOT / "tests/memlab/node_modules").exists():
        missing("memlab")
    lengths, edges, roots = random_graph(seed=3)
    graph, sizes = tmp_path / "graph.heapsnapshot", tmp_path / "sizes.json"
    figures = snapshot_of_graph(version, lengths, edges, roots, "--snapshot", graph)
    run(tool("node"), ROOT / "tests/memlab/retained.js", graph, sizes,
        env={"TMPDIR": str(tmp_path)})
    nodes = json.loads(sizes.read_text())

    ours = [row for row in figures["holders"]
            if row["kind"] == "global" and row["module"] == "Random_graph"]
    assert len(ours) >= ROOTS
    for row in ours:
        assert 8 * row["retained_words"] in [
            retained for name, _, retained in nodes if f"(random_graph.ml:{row['line']})" in name]
    everything = reachable(edges, roots)
    for block in everything:
        freed = everything - reachable(edges, roots, without=block)
        assert ["array or long record", 8 * (lengths[block] + 1),
                sum(8 * (lengths[each] + 1) for each in freed)] in nodes


def test_a_snapshot_that_would_not_fit_is_refused():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (150 << 20, 150 << 20))
    if b"__asan_init" in GCBLAME.read_bytes():
        pytest.skip("AddressSanitizer cannot start under ulimit -v")
    program = build(SYSTEM_VERSION, "heap/leaks_stubs.c", "heap/leaks.ml", libraries=("unix",))
    with waiting(program, "fragmentation", "leaky", "0", "serve") as (process, _):
        refusal = gcblame("heap", "--pid", process.pid, preexec_fn=limit, status=125).stderr
        assert "MB is left under gcblame's ulimit -v" in refusal
        assert snapshot(process.pid)["holders"]


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_busy_service_notices_nothing_whatever_is_killed(version, monkeypatch):
    # LeakSanitizer's helper could be taken for the copy, and once it is killed gcblame never ends.
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0")
    main = "heap/busy_domains.ml" if version == MULTICORE else "heap/busy_threads.ml"
    mark, generator = uuid.uuid4().hex, random.Random(1)
    with started(build(version, "heap/busy.ml", main, libraries=("unix", "threads")),
                 mark) as service:
        assert harm_done(service, mark) is None
        start = time.monotonic()
        assert disturbed_snapshot(GCBLAME, service.pid, None, 0) == (0, "")
        usual_s = time.monotonic() - start
        for victim in ["gcblame", "copy", None] * 5:
            status, errors = disturbed_snapshot(GCBLAME, service.pid, victim,
                                                generator.uniform(0, usual_s / 2))
            assert not status or victim == "gcblame" or victim and "was killed" in errors, errors
            assert harm_done(service, mark) is None
        assert "\nTracerPid:\t0\n" in proc(service.pid, "status")


@pytest.mark.parametrize("arguments, complaint", [
    (["--at", "soon", "--", "true"], "--at takes peak, exit or a time"),
    (["--at", "exit", "--pid", "999999999"], "--at is for a program that gcblame starts"),
    (["--snapshot", "-", "--", "true"], "--snapshot needs a file"),
])
def test_bad_options_are_explained(arguments, complaint):
    assert complaint in gcblame("heap", *arguments, status=125).stderr
