"""`go tool pprof` reads each endpoint of `serve --lines` over HTTP."""

import contextlib
import gzip
import re
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from harness import BOTH_RUNTIMES, SYSTEM_VERSION, TOOLS, build, missing, run
from watched import (CHURN_WORDS, HOARD_WORDS, REMEMBER_WORDS, Server, eventually, serving,
                     steady_service)


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    go = TOOLS / "go" / "bin" / "go"
    if not go.exists():
        missing("Go")
    env = {"CGO_ENABLED": "0", "PPROF_TMPDIR": str(tmp_path_factory.mktemp("pprof"))}
    pprof = run(go, "tool", "-n", "pprof", env=env, timeout=900).stdout.strip()

    def own_figures(source, endpoint, *flags):
        """By function, the largest first, in bytes or nanoseconds, of a server or a file."""
        place = f"{source.url}/debug/pprof/{endpoint}" if isinstance(source, Server) else source
        unit = "ns" if endpoint.startswith(("gc", "profile")) else "B"
        table = run(pprof, "-top", "-nodefraction=0", f"-unit={unit}", *flags, place,
                    env=env).stdout
        rows = re.findall(r"^ *(-?\d+)[\w.]* +\S+% +\S+% +\S+ +\S+% +(.*)", table, re.MULTILINE)
        return {name.removeprefix("Steady_service."): int(figure) for figure, name in rows}
    return own_figures


@pytest.fixture(params=BOTH_RUNTIMES)
def served(request):
    with serving(steady_service(request.param), flags=["--lines", "--exact", "--seed", 1]) as pair:
        yield pair


def while_ordering(program, order, fetch):
    with ThreadPoolExecutor() as pool:
        result = pool.submit(fetch)
        while not wait([result], timeout=0.03).done:
            program.ask(order)
        return result.result()


def test_allocs_adds_up_exact_bytes_since_the_start(served, top):
    program, server = served

    def has_counted(rounds):
        figures = top(server, "allocs")
        assert figures.get("churn") == pytest.approx(8 * rounds * CHURN_WORDS, abs=rounds)
        assert figures.get("remember") == pytest.approx(8 * rounds * REMEMBER_WORDS, abs=rounds)

    for rounds in (5, 10):
        for _ in range(5):
            program.ask()
        eventually(lambda: has_counted(rounds))
    assert next(iter(top(server, "promoted"))) == "remember"


def test_seconds_leaves_out_the_past_and_gc_blames_what_survives(served, top):
    program, server = served
    program.ask("hoard")
    allocs = while_ordering(program, "round", lambda: top(server, "allocs?seconds=1"))
    assert next(iter(allocs)) == "churn" and "hoard" not in allocs
    blame = while_ordering(program, "round", lambda: top(server, "gc", "-seconds=2"))
    assert next(iter(blame)) == "remember"


def test_the_sparing_rate_without_a_seed_still_finds_what_survives(top):
    with serving(steady_service(BOTH_RUNTIMES[0]), flags=["--lines"]) as (program, server):
        blame = while_ordering(program, "round", lambda: top(server, "gc", "-seconds=2"))
    assert next(iter(blame)) == "remember"


def test_heap_shows_what_is_live_and_with_seconds_how_that_changed(served, top, tmp_path):
    program, server = served
    assert b"major cycle" in server.get("/debug/pprof/heap", status=503)
    program.ask("hoard")
    hoard_bytes = pytest.approx(8 * HOARD_WORDS, rel=0.3)  # 6 deviations of 400 samples

    def shows_hoard():
        assert top(server, "heap").get("hoard") == hoard_bytes
    eventually(shows_hoard)
    shows_hoard()  # a level does not add up

    with contextlib.closing(server.send("/debug/pprof/heap?seconds=3")) as waiting:
        server.get("/debug/pprof/gc")  # requests begin in order
        program.ask("release")
        (tmp_path / "change").write_bytes(waiting.getresponse().read())
    assert -top(tmp_path / "change", "heap")["hoard"] == hoard_bytes
    assert not top(server, "heap").get("hoard")


def test_profile_names_the_function_that_computes(served, top):
    program, server = served
    figures = while_ordering(program, "spin", lambda: top(server, "profile?seconds=1"))
    assert next(iter(figures)) == "spin"


def test_endless_new_stacks_lose_no_words_and_stay_within_64_mb(top):
    service = build(SYSTEM_VERSION, "endless_stacks.ml", libraries=("unix",))
    with serving(service, flags=["--lines", "--exact", "--sample-words", 100]) as (program, server):
        rounds = 0
        while b"distinct stacks" not in gzip.decompress(
                eventually(lambda: server.get("/debug/pprof/gc"))):
            program.ask()
            rounds += 1
            assert rounds < 200

        def has_counted():
            figure = top(server, "allocs").get("Endless_stacks.descend")
            assert figure == pytest.approx(8 * 300_000 * rounds, abs=8 * rounds)
        eventually(has_counted)
        if b"libasan" not in Path(f"/proc/{server.process.pid}/maps").read_bytes():
            assert sum(map(peak_resident_bytes, (server.process.pid, program.pid))) < 64e6


def peak_resident_bytes(pid):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
