"""The first finding names the cause that a program was written to have, and not once it is gone."""

import pytest

from harness import MULTICORE, SYSTEM_VERSION, build, gcblame, line_of, record, release

TROUBLES = "causes/troubles.ml"
ON_4, ON_5, ON_BOTH = ["4.14.2"], [MULTICORE], ["4.14.2", MULTICORE]
PROMOTES_WEAK_VALUES = release(MULTICORE) < (5, 4)

# The scenario, the kind of finding, the marker of its line, and the versions that have the trouble.
CASES = [
    ("forced_minor", "forced_minor", "forced_minor", ON_BOTH),
    ("custom_ratio", "off_heap_pressure", "custom_ratio", ON_BOTH),
    ("gc_speed", "off_heap_pressure", "gc_speed", ON_BOTH),
    ("large_bigarrays", "off_heap_pressure", "bigarrays", ON_BOTH),
    ("deep_stack", "deep_stack", "deep_stack", ON_5),
    ("deep_library", "deep_stack", "deep_library", ON_5),
    ("global_roots", "global_roots", "global_roots", ON_BOTH),
    ("remembered_set", "remembered_set", None, ON_BOTH),
    ("weak", "weak", "weak", ON_5 if PROMOTES_WEAK_VALUES else []),
    ("weak_dependants", "weak", "weak_dependants", ON_4),
    ("gc_stat", "explicit", "gc_stat", ON_BOTH),
    ("explicit", "explicit", "explicit", ON_BOTH),
    ("compaction", "compaction", "compaction", ON_4),
    ("compaction_check", "compaction", "compaction_check", ON_4),
    ("free_list", "free_list", None, ON_4),
    ("rare_search", "free_list", None, ON_4),
    ("promotion", "promotion", "promotion", ON_BOTH),
    ("direct_major", "direct_major", "direct_major", ON_BOTH),
    ("finalisers", "finalisers", "finalisers", ON_BOTH),
    ("last_finalisers", "finalisers", "last_finalisers", ON_BOTH),
    ("small_minor_heap", "setting", None, ON_BOTH),
    ("small_overhead", "setting", None, ON_BOTH),
    ("channels", "off_heap_pressure", "channels", [SYSTEM_VERSION]),
    ("too_many_domains", "sync", None, ON_5),
]


def troubles(version):
    more = ["causes/waiting.ml"] if version == MULTICORE else []
    return build(version, "causes/troubles_stubs.c", TROUBLES, *more)


def named(recording):
    return [(row["kind"], row["line"]) for row in recording.report["findings"]]


@pytest.mark.parametrize("scenario, kind, marker, version", [
    (*case, version) for *case, versions in CASES for version in versions])
def test_the_first_finding_names_the_cause(scenario, kind, marker, version, mode, tmp_path):
    cause = (kind, marker and line_of(TROUBLES, marker))
    assert named(record(tmp_path, troubles(version), scenario))[:1] == [cause]
    assert cause not in named(record(tmp_path, troubles(version), scenario, "fixed", name="b.gcb"))


@pytest.mark.parametrize("version", ON_BOTH)
def test_only_ephemerons_that_need_many_passes_are_said_to_stall(version, mode, tmp_path):
    stalled = record(tmp_path, troubles(version), "ephemerons")
    assert named(stalled)[0] == ("ephemerons", line_of(TROUBLES, "ephemerons"))
    assert "hold up marking" in stalled.report["findings"][0]["text"]
    # One pass a cycle remains. Where memory is slow, that is worth a finding, though not the first.
    held = record(tmp_path, troubles(version), "ephemerons", "fixed", name="b.gcb")
    assert named(held)[0][0] == "promotion"
    assert "hold up marking" not in " ".join(held.report["hints"])


def test_a_search_of_the_free_list_is_blamed_on_the_line_that_promotes(tmp_path):
    rows = record(tmp_path, troubles(ON_4[0]), "rare_search").report["callers"]
    dearest = max(rows, key=lambda row: row["share_of_gc"])
    assert dearest["line"] == line_of(TROUBLES, "rare_search")


@pytest.mark.parametrize("version", ON_4 if PROMOTES_WEAK_VALUES else ON_BOTH)
def test_a_weak_table_is_not_blamed_where_it_promotes_nothing(version, tmp_path):
    recording = record(tmp_path, troubles(version), "weak")
    totals = recording.report["totals"]
    assert totals["promoted_words"] < 0.05 * totals["minor_words"]
    assert "weak" not in dict(named(recording))


