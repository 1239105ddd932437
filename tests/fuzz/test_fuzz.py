"""Runs each libFuzzer target on seeds made from real runs. Start it with scripts/fuzz."""

import os
import re
import shutil
import struct
from pathlib import Path

from harness import BOTH_RUNTIMES, MULTICORE, ROOT, build, record, run
from platforms import linked_for

SEED = Path(__file__).with_name("seed.ml")
FUZZ_BUILD = ROOT / "build-fuzz"
SECONDS = int(os.environ.get("FUZZ_SECONDS", 20))
BUSY = {"flags": ["--sample-words", 2000], "env": {"OCAMLRUNPARAM": "s=8k"}}


def fuzz(target, seeds, env=None):
    """A finding is saved in build-fuzz; give it to the target as an argument to replay it."""
    room = 4096 + max(seed.stat().st_size for seed in seeds.iterdir())
    result = run(FUZZ_BUILD / f"{target}_fuzz", seeds, f"-max_total_time={SECONDS}", "-timeout=30",
                 f"-max_len={room}", "-len_control=0", "-entropic_scale_per_exec_time=1",
                 f"-artifact_prefix={FUZZ_BUILD}/{target}-",
                 env=env, status=None, timeout=SECONDS + 300)
    progress = re.findall(r"^#\d+.*\n", result.stderr, re.MULTILINE)
    assert result.returncode == 0, re.sub(r"(?m)^#\d+.*\n", "", result.stderr)[-8000:]
    print(f"\n{target}: {progress[-1]}", end="")


def test_profile(tmp_path):
    for version in BOTH_RUNTIMES:
        program = build(version, SEED)
        record(tmp_path, program, name=f"record-{version}", **BUSY)
        record(tmp_path, "sh", "-c", f"'{program}'; '{program}'", name=f"tree-{version}")
        record(tmp_path, program, name=f"stat-{version}", verb="stat")
    fuzz("profile", tmp_path)


def test_frame_tables(tmp_path):
    # Without padding between its segments, most of a plugin is worth mutating.
    plugin = ("-shared", "-ccopt", "-Wl,-z,noseparate-code,-z,norelro")
    for version in BOTH_RUNTIMES:
        for number, flags in enumerate([("-g", *plugin), ("-compact", *plugin), ("-g",)]):
            shutil.copy(build(version, SEED, flags=flags), tmp_path / f"{version}-{number}")
    # Once found: a table of segments or of sections at an odd offset.
    for field in (32, 40):
        odd = bytearray((tmp_path / f"{MULTICORE}-0").read_bytes() + bytes(8))
        odd[field] += 1
        (tmp_path / f"odd-{field}").write_bytes(odd)
    fuzz("frame_tables", tmp_path)


def test_stripped_programs(tmp_path):
    for version in BOTH_RUNTIMES:
        options = linked_for(version, "static-musl", strip=True)
        shutil.copy(build(version, SEED, **options), tmp_path / version)
    fuzz("frame_tables", tmp_path)


def as_stores(memory):
    """The parts that are not zeros, as shared_memory_fuzz.c reads them, then an interval's end."""
    parts = re.finditer(rb"[^\0](?:\0{0,256}[^\0])*", memory)
    return b"".join(struct.pack("<II", part.start(), len(part[0])) + part[0]
                    for part in parts) + bytes(8)


def test_shared_memory(tmp_path):
    program, seeds = build(MULTICORE, SEED), tmp_path / "seeds"
    seeds.mkdir()
    for name, options in [("quiet", {}), ("busy", BUSY)]:
        record(tmp_path, program, tmp_path / "memory", **options)
        (seeds / name).write_bytes(as_stores((tmp_path / "memory").read_bytes()))
    env = {"FUZZ_PROGRAM": str(program)}
    run(FUZZ_BUILD / "shared_memory_fuzz", *seeds.iterdir(),
        env={**env, "FUZZ_INPUTS_ARE_SOUND": "1"})
    fuzz("shared_memory", seeds, env)
