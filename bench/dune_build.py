#!/usr/bin/python3
"""What `gcblame run -- dune build` costs on a generated project, and on each start of ocamlopt.

Fails unless every build, profiled or not, makes the same artefacts.
"""

import hashlib
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import measure
import turns
from measure import GCBLAME, Command, Launch, Run, cpu_s, wall_s

MODULE = """\
module Table = Map.Make (String)

type shape = Leaf of int | Node of string * shape list

let rec size = function
  | Leaf n -> n + {number}
  | Node (_, children) -> List.fold_left (fun sum child -> sum + size child) 1 children

let rec names table = function
  | Leaf _ -> table
  | Node (name, children) as node ->
    List.fold_left names (Table.add name (size node) table) children

let rec grow depth =
  if depth = 0 then Leaf {inherited}
  else Node (Printf.sprintf "{number}.%d" depth, List.init 2 (fun _ -> grow (depth - 1)))

let value = Table.fold (fun _ size sum -> (sum + size) mod 1009) (names Table.empty (grow 3)) 0
"""
STARTS = 20


def generate(project: Path, modules: int) -> None:
    """Module n uses module n / 2, so that the build can run in parallel."""
    project.mkdir()
    (project / "dune-project").write_text("(lang dune 2.9)\n")
    (project / "dune").write_text("(executable (name main))\n")
    for number in range(1, modules + 1):
        inherited = f"Part{number // 2}.value" if number > 1 else "1"
        (project / f"part{number}.ml").write_text(MODULE.format(number=number, inherited=inherited))
    total = " + ".join(f"Part{number}.value" for number in range(1, modules + 1))
    (project / "main.ml").write_text(f"let () = print_int ({total})\n")


def artefacts(project: Path) -> frozenset[tuple[Path, bytes]]:
    return frozenset((path, hashlib.sha1(path.read_bytes()).digest())
                     for path in (project / "_build" / "default").rglob("*") if path.is_file())


def print_build(projects: list[Path], prefixes: dict[str, Command], rounds: int) -> None:
    def prepare(mode: str, slot: int) -> Launch:
        shutil.rmtree(projects[slot] / "_build", ignore_errors=True)
        return Launch([*prefixes[mode], "dune", "build"], projects[slot],
                      {"DUNE_CACHE": "disabled"})

    plain = turns.take_turns([prepare("plain", slot) for slot in (0, 1)])[0]
    expected = [artefacts(project) for project in projects]

    def checked_pair(mode: str, number: int) -> turns.Pair:
        result = turns.pair(partial(prepare, "plain"), partial(prepare, mode), number)
        for project, files in zip(projects, expected):
            if different := artefacts(project) ^ files:
                sys.exit(f"a {mode} build differs from the first plain one in {min(different)[0]}")
        return result

    pairs = {mode: [checked_pair(mode, number) for number in range(rounds)]
             for mode in list(prefixes)[1:]}
    measure.print_table(
        f"dune build, against plain. All builds made the same {len(expected[0])} files.",
        ["Time", "plain", *pairs],
        [["CPU", f"{plain.cpu_s:.1f} s", *map(turns.cpu_ratio, pairs.values())],
         ["wall", f"{plain.wall_s:.1f} s", *map(turns.wall_ratio, pairs.values())]])


def print_starts(project: Path, prefixes: dict[str, Command], rounds: int) -> None:
    """The recorder reads a program once, so its first start is told apart from the later ones."""
    def start(mode: str, count: int) -> Run:
        script = "/usr/bin/ocamlopt.opt -version;" * count + "true"
        return measure.run([*prefixes[mode], "sh", "-c", script], project)

    runs = measure.alternate({(mode, count): partial(start, mode, count)
                              for mode in prefixes for count in (1, 1 + STARTS)}, rounds)

    def later_ms(one: float, many: float, plain_one: float, plain_many: float) -> float:
        return 1000 * ((many - one) - (plain_many - plain_one)) / STARTS

    modes = list(prefixes)[1:]
    rows = []
    for name, time in [("CPU", cpu_s), ("wall", wall_s)]:
        series = {mode: [time(runs[mode, 1]), time(runs[mode, 1 + STARTS])] for mode in prefixes}
        first = [measure.added_ms(series[mode][0], series["plain"][0]) for mode in modes]
        later = [measure.estimate(later_ms, *series[mode], *series["plain"]) for mode in modes]
        rows.append([f"first, with gcblame's own start and report: {name}",
                     *(f"{ms:.1f}" for ms in first)])
        rows.append([f"each later one: {name}", *(f"{ms:.1f}" for ms in later)])
    measure.print_table("ms added to `ocamlopt -version`", ["Start", *modes], rows)


def main() -> None:
    parser = measure.argument_parser(__doc__, rounds=5)
    parser.add_argument("--modules", type=measure.positive, default=200)
    options = parser.parse_args()
    measure.print_method(options.rounds, turns.METHOD)
    with tempfile.TemporaryDirectory(prefix="gcblame-bench-") as folder:
        projects = [Path(folder) / f"project{slot}" for slot in (0, 1)]
        for project in projects:
            generate(project, options.modules)
        prefixes: dict[str, Command] = {
            "plain": [], "control": [], "run": [GCBLAME, "run", "-o", f"{folder}/profile", "--"],
            "sampled": [GCBLAME, "record", "--sampled", "-o", f"{folder}/profile", "--"]}
        print_build(projects, prefixes, options.rounds)
        print_starts(projects[0], prefixes, 3 * options.rounds)


if __name__ == "__main__":
    main()
