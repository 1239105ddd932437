"""`serve` beside a collector's rules, an operator's other commands, and systemd."""

import collections
import contextlib
import gzip
import os
import re
import signal
import threading
import time

import pytest

from harness import BOTH_RUNTIMES, GCBLAME, ROOT, gcblame, report, run
from watched import (CHURN_WORDS, HOARD_WORDS, REMEMBER_WORDS, Server, eventually, running, serving,
                     started, steady_service)


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7f) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(data):
    """A protobuf message of numbers and bytes, as a list for each field's number."""
    found, at = collections.defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        found[key >> 3].append(value)
    return found


def packed(data):
    at = 0
    while at < len(data):
        value, at = varint(data, at)
        yield value


class Scrape:
    """As Grafana Alloy reads a profile: a stack is its addresses, and equal ones add up."""

    def __init__(self, body):
        profile = fields(gzip.decompress(body))
        text = [string.decode() for string in profile[6]]
        self.types = [text[fields(kind)[1][0]] for kind in profile[1]]
        self.time_ns, self.duration_ns = sum(profile[9]), sum(profile[10])
        self.comments = [text[index] for part in profile[13] for index in packed(part)]
        names = {row[1][0]: text[row[2][0]] for row in map(fields, profile[5])}
        places = {row[1][0]: (sum(row[3]), names[fields(row[4][0])[1][0]])
                  for row in map(fields, profile[4])}
        self.values, self.leaves = collections.Counter(), {}
        for sample in map(fields, profile[2]):
            frames = [places[location] for location in packed(sample[1][0])]
            stack = tuple(address for address, _ in frames)
            self.leaves.setdefault(stack, frames[0][1].removeprefix("Steady_service."))
            for kind, value in zip(self.types, packed(sample[2][0])):
                self.values[stack, kind] += value

    def since(self, earlier):
        """By type and function. Only Go's own totals are subtracted, and only four values fit."""
        assert len(self.types) <= 4
        sums = collections.defaultdict(collections.Counter)
        for (stack, kind), value in self.values.items():
            is_total = kind in ("alloc_objects", "alloc_space")
            sums[kind][self.leaves[stack]] += value - is_total * earlier.values[stack, kind]
        return sums


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("mode", ["--exact", "--sampled"])
def test_two_scrapes_subtract_to_each_functions_words(version, mode):
    with serving(steady_service(version), flags=["--lines", "--seed", 1, mode]) as (program,
                                                                                    server):
        def scrape_after(*orders):
            for order in (*orders, "counters"):
                program.ask(order)
            time.sleep(1.1)  # the age that totals may have
            return Scrape(server.get("/debug/pprof/allocs"))
        first = scrape_after("round", "round", "collect")
        second = scrape_after("hoard", *["round"] * 20)
        idle = scrape_after()
        promoted = Scrape(server.get("/debug/pprof/promoted"))
        window = Scrape(server.get("/debug/pprof/allocs?seconds=1"))

    allocated = second.since(first)["alloc_space"]
    for name, words in [("churn", 20 * CHURN_WORDS), ("remember", 20 * REMEMBER_WORDS),
                        ("hoard", HOARD_WORDS)]:
        deviation = (words * 30_000) ** 0.5 if mode == "--sampled" else 1
        assert allocated[name] == pytest.approx(8 * words, abs=5 * 8 * deviation)
    assert any("estimates" in comment for comment in second.comments) == (mode == "--sampled")

    again = idle.since(second)
    assert set(again) == {"alloc_space", "inuse_space"}  # the second is a level
    assert not any(again["alloc_space"][name] for name in ("churn", "remember", "hoard"))
    assert promoted.since(promoted)["promoted_space"]["hoard"] > 0

    assert first.time_ns + 1e9 < second.time_ns < idle.time_ns - 1e9 < time.time_ns()
    assert second.duration_ns == 0 < window.duration_ns and window.time_ns > idle.time_ns - 1e9


@contextlib.contextmanager
def served(version, how, flags):
    service = steady_service(version)
    if how == "launched":
        with serving(service, flags=flags) as pair:
            yield pair
    else:
        with running(service) as program, started(
                GCBLAME, "serve", "--listen", 0, *flags, "--pid", program.pid) as process:
            yield program, Server.of(process)


@contextlib.contextmanager
def under_load(program, server):
    """Keeps both busy, and gives the list of scrapes."""
    scrapes, failures, is_over = [], [], threading.Event()

    def load():
        try:
            while not is_over.wait(0.03):
                program.ask()
                scrapes.append(server.metrics())
        except Exception as failure:
            failures.append(failure)
    thread = threading.Thread(target=load)
    thread.start()
    try:
        yield scrapes
    finally:
        is_over.set()
        thread.join()
    assert not failures


def record_when_ready(path, pid, *flags, status=0):
    """serve opens its socket once it has heard from the program."""
    def attempt():
        result = gcblame("record", "-o", path, "--pid", pid, *flags, status=None)
        assert "another gcblame" not in result.stderr
        return result
    result = eventually(attempt)
    assert result.returncode == status, result.stderr
    return result.stderr


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("how, flags", [
    ("launched", ["--lines"]), ("attached", ["--lines"]), ("attached", [])])
