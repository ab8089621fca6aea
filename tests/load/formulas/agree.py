"""Walks the tables of a chain and those with formulas side by side. Both must give every step the same chance."""

import json
import math
from collections import Counter
from pathlib import Path
from random import Random

from usecast_values import Values
from usecast_walker import Round


def kind(arc):
    return (arc.label["step"], arc.label["attributes"].get("lane")) if arc.label else "end"


def masses(arcs):
    found = Counter()
    for arc in arcs:
        found[kind(arc), arc.in_execution] += arc.weight
    return found


def showing(played, arcs, step, values):
    alike = [arc for arc in arcs if kind(arc) == step]
    return [way for arc in alike for way in arc.leaving(played.values.accept(arc.label["args"], values, arc.memory))]


def assert_alike(one, other):
    assert one.keys() == other.keys(), (one, other)
    assert all(math.isclose(one[key], other[key], rel_tol=1e-9) for key in one), (one, other)


def walk(plans, random, leader):
    """Give the number of steps. The leader draws them, and their values."""
    rounds = [Round(plan, Values(plan, random), plan["workloads"][0]["start"]) for plan in plans]
    for steps in range(1000):
        arcs = [played.next_arcs() for played in rounds]
        assert_alike(*map(masses, arcs))
        [chosen] = random.choices(arcs[leader], [arc.weight for arc in arcs[leader]])
        if not chosen.label:
            return steps
        args = [{"value": "any"} if "wildcard" in arg else arg for arg in chosen.label["args"]]
        values = rounds[leader].values.choose(args, chosen.memory).values
        taken = [showing(played, own, kind(chosen), values) for played, own in zip(rounds, arcs, strict=True)]
        assert taken[leader], (chosen, values)
        assert_alike(*map(masses, taken))
        for played, own in zip(rounds, taken, strict=True):
            played.advance(own)
    raise AssertionError("a round did not end")


plans = json.loads(Path("plans.json").read_text())
print("steps:", sum(walk(plans, Random(seed), seed % 2) for seed in range(200)))
