"""Builds a twin with Storm, and solves for its expected visits with its default, sound solver: `storm.py TWIN N`."""

import json
import sys
import time

import stormpy
from shapes import TWINS

CONSTANTS = {"shop": "CAP={0},STOCK={0}", "grid": "N={0}", "stiff": "N={0},eps=0.000001"}

twin, size = sys.argv[1:]
started = time.perf_counter()
program = stormpy.parse_prism_program(str(TWINS / f"{twin}.pm"))
properties = stormpy.parse_properties('R{"steps"}=? [F "exit"]', program)
program, properties = stormpy.instantiate_constants(program, CONSTANTS[twin].format(size), properties)
model = stormpy.build_model(program, properties)
visits = stormpy.analysis.compute_expected_number_of_visits(model, environment=None)
seconds = time.perf_counter() - started
mean = sum(visit for visit in visits.get_value_vector() if visit != float("inf"))
print(json.dumps({"mean": mean, "seconds": seconds}))