def test_an_operator_records_and_takes_a_snapshot_beside_serve(tmp_path, version, how, flags):
    path = tmp_path / "profile.gcb"
    with served(version, how, flags) as (program, server):
        program.ask("hoard")
        with under_load(program, server) as scrapes:
            def has_the_work():
                record_when_ready(path, program.pid, "-d", 1)
                assert max(report(path)["lines"], key=lambda row: row["words"], default={}).get(
                    "function") == "Steady_service.churn"
            eventually(has_the_work)
            holders = gcblame("heap", "--pid", program.pid).stdout
        before = program.ask("counters")[0], server.metrics()
        program.ask()
        after = program.ask("counters")[0], server.metrics()

        def still_counts():
            key = 'allocated_words_total{heap="minor"}'
            assert server.metrics()[key] - before[1][key] >= after[0] - before[0]
        eventually(still_counts)

    recorded = report(path)
    assert recorded["gaps"] == [] or all("still running" in gap for gap in recorded["gaps"])
    assert "Steady_service.hoard" not in [row["function"] for row in recorded["lines"]
                                          if row["words"]]
    assert recorded["from_s"] == 0 and [row["pid"]
                                        for row in recorded["processes"]] == [program.pid]
    assert "steady_service.ml" in holders or "Steady_service" in holders
    for earlier, later in zip(scrapes, [*scrapes[1:], after[1]]):
        assert not [name for name, value in earlier.items()
                    if re.search("_total|_bucket|_count|_sum", name) and later[name] < value]


def test_a_recording_through_serve_has_exactly_what_happened_during_it(tmp_path):
    path = tmp_path / "profile.gcb"
    with serving("sh", "-c", f"{steady_service()}; exit $?",
                 flags=["--lines", "--exact"]) as (program, server):
        program.ask()
        assert "leave out --sample-words" in record_when_ready(path, program.pid, "--seed", 1,
                                                               status=125)
        for rounds, ending in [(2, "interrupt"), (3, "exit")]:
            with started(GCBLAME, "record", "-o", path, "--pid", program.pid) as recorder:
                eventually(lambda: waits_for_signals(recorder.pid))
                assert "another recording" in record_when_ready(path, program.pid, status=125)
                for _ in range(rounds):
                    program.ask()
                recorder.send_signal(signal.SIGINT) if ending == "interrupt" else program.finish()
                assert recorder.wait() == 0
            assert sum(row["words"] for row in report(path)["lines"]
                       if row["function"] == "Steady_service.churn") == rounds * CHURN_WORDS


def waits_for_signals(pid):
    with open(f"/proc/{pid}/status") as status:
        assert int(re.search(r"SigBlk:\s*(\w+)", status.read())[1], 16) >> signal.SIGINT - 1 & 1


def test_a_launched_program_without_lines_gives_totals_and_says_why(tmp_path):
    with serving(steady_service()) as (program, _):
        assert "start that with --lines" in record_when_ready(tmp_path / "p.gcb", program.pid,
                                                              "-d", 0.1)
    assert report(tmp_path / "p.gcb")["processes"][0]["pid"] == program.pid


def test_serve_outlives_a_killed_recording_and_ends_with_its_program(tmp_path):
    with served(BOTH_RUNTIMES[0], "attached", []) as (program, server):
        record_when_ready(tmp_path / "p.gcb", program.pid, "-d", 0.1)
        with started(GCBLAME, "record", "-o", tmp_path / "p.gcb", "--pid", program.pid) as recorder:
            eventually(lambda: waits_for_signals(recorder.pid))
            recorder.kill()
        eventually(lambda: gcblame("record", "-o", tmp_path / "p.gcb", "--pid", program.pid, "-d",
                                   0.1))
        with started(GCBLAME, "record", "-o", tmp_path / "p.gcb", "--pid", program.pid) as recorder:
            eventually(lambda: waits_for_signals(recorder.pid))
            program.ask()
            program.finish()
            assert recorder.wait() == server.process.wait() == 0
    assert report(tmp_path / "p.gcb")["totals"]["minor_words"] >= CHURN_WORDS


def test_another_user_gets_no_recording_and_the_port_gives_none():
    if os.geteuid():
        pytest.skip("only root can act as another user")
    with serving(steady_service(), flags=["--lines"]) as (program, server), open(GCBLAME) as binary:
        record_when_ready("/dev/null", program.pid, "-d", 0.1)
        refusal = run(f"/proc/self/fd/{binary.fileno()}", "record", "-o", "/dev/null", "--pid",
                      program.pid, user=65534, pass_fds=[binary.fileno()], cwd="/", status=125)
        assert "only for its own user and root" in refusal.stderr
        for path in ["/debug/pprof/snapshot", "/debug/pprof/record", "/heap"]:
            server.get(path, status=404)


def test_the_example_unit_counts_a_stop_as_success_and_installs_no_seccomp_filter():
    unit = (ROOT / "deploy" / "systemd" / "example.service").read_text()
    settings = dict(re.findall(r"^(\w+)=(.*)", unit.split("[Service]")[1], re.M))
    with serving(steady_service()) as (_, server):
        server.process.terminate()
        assert str(server.process.wait()) in settings["SuccessExitStatus"].split()
    # Of systemd.exec(5), these use only mounts, credentials and prctl.
    assert set(settings) <= set(
        "ExecStart SuccessExitStatus Restart User NoNewPrivileges PrivateTmp "
        "ProtectHome ProtectSystem WantedBy".split())
