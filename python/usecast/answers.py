"""The types of the answers. Each attribute is a key of `--json`, and `answer["key"]` gives any key as it is.

A figure is None where it is withheld. An estimated one has its 95% interval beside it, and a time is in seconds.
"""

from pathlib import Path
from typing import Any

from ._answer import Answer as Answer
from ._errors import Diagnostic as Diagnostic
from ._errors import Message as Message
from ._records import Fields as Fields
from ._records import Record as Record
from ._records import Rows as Rows

Interval = list[float | None]


class Written(Answer):
    """Of `new`, `bind`, `plot` and `export`. A notebook shows a picture."""

    written: str | None

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        # The next call may write the same file.
        path = Path(self.written or "")
        self._picture = path.read_bytes() if path.suffix.lower() in (".svg", ".png") and path.is_file() else b""

    def _repr_mimebundle_(self, **_: object) -> dict[str, str | bytes]:
        if self._picture.startswith(b"\x89PNG"):
            return {"image/png": self._picture}
        return {"image/svg+xml": self._picture.decode()} if self._picture else {}

    def _repr_html_(self) -> str | None:  # type: ignore[override]
        return None if self._picture else super()._repr_html_()


class Formatting(Answer):
    files: list[list[Any]]


class Check(Answer):
    ok: bool
    complete: bool
    diagnostics: Rows[Diagnostic]
    pairwise_products: int
    partial: Fields | None
    size: Fields | None


class Mean(Record):
    mean: float | None
    mean_interval: Interval | None


class Length(Mean):
    variance: float | None
    variance_interval: Interval | None


class Usage(Record):
    """`visits` is per use, and `occurrence` is the chance of at least one in a use."""

    visits: float | None
    visits_interval: Interval | None
    occurrence: float | None
    occurrence_interval: Interval | None
    uses_until_first: float | None
    steps_until_first: float | None


class SharedUsage(Usage):
    """`share` is the part of all steps."""

    share: float | None
    share_interval: Interval | None
    time: Fields | None


class StepUsage(SharedUsage):
    use_case: str
    actor: str
    text: str
    severity: str | None


class UseCaseUsage(SharedUsage):
    name: str
    success: float | None
    success_interval: Interval | None


class NamedUsage(SharedUsage):
    name: str


class RequirementUsage(Usage):
    id: str
    text: str


class Chain(Record):
    method: str
    states: int | None
    arcs: int | None


class LengthDistribution(Record):
    horizon: int
    probabilities: list[float]
    beyond: float
    quantiles: Rows[Fields]


class Sensitivity(Record):
    figure: str
    value: float | None
    influences: Rows[Fields]


class Analysis(Answer):
    model: str
    estimated: Fields | None
    chain: Chain
    length: Length
    time: Mean | None
    cost: Mean | None
    steps: Rows[StepUsage]
    use_cases: Rows[UseCaseUsage]
    states: Rows[NamedUsage]
    requirements: Rows[RequirementUsage]
    severities: Rows[NamedUsage]
    length_distribution: LengthDistribution | None
    entropy: Fields | None
    choices: Rows[Fields]
    data: Rows[Fields]
    sensitivity: Sensitivity | None
    comparison: Fields | None


class ChanceToPass(Record):
    times_better: int
    probability: float


class RequirementOutlook(Record):
    id: str
    text: str
    expected_hits: float | None
    chance_missed: float | None


class Plan(Answer):
    tests: int
    reliability: float
    confidence: float
    failures: int
    mtbf: float | None
    accept_at: list[int]
    expected_steps: float | None
    expected_cost: float | None
    chance_to_pass: Rows[ChanceToPass]
    requirements: Rows[RequirementOutlook]
    parts: Rows[Fields]
    strata: Fields | None
    budget: Fields | None
    estimated: Fields | None
    assumptions: list[str]


class Argument(Record):
    name: str
    value: Any | None
    partition: str | None
    wildcard: str | None
    formula: Any | None


class Step(Record):
    use_case: str
    actor: str
    text: str
    args: Rows[Argument]
    id: str | None
    within: float | None
    not_before: float | None
    eventually: float | None
    takes: float | None
    severity: str | None
    lane: int | None
    covers: list[str]
    alternatives: "Rows[Step]"


class Test(Record):
    # It is no test of pytest's.
    __test__ = False

    id: str
    key: str
    probability: float
    log_probability: float
    profile: str | None
    requirements: list[str]
    goals: list[str]
    steps: Rows[Step]


class Trailer(Record):
    tests: int
    steps: int
    coverage: Fields


class Suite(Answer):
    """Of `generate` and `emit`, with an `output` or a `format`."""

    seed: int | None
    trailer: Trailer


class Products(Answer):
    model: str
    count: str
    variations: Rows[Fields]
    rules: list[str]
    products: Rows[Fields]
    pairwise: list[list[str]]


class Weight(Record):
    where: str
    name: str
    kind: str
    line: int
    status: str
    old: float | None
    new: float | None
    interval: Interval | None


class Learning(Answer):
    """A model gets `weights`, and a first model has `activities`."""

    sessions: int
    events: int
    explained: int | None
    drifted: bool | None
    weights: Rows[Weight]
    unexplained: Rows[Fields]
    unknown_events: Rows[Fields]
    drift: Rows[Fields]
    mean_length: float | None
    activities: Rows[Fields]
    notes: list[str]
    written: list[str]


class Verdicts(Record):
    pass_: int
    fail: int
    error: int
    inconclusive: int
    missing: int


class Assessment(Answer):
    """Of `run` and `assess`. A run of one `test` gives only its `verdict`, and the other keys of its result."""

    claim: str | None
    reliability: float | None
    confidence: float
    lower_bound: float | None
    tests: int
    failed: int
    not_passed: int
    verdicts: Verdicts
    assumptions: list[str]
    model: Fields
    seed: str | None
    build: str | None
    parts: Rows[Fields]
    failures: Rows[Fields]
    coverage: Fields
    notes: list[str]
    other_weights: Fields | None
    bug_reports: Rows[Fields]
    verdict: str | None


class Trace(Answer):
    requirements: Rows[Fields]
    failures: Rows[Fields]
    gaps: Rows[Fields]
    notes: list[str]


class Impact(Answer):
    changes: Rows[Fields]
    usage: Fields | None
    claim: Fields | None


class Report(Answer):
    page: str | None
    evidence: str | None
    sha256: str | None


class Verification(Answer):
    verified: bool
    sha256: str
    checked: list[str]
    not_proven: list[str]
    builds: Rows[Fields]


class Import(Answer):
    source: str
    notes: Rows[Fields]
    warnings: int


class Forecast(Answer):
    scale: float
    time_scale: float
    confidence: float
    workloads: Rows[Fields]


class Arbitration(Answer):
    verdict: str
    rehearsal: bool
    confidence: float
    workloads: Rows[Fields]
    notes: list[str]
