#!/usr/bin/python3
"""Whether two busy domains suffer more from being recorded than one, on OCaml 5.3.

The domains do nothing but allocate, at the same site: the worst case for a shared cache line.
"""

import tempfile
from functools import partial

import measure
from measure import GCBLAME, Command, cpu_s, wall_s
from workloads import CHURN, MULTICORE, PROGRAMS, compile_program


def main() -> None:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--pairs", type=measure.positive, default=500_000_000,
                        help="allocations by each domain (default: %(default)s)")
    options = parser.parse_args()
    program = compile_program(MULTICORE, *CHURN, PROGRAMS / "busy_domains.ml")
    measure.print_method(options.rounds)

    with tempfile.NamedTemporaryFile(prefix="gcblame-bench-") as profile:
        prefixes: dict[str, Command] = {
            "plain": [], "control": [], "stat": [GCBLAME, "stat", "--"],
            "record": [GCBLAME, "record", "-o", profile.name, "--"]}
        runs = measure.alternate({
            (mode, domains): partial(measure.run,
                                     [*prefix, program, str(domains), str(options.pairs)])
            for mode, prefix in prefixes.items() for domains in (1, 2)}, options.rounds)

    def growth(one: float, plain_one: float, two: float, plain_two: float) -> float:
        return (two / plain_two) / (one / plain_one)

    for name, time in [("CPU", cpu_s), ("Wall", wall_s)]:
        rows = []
        for mode in list(prefixes)[1:]:
            one, two = ([time(runs[mode, n]), time(runs["plain", n])] for n in (1, 2))
            rows.append([mode, measure.ratio(*one), measure.ratio(*two),
                         measure.estimate(growth, *one, *two)])
        measure.print_table(f"{name} time against the plain run",
                            ["Mode", "1 domain", "2 domains", "2 against 1"], rows)


if __name__ == "__main__":
    main()
