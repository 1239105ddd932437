"""What only the emulated machine of scripts/test-arm64 can show."""

import os
import platform
from pathlib import Path

import pytest

from harness import BOTH_RUNTIMES, GCBLAME, INDEXER, SYSTEM_VERSION, Recording, build, gcblame, run
from subjects import assert_steps, family
from visits import Visited, build_visited, started

pytestmark = pytest.mark.skipif(
    platform.machine() != "aarch64" or "GCBLAME_RELEASE" not in os.environ,
    reason="they run in scripts/test-arm64")
both_runtimes = pytest.mark.parametrize("version", BOTH_RUNTIMES)


def test_exact_words_are_refused():
    assert "--exact is not available" in run(GCBLAME, "run", "--exact", "true", status=125).stderr


@both_runtimes
def test_the_download_samples_by_default_and_says_so(tmp_path, version):
    run("tar", "-xf", os.environ["GCBLAME_RELEASE"], "-C", tmp_path, "--strip-components", 1)
    result = run(tmp_path / "bin/gcblame", "run", "--", family(version), "children", cwd=tmp_path)
    assert "there is no --exact, so words were sampled" in result.stderr
    assert_steps(Recording(tmp_path / "gcblame.gcb", "", ""))


@both_runtimes
def test_a_static_program_gets_the_bare_agent(tmp_path, version):
    program = build(version, *INDEXER, flags=("-g", "-ccopt", "-static"), strip=False)
    assert "index.ml:14" in gcblame("run", "--cpu", "--", program, 20, cwd=tmp_path).stderr


@pytest.mark.parametrize("version", [SYSTEM_VERSION])  # whose loader any user may run
def test_each_setting_of_yama_is_named_with_its_remedy(version):
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    stat = [GCBLAME, "stat", "--duration", "1ms", "--pid"]
    with started(build_visited(version), **nobody) as process:
        program = Visited(process)
        for scope, remedy in enumerate([None, "sysctl kernel.yama.ptrace_scope=0", "sudo",
                                        "start the program under gcblame"]):
            Path("/proc/sys/kernel/yama/ptrace_scope").write_text(str(scope))
            message = run(*stat, program.pid, status=125 if remedy else 0, **nobody).stderr
            if remedy:
                assert f"kernel.yama.ptrace_scope is {scope}" in message and remedy in message
            run(*stat, program.pid, status=125 if scope == 3 else 0)
        program.ask("ping")
