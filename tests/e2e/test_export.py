"""Each export is read by a real consumer, which must show the report's totals."""

import base64
import html
import json
import re
from collections import Counter, defaultdict

import pytest

from harness import (BOTH_RUNTIMES, MULTICORE, ROOT, SYSTEM_VERSION, TOOLS, build, gcblame, line_of,
                     missing, record, run, tool)

SOURCE = "sharing/parser.ml"
N = 1_000_000


@pytest.fixture(scope="module", params=BOTH_RUNTIMES)
def recording(request, tmp_path_factory):
    return record(tmp_path_factory.mktemp("export"), build(request.param, SOURCE), N)


def export(recording, kind, *flags):
    path = recording.path.with_suffix("." + kind)
    gcblame("export", "--format", kind, "-o", path, *flags, recording.path)
    return path


def all_words(report):
    return report["totals"]["minor_words"] + report["totals"]["direct_major_words"]


def pprof(path, *flags):
    go = TOOLS / "go" / "bin" / "go"
    result = run(go if go.exists() else tool("go"), "tool", "pprof", *flags, path, timeout=900,
                 env={"GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0"})
    assert result.stderr == ""
    return result.stdout


def pprof_top(path, sample_type, unit, *flags):
    """The total, and each row's own and cumulative figures by its name."""
    text = pprof(path, "-top", "-nodefraction=0", f"-sample_index={sample_type}", f"-unit={unit}",
                 *flags)
    rows = re.findall(r"^ *(\d+)[a-zB]* +\S+% +\S+% +(\d+)[a-zB]* +\S+% +(.*)$", text, re.M)
    return (int(re.search(r"of (\d+)\S* total", text)[1]),
            {name: (int(own), int(total)) for own, total, name in rows})


def test_pprof_shows_the_totals_of_the_report(recording):
    path, report = export(recording, "pprof"), recording.report
    assert pprof_top(path, "alloc_space", "B")[0] == 8 * all_words(report)
    assert pprof_top(path, "promoted_space", "B")[0] == pytest.approx(
        8 * report["totals"]["promoted_words"], abs=8 * len(report["lines"]))
    assert pprof_top(path, "inuse_space", "B")[0] == pytest.approx(
        8 * report["selected"]["live_words"], abs=8 * len(report["lines"]))
    assert pprof_top(path, "gc_time", "ns")[0] == pytest.approx(1e9 * report["gc"]["cpu_s"], abs=50)
    assert pprof_top(path, "minor_collections", "count")[0] == report["gc"]["minor_collections"]


def test_pprof_has_exact_lines_and_inlined_frames(recording):
    _, rows = pprof_top(export(recording, "pprof"), "alloc_space", "B", "-lines")
    assert rows[f"Parser.parse parser.ml:{line_of(SOURCE, 'triple')}"][0] == 8 * 4 * N
    assert rows[f"Parser.pair parser.ml:{line_of(SOURCE, 'inlined')} (inline)"][0] == 8 * 3 * N
    assert rows[f"Parser.parse parser.ml:{line_of(SOURCE, 'inliner')}"] == (0, 8 * 3 * N)


def test_pprof_shows_cpu_samples_only_if_they_were_taken(recording, tmp_path):
    assert "cpu/nanoseconds" not in pprof(export(recording, "pprof"), "-raw")
    sampled = record(tmp_path, build(SYSTEM_VERSION, SOURCE), 10 * N, flags=["--cpu-rate", 1000])
    total, rows = pprof_top(export(sampled, "pprof"), "cpu", "ns")
    assert rows["Parser.parse"][1] / total == pytest.approx(
        sampled.function("Parser.parse", "total_share_of_cpu"), abs=1e-4)


def callgrind(path, event, *flags):
    """The total and each function's figure."""
    result = run(tool("callgrind_annotate"), "--threshold=100", "--show-percs=no", "--auto=no",
                 f"--show={event}", f"--sort={event}", *flags, path)
    assert result.stderr == ""
    rows = {name: int(figure.replace(",", ""))
            for figure, name in re.findall(r"^ *([\d,]+)  (.*)$", result.stdout, re.M)}
    return rows.pop("PROGRAM TOTALS"), rows


def test_callgrind_annotate_shows_the_totals_of_the_report(recording):
    path, report = export(recording, "callgrind"), recording.report
    total, rows = callgrind(path, "Words")
    assert total == sum(rows.values()) == all_words(report)
    assert rows["parser.ml:Parser.parse"] == 4 * N + 3 * N // 10
    total, rows = callgrind(path, "GcNs")
    assert total == sum(rows.values()) == pytest.approx(1e9 * report["gc"]["cpu_s"], abs=50)


