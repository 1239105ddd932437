"""Real programs, as Debian ships them, behave as they do alone and reconcile to the word."""

import pytest

from harness import GCBLAME, ROOT, report, run, tool
from subjects import assert_reconciled

WORKLOADS = ROOT / "bench" / "workloads.sh"

# Counts from the runtime's own state as the program ends. OCAMLRUNPARAM=v=0x400 would not do: it
# changes how coqc tunes itself, and unison never reaches the code that prints it.
COUNTER = r"""
#define CAML_NAME_SPACE
#define _GNU_SOURCE
#include <caml/mlvalues.h>
#include <dlfcn.h>
#include <stdio.h>

__attribute__((destructor)) static void print_counts(void)
{
    caml_domain_state **state = dlsym(RTLD_DEFAULT, "Caml_state");
    if (state)
        fprintf(stderr, "\ncollections %ld %ld\n", (*state)->stat_minor_collections,
                (*state)->stat_major_collections);
}
"""


def collections(stderr):
    (line,) = [line for line in stderr.splitlines() if line.startswith("collections ")]
    return [int(count) for count in line.split()[1:]]


@pytest.mark.parametrize("name, plugin_folder", [
    ("ocamlopt", None), ("coqc", "plugins/ltac/"), ("menhir", None),
    ("frama-c", "src/plugins/value/"), ("unison", None)])
def test_workload(tmp_path, name, plugin_folder):
    tool(name)
    (tmp_path / "counter.c").write_text(COUNTER)
    run("cc", "-shared", "-fPIC", "-I/usr/lib/ocaml", "-o", tmp_path / "counter.so",
        tmp_path / "counter.c")
    counted = ["env", f"LD_PRELOAD={tmp_path / 'counter.so'}"]
    folder = {"GCBLAME_WORKLOADS": str(tmp_path)}

    def outcome(*prefix):
        stderr = run(WORKLOADS, "run", name, *counted, *prefix, env=folder, timeout=600).stderr
        return run(WORKLOADS, "output", name, env=folder).stdout, collections(stderr)

    plain_output, (plain_minors, plain_majors) = outcome()
    path = tmp_path / "profile.gcb"
    for verb in ["stat", "record"]:
        output, (minors, majors) = outcome(GCBLAME, verb, "-o", path, "--")
        assert output == plain_output
        # Plain runs of ocamlopt and unison differ this much: what they allocate follows the clock.
        assert minors == pytest.approx(plain_minors, rel=0.005)
        assert majors == pytest.approx(plain_majors, rel=0.1)
        figures = report(path)
        assert figures["gc"]["minor_collections"] == minors
        assert figures["gc"]["major_cycles"] == majors
    assert_reconciled(figures)
    assert figures["gaps"] == []
    if plugin_folder:
        assert any(plugin_folder in (line["file"] or "") for line in figures["lines"])