@pytest.mark.parametrize("version", ON_BOTH)
def test_a_healthy_program_gets_no_finding(version, mode, tmp_path):
    figures = record(tmp_path, troubles(version), "healthy").report
    assert figures["findings"] == figures["hints"] == []


@pytest.mark.parametrize("version", ON_BOTH)
def test_the_remedy_for_blocks_that_only_just_survive_ends_their_promotion(version, tmp_path):
    before = record(tmp_path, troubles(version), "barely").report
    setting = before["findings"][0]["text"].split("OCAMLRUNPARAM=")[1].rstrip(".")
    after = record(tmp_path, troubles(version), "barely", name="after.gcb",
                   env={"OCAMLRUNPARAM": setting}).report
    assert after["totals"]["promoted_words"] < before["totals"]["promoted_words"] / 3
    kept = record(tmp_path, troubles(version), "promotion", name="kept.gcb").report
    assert "OCAMLRUNPARAM" not in kept["findings"][0]["text"]


@pytest.mark.parametrize("version", ON_BOTH)
@pytest.mark.parametrize("scenario, words", [
    ("queue", "already dead"), ("lazy_stream", "already dead"), ("temporary_array", "already dead"),
    ("list_append", "reverse once"), ("string_append", "use a Buffer"),
    ("large_buffer", "create it small"), ("unmarshal", "Unmarshal once")])
def test_the_remedy_fits_the_mechanism(scenario, words, version, tmp_path):
    recording = record(tmp_path, troubles(version), scenario, env={"SCALE": "3"})
    first = recording.report["findings"][0]
    assert first["line"] == line_of(TROUBLES, scenario) and words in first["text"]


@pytest.mark.parametrize("version", ON_BOTH)
@pytest.mark.parametrize("minor_heaps", [0.3, 1, 2])
def test_blocks_that_are_alive_when_promoted_are_not_called_dead(minor_heaps, version, tmp_path):
    hints = record(tmp_path, troubles(version), "outliving", minor_heaps).report["hints"]
    assert hints and "already dead" not in " ".join(hints)


@pytest.mark.parametrize("version", ON_BOTH)
def test_the_stacks_of_waiting_threads_are_told_from_a_recursion(version, tmp_path):
    program = build(version, "causes/sleepers.ml", libraries=["unix", "threads"])
    assert "threads that wait" in record(tmp_path, program).report["hints"][0]
    assert "deep_stack" not in dict(named(record(tmp_path, troubles(version), "last_finalisers")))


def test_a_long_list_map_is_charged_to_its_caller(mode, tmp_path):
    rows = record(tmp_path, troubles("4.14.2"), "long_map").report["callers"]
    (row,) = [row for row in rows if (row["file"], row["line"]) == (
        "troubles.ml", line_of(TROUBLES, "long_map"))]
    assert row["words"] == pytest.approx(100 * 100_000 * 3, abs=5 * row["words_error"])
    assert not any(row["words"] for row in rows if row["function"] == "Stdlib.List.map")


def test_a_compaction_is_traced_to_what_swelled_the_heap_and_not_to_what_was_running(tmp_path):
    recording = record(tmp_path, troubles("4.14.2"), "compaction")
    pauses = [row for row in recording.report["longest_pauses"]
              if row["cause"]["kind"] == "compaction"]
    assert {row["cause"]["line"] for row in pauses} == {line_of(TROUBLES, "compaction")}
    text = gcblame("report", "--by", "pause", recording.path).stdout
    assert f"troubles.ml:{line_of(TROUBLES, 'compaction')}" in text


@pytest.mark.parametrize("scenario, cause, version", [
    ("deep_stack", "stacks", MULTICORE), ("global_roots", "global_roots", "4.14.2"),
    ("global_roots", "global_roots", MULTICORE), ("remembered_set", "remembered_set", "4.14.2"),
    ("remembered_set", "remembered_set", MULTICORE), ("gc_stat", "gc_stat", "4.14.2")])
def test_stat_times_the_one_thing_that_the_collector_has_to_do(scenario, cause, version, tmp_path):
    gc = record(tmp_path, troubles(version), scenario, verb="stat").report["gc"]
    assert max(gc["causes_s"], key=lambda name: gc["causes_s"][name] or 0) == cause
    assert gc["cpu_s"] / 2 < gc["causes_s"][cause] <= gc["cpu_s"]
