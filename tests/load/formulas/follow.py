"""Follows uses through a script's tables, and prints how many steps of each they allow."""

import json
from pathlib import Path
from random import Random

from usecast_values import Values
from usecast_walker import Round


def allowed_steps(plan, use):
    played = Round(plan, Values(plan, Random(1)), plan["workloads"][0]["start"])
    for number, (text, values) in enumerate(use):
        taken = []
        for arc in played.next_arcs():
            if arc.label and plan["steps"][arc.label["step"]]["text"] == text:
                args, memory = played.values.resolve(arc.label["args"], arc.memory)
                taken += arc.leaving(played.values.accept(args, values, memory))
        if not taken:
            return number
        played.advance(taken)
    return len(use)


plan, uses = json.loads(Path("uses.json").read_text())
print("allowed:", *(allowed_steps(plan, use) for use in uses))
