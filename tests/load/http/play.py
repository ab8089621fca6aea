"""Plays rounds of the first workload, and prints the record of each."""

import json
import sys
from importlib import import_module
from pathlib import Path
from random import Random

from gevent import monkey

# As Locust does before it reads a script.
monkey.patch_all()
http, values, walker = (import_module(f"usecast_{name}") for name in ("http", "values", "walker"))
plan, count = json.loads(Path("rounds.json").read_text())
drawn = values.Values(plan, Random(1))
for _ in range(count):
    played = walker.Round(plan, drawn, plan["workloads"][0]["start"], http.usecast_open(0, "1"))
    print(json.dumps(played.play(http)), file=sys.stderr)
