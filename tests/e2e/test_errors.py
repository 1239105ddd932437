"""Each failure names its cause, and spares an earlier profile."""

import os
import shutil

import pytest

from harness import MULTICORE, SYSTEM_VERSION, build, gcblame, record, release, report
from subjects import awkward

EARLIER = b"an earlier profile"


def refused(tmp_path, *command, status=125, **options):
    """Returns the result of a recording that must make no profile."""
    path = tmp_path / "earlier.gcb"
    path.write_bytes(EARLIER)
    result = gcblame("run", "-o", path, "--", *command, status=status, **options)
    assert path.read_bytes() == EARLIER
    return result


def hello(tmp_path, version=SYSTEM_VERSION, **options):
    (tmp_path / "hello.ml").write_text('let () = print_string "hello"')
    return build(version, tmp_path / "hello.ml", **options)


def test_a_missing_command(tmp_path):
    assert "cannot run no-such-thing" in refused(tmp_path, "no-such-thing", status=127).stderr
    assert "no program to profile" in gcblame("run", status=125).stderr


def test_a_command_in_this_folder_gets_a_hint(tmp_path):
    shutil.copy(hello(tmp_path), tmp_path / "mine")
    assert "put ./ before it" in refused(tmp_path, "mine", status=127, cwd=tmp_path).stderr


def test_a_command_that_is_not_executable(tmp_path):
    (tmp_path / "text").write_text("hello")
    assert "Permission denied" in refused(tmp_path, tmp_path / "text", status=126).stderr


def test_a_program_that_is_not_ocaml(tmp_path):
    result = refused(tmp_path, "echo", "ran")
    assert result.stdout == "ran\n" and "not an OCaml program" in result.stderr
    refused(tmp_path, "sh", "-c", "exit 7", status=7)


def test_a_stripped_static_program(tmp_path):
    result = refused(tmp_path, hello(tmp_path, flags=("-ccopt", "-static")))
    assert result.stdout == "hello" and "statically linked" in result.stderr


def test_a_setgid_program(tmp_path):
    program = shutil.copy(hello(tmp_path), tmp_path / "privileged")
    groups = [group for group in ([1] if os.geteuid() == 0 else os.getgroups())
              if group != os.getegid()]
    if not groups or os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("no setgid program can be made here")
    os.chown(program, -1, groups[0])
    os.chmod(program, 0o2755)
    result = refused(tmp_path, program)
    assert result.stdout == "hello" and "setuid or setgid" in result.stderr


def with_symbols_renamed(tmp_path, version, renamings):
    content = hello(tmp_path, version).read_bytes()
    for old, new in renamings:
        assert len(old) == len(new) and old + b"\0" in content
        content = content.replace(old + b"\0", new + b"\0")
    program = tmp_path / "altered"
    program.write_bytes(content)
    program.chmod(0o755)
    return program


def test_a_runtime_without_the_marks_of_any_supported_version(tmp_path):
    program = with_symbols_renamed(tmp_path, "4.11.2",
                                   [(b"caml_memprof_start", b"caml_memprof_stark")])
    result = refused(tmp_path, program)
    assert result.stdout == "hello" and "older than 4.11" in result.stderr


def test_a_runtime_whose_code_disagrees_with_its_marks(tmp_path):
    # Without its symbol each passes for the version before, whose fields lie elsewhere.
    mark = {(5, 3): b"caml_memprof_sample_block", (5, 4): b"caml_domain_terminate",
            (5, 5): b"caml_mark_roots_stw"}[release(MULTICORE)]
    result = refused(tmp_path, with_symbols_renamed(tmp_path, MULTICORE, [(mark, mark.upper())]))
    assert result.stdout == "hello" and "laid out differently" in result.stderr


def test_a_runtime_with_the_mark_of_oxcaml(tmp_path):
    (tmp_path / "mark.c").write_text("void caml_local_realloc(void) {}")
    (tmp_path / "main.ml").write_text('let () = print_string "hello"')
    result = refused(tmp_path, build(MULTICORE, tmp_path / "mark.c", tmp_path / "main.ml"))
    assert result.stdout == "hello" and "it is OxCaml's" in result.stderr


@pytest.mark.parametrize("output", ["missing/profile.gcb", ".", "/proc/profile.gcb"])
def test_an_unwritable_output_stops_before_the_program_runs(tmp_path, output):
    result = gcblame("record", "-o", output, "--", hello(tmp_path), status=125, cwd=tmp_path)
    assert result.stdout == "" and f"cannot write {output}" in result.stderr


@pytest.mark.parametrize("flags, message", [
    (["--bogus"], "unknown option --bogus"), (["-x"], "unknown option -x"),
    (["--sample-words", "few"], "whole number"), (["--by", "colour"], "one of")])
def test_a_bad_flag_stops_before_the_program_runs(tmp_path, flags, message):
    result = gcblame("run", *flags, "--", hello(tmp_path), status=125, cwd=tmp_path)
    assert result.stdout == "" and message in result.stderr


def test_damaged_profiles(tmp_path):
    whole = record(tmp_path, awkward(SYSTEM_VERSION), "sleeps").path.read_bytes()
    path = tmp_path / "damaged.gcb"
    for content, message in [(b"", "is empty"), (b"let () = ()\n", "not a gcblame profile"),
                             (whole[:40], "cut short"),
                             (whole[:16] + b"\x63" + whole[17:], "upgrade gcblame")]:
        path.write_bytes(content)
        assert message in gcblame("report", path, status=2).stderr
    path.write_bytes(whole[:-5])
    assert "cut short" in report(path)["gaps"][0]
    assert "cannot open" in gcblame("report", tmp_path / "absent", status=2).stderr
