"""Logs that usecast had no part in: a real one, and ones from a second implementation of the cash machine."""

import csv
import json
import os
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest

RECEIPT = Path(os.environ.get("RECEIPT_LOG", "../shared/real/logs/receipt.csv"))


def usecast(*arguments):
    done = subprocess.run([os.environ["USECAST"], *arguments, "--json"], capture_output=True, check=True)
    return json.loads(done.stdout)


@pytest.mark.skipif(not RECEIPT.exists(), reason="set RECEIPT_LOG to the receipt phase of the CoSeLoG log")
@pytest.mark.parametrize("order", ["1", "2"])
def test_a_first_model_has_the_real_logs_means(tmp_path, order):
    with RECEIPT.open() as file:
        rows = list(csv.DictReader(file))
    cases = len({row["case:concept:name"] for row in rows})
    model = tmp_path / "receipt.usage"
    usecast("learn", RECEIPT, "--order", order, "-o", model)
    analysis = usecast("analyze", model)
    assert analysis["length"]["mean"] == pytest.approx(len(rows) / cases, rel=1e-12)
    means = {name: count / cases for name, count in Counter(row["concept:name"] for row in rows).items()}
    assert {step["text"]: step["visits"] for step in analysis["steps"]} == pytest.approx(means, rel=1e-12)
    assert usecast("learn", model, RECEIPT, "--check")["explained"] == cases


def customers_steps(draw):
    """With no amounts, and no word of the bank or the system."""
    yield "inserts_the_card"
    for _ in range(3):
        if draw() >= 0.15:
            break
        yield "enters_a_wrong_PIN"
    else:
        return
    yield "enters_the_right_PIN"
    balance = 4
    while balance and draw() < 0.7:
        yield "asks_for"
        while (amount := draw()) >= 0.9:
            yield "asks_for"
        hundreds = 1 if amount < 0.5 else 3
        if hundreds <= balance and draw() >= 0.05:
            balance -= hundreds
    yield "presses_Done"


def test_intervals_cover_when_most_is_hidden(tmp_path):
    truths = {"typo": 0.15, "small": 0.5, "large": 0.4, "3b the line is down": 0.05, "do Withdraw": 0.7}
    draw, log, stated, missed = random.Random(1).random, tmp_path / "log", Counter(), Counter()
    for _ in range(100):
        log.write_text("".join(" ".join(customers_steps(draw)) + "\n" for _ in range(2000)))
        for weight in usecast("learn", "models/atm.usage", log, "--format", "sequences")["weights"]:
            if weight["interval"]:
                stated[weight["name"]] += 1
                missed[weight["name"]] += not weight["interval"][0] <= truths[weight["name"]] <= weight["interval"][1]
    assert min(stated["typo"], stated["small"], stated["do Withdraw"]) >= 90, "too few intervals were stated"
    # At a true 95%, over 12 misses in 100 has a chance of 1 in 700.
    assert max(missed.values()) <= 12, missed