def test_callgrind_counts_callees_and_recursion_once(recording):
    _, rows = callgrind(export(recording, "callgrind"), "Words", "--inclusive=yes")
    assert rows["???:(all)"] == all_words(recording.report)
    assert rows["parser.ml:Parser.parse"] == 7 * N + 3 * N // 10
    assert rows["parser.ml:Parser.nest"] == 50 * 1001


def folded(path):
    lines = [line.rsplit(" ", 1) for line in path.read_text().splitlines()]
    assert len({stack for stack, _ in lines}) == len(lines)
    return {tuple(stack.split(";")): int(figure) for stack, figure in lines}


def test_folded_stacks_add_up_to_every_functions_exact_words(recording):
    own = Counter()
    for stack, words in folded(export(recording, "folded")).items():
        own[stack[-1]] += words
    assert own.total() == all_words(recording.report)
    del own["(unattributed)"]
    assert own == {row["name"]: row["words"] for row in recording.report["functions"]
                   if row["words"]}


def test_a_focus_and_a_metric_narrow_the_export(recording):
    stacks = folded(export(recording, "folded", "--focus", "Parser.parse"))
    assert sum(stacks.values()) == 7 * N + 3 * N // 10
    stacks = folded(export(recording, "folded", "--metric", "collections"))
    assert sum(stacks.values()) == recording.report["gc"]["minor_collections"]


def test_speedscope_loads_the_folded_file(tmp_path):
    page = ROOT / "tests/speedscope/node_modules/speedscope/dist/release/index.html"
    if not page.exists():
        missing("speedscope")
    path = export(record(tmp_path, build(SYSTEM_VERSION, SOURCE), N), "folded")
    # This is how speedscope's own command hands a file to its page.
    script = tmp_path / "load.js"
    content = base64.b64encode(path.read_bytes()).decode()
    script.write_text(f'speedscope.loadFileFromBase64("{path.name}", "{content}")')
    dom = run(tool("chromium"), "--headless", "--no-sandbox", "--enable-unsafe-swiftshader",
              "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
              f"--user-data-dir={tmp_path}/browser", "--virtual-time-budget=20000", "--dump-dom",
              f"{page.as_uri()}#localProfilePath={script}&view=sandwich").stdout
    text = html.unescape(re.sub(r"(<[^>]*>)+", " ", dom))
    assert re.search(r"7,300,000 \(\S+\) +4,300,000 \(\S+\) +Parser.parse ", text)


def trace_events(path):
    """Checks every event against the Trace Event Format, and returns them by phase."""
    trace = json.loads(path.read_text())
    assert trace["displayTimeUnit"] in ("ms", "ns")
    events = defaultdict(list)
    for event in trace["traceEvents"]:
        kinds = [type(event[key]) for key in ("name", "cat", "args", "pid", "tid")]
        assert kinds == [str, str, dict, int, int] and event["ts"] >= 0
        events[event["ph"]].append(event)
    assert set(events) <= set("MXCi")
    assert all(type(value) is int for event in events["C"] for value in event["args"].values())
    assert all(event["s"] in "gpt" for event in events["i"])
    assert all(type(event["args"]["name"]) is str for event in events["M"])

    named = [(event["pid"], event["tid"]) for event in events["M"]
             if event["name"] == "thread_name"]
    assert len({tid for _, tid in named}) == len(named)
    free_from = dict.fromkeys(named, 0)
    for span in sorted(events["X"], key=lambda span: span["ts"]):
        track = span["pid"], span["tid"]
        assert span["dur"] >= 0 and span["ts"] >= free_from[track] - 0.001
        free_from[track] = span["ts"] + span["dur"]
    return events


def assert_spans_match(events, gc):
    spans = [span for span in events["X"] if not span["args"]["is_follower"]]
    assert len(spans) + sum(event["args"]["pauses"] for event in events["i"]) == gc["pauses"]
    assert max(span["dur"] for span in spans) == pytest.approx(1e6 * gc["pause_s"]["max"])


def test_the_trace_has_a_span_for_each_pause(recording):
    events, gc = trace_events(export(recording, "trace")), recording.report["gc"]
    assert_spans_match(events, gc)
    assert sum(span["args"]["minor_collections"] for span in events["X"]) == gc["minor_collections"]
    assert {event["name"] for event in events["C"]} == {"allocation", "GC", "major heap"}


