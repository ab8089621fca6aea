#!/usr/bin/env python3
"""Runs usecast and the Storm model checker in turn on the same chains, and prints the ratios.

pip install stormpy==2.0.0 && cargo build --release && python benches/storm.py target/release/usecast
"""

import argparse
import json
import sys
import time
from pathlib import Path

from measure import Measured, measure

TWINS = Path(__file__).with_name("twins")
CONSTANTS = {"shop": "CAP={0},STOCK={0}", "grid": "N={0}", "stiff": "N={0},eps=0.000001"}


def peer(family: str, size: int) -> None:
    """Build a twin with Storm, and solve for its expected visits with its default, sound solver."""
    import stormpy

    started = time.perf_counter()
    program = stormpy.parse_prism_program(str(TWINS / f"{family}.pm"))
    properties = stormpy.parse_properties('R{"steps"}=? [F "exit"]', program)
    program, properties = stormpy.instantiate_constants(program, CONSTANTS[family].format(size), properties)
    model = stormpy.build_model(program, properties)
    visits = stormpy.analysis.compute_expected_number_of_visits(model, environment=None)
    seconds = time.perf_counter() - started
    mean = sum(visit for visit in visits.get_value_vector() if visit != float("inf"))
    print(json.dumps({"chain": {"states": model.nr_states}, "length": {"mean": mean}, "seconds": seconds}))


def storm(family: str, size: int) -> Measured:
    """Storm's time leaves out starting Python, and ours is that of the whole process."""
    run = measure([sys.executable, __file__, "--peer", family, str(size)], runs=1)
    return run._replace(seconds=json.loads(run.output)["seconds"])


def row(name: str, ours: Measured, base: Measured, against: str) -> None:
    mine, theirs = json.loads(ours.output), json.loads(base.output)
    print(
        f"| {name} | {mine['chain']['states']:,} | {ours.seconds:.3f} s, {ours.megabytes:.0f} MB "
        f"| {against} | {theirs['chain']['states']:,} | {base.seconds:.3f} s, {base.megabytes:.0f} MB "
        f"| {base.seconds / ours.seconds:.3g} | {base.megabytes / ours.megabytes:.3g} "
        f"| {mine['length']['mean']!r} | {theirs['length']['mean']!r} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="target/release/usecast")
    parser.add_argument("--peer", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer:
        peer(args.peer[0], int(args.peer[1]))
        return

    def usecast(family: str, size: int, occurrence: bool = False) -> Measured:
        command = [args.binary, "analyze", str(TWINS / f"{family}.usage"), "--set", f"N={size}", "--json"]
        return measure(command + ([] if occurrence else ["--no-occurrence"]), runs=3)

    print("| Model | States | usecast | Against | States | That | Time ratio | Memory ratio | Mean | Its mean |")
    print("|---" * 10 + "|")
    shop, its_shop = usecast("shop", 270), storm("shop", 270)
    row("shop, N=270", shop, its_shop, "Storm")
    row("shop, N=270, with occurrence", usecast("shop", 270, occurrence=True), its_shop, "Storm, visits alone")
    row("grid, N=45", usecast("grid", 45), storm("grid", 45), "Storm")
    its_stiff = storm("stiff", 31)
    row("stiff, N=31", usecast("stiff", 31), its_stiff, "Storm")
    row("stiff, N=315", usecast("stiff", 315), its_stiff, "Storm, N=31")
    row("shop, N=270", shop, usecast("shop", 860), "usecast, N=860")


if __name__ == "__main__":
    main()