def test_the_trace_has_a_track_for_each_domain(tmp_path):
    recording = record(tmp_path, build(MULTICORE, "sharing/domains.ml"), verb="stat")
    events = trace_events(export(recording, "trace"))
    assert_spans_match(events, recording.report["gc"])
    names = {event["tid"]: event["args"]["name"] for event in events["M"]
             if event["name"] == "thread_name"}
    assert {names[span["tid"]] for span in events["X"]} == {"domain 0", "domain 1"}


def test_pauses_too_many_to_keep_are_counted_in_the_trace(tmp_path):
    recording = record(tmp_path, build(SYSTEM_VERSION, SOURCE), 5 * N,
                       env={"OCAMLRUNPARAM": "s=4k"})
    assert_spans_match(trace_events(export(recording, "trace")), recording.report["gc"])


def test_a_pid_that_comes_twice_gets_two_tracks(recording):
    twice = recording.path.with_name("twice.gcb")
    gcblame("merge", "-o", twice, recording.path, recording.path)
    gcblame("export", "-f", "trace", "-o", twice.with_suffix(".json"), twice)
    assert len({span["pid"] for span in trace_events(twice.with_suffix(".json"))["X"]}) == 2


def test_hostile_names_stay_text(tmp_path):
    source = tmp_path / "hostile.ml"
    source.write_bytes(b"# 1 \"(1) a;b 'q' </script> \x1b[31m\xff $(x).ml\"\n"
                       b"let[@inline never] ( <*> ) a b = Sys.opaque_identity (a, b)\n"
                       b"let () = for i = 1 to 1_000_000 do ignore (i <*> i) done\n")
    file = r"(1) a;b 'q' </script> \x1b[31m\xff $(x).ml"
    recording = record(tmp_path, build(SYSTEM_VERSION, source), 'x\nevents: "Y" \x1b[2J')

    path = export(recording, "pprof")
    assert pprof_top(path, "alloc_space", "B")[1]["Hostile.(<*>)"][0] == 8 * 3 * N
    assert f"Hostile.(<*>) {file}:1" in pprof(path, "-raw")
    assert callgrind(export(recording, "callgrind"), "Words")[1][f"{file}:Hostile.(<*>)"] == 3 * N
    assert sum(words for stack, words in folded(export(recording, "folded")).items()
               if stack[-1] == "Hostile.(<*>)") == 3 * N
    events = trace_events(export(recording, "trace"))
    assert f"{file}:1" in {span["args"].get("line") for span in events["X"]}
    assert any(r'x\x0aevents: "Y" \x1b[2J' in event["args"]["name"] for event in events["M"])

    other = record(tmp_path, build(SYSTEM_VERSION, SOURCE), 10, name="\x1b[1m.gcb").path
    text = gcblame("diff", "--by", "line", other, recording.path).stdout
    assert f"{file}:1" in text and "\x1b" not in text
    changes = json.loads(gcblame("diff", "--json", other, recording.path).stdout)
    assert changes["lines"][0]["file"] == file


def test_the_separator_of_folded_stacks_is_escaped(tmp_path):
    source = tmp_path / "indexing.ml"
    source.write_text("let[@inline never] ( .%{;..} ) a b = Sys.opaque_identity (a, b)\n"
                      "let () = for i = 1 to 1000 do ignore (( .%{;..} ) i [||]) done\n")
    stacks = folded(export(record(tmp_path, build(SYSTEM_VERSION, source)), "folded"))
    assert sum(words for stack, words in stacks.items() if r"%{\x3b..}" in stack[-1]) == 3000


@pytest.mark.parametrize("flags, message", [
    (["-o", "out"], "choose a format"),
    (["-f", "svg", "-o", "out"], "takes one of pprof"),
    (["-f", "pprof"], "name the file to write"),
    (["-f", "pprof", "-o", "profile.gcb"], "is the profile itself"),
    (["-f", "pprof", "-o", "no/folder"], "No such file"),
    (["-f", "folded", "-o", "/dev/full"], "No space left"),
    (["-f", "folded", "-o", "out", "--metric", "cpu"], "record with --cpu"),
])
def test_a_bad_request_names_its_cause_and_harms_nothing(recording, flags, message):
    folder, before = recording.path.parent, recording.path.read_bytes()
    assert message in gcblame("export", *flags, recording.path, cwd=folder, status=2).stderr
    assert recording.path.read_bytes() == before and not (folder / "out").exists()
