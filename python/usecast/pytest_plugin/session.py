"""Sets a run up: a loan for each model, and the hooks of the process that plays and of the one that records."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from .._calls import words_of
from .._errors import Error
from .collecting import Collector
from .definitions import OPENING, snippets, steps_of
from .loan import Loan
from .model import Model
from .options import given, respelled
from .recording import Recorder

RETRIES = 3
RESULTS = "usecast-results"


def configure(config: pytest.Config) -> None:
    try:
        if hasattr(config, "workerinput"):
            models = [joined(shared, config) for shared in config.workerinput["usecast"]]
        else:
            models, files = zip(*begun(config), strict=True)  # type: ignore[assignment]
            config.pluginmanager.register(Recorder(config, dict(zip(models, files, strict=True))), "usecast-recorder")
    except Error as error:
        raise pytest.UsageError(respelled(str(error)).removeprefix("error: ")) from None
    config.pluginmanager.register(Collector(config, list(models)), "usecast-collector")


def begun(config: pytest.Config) -> Iterator[tuple[Model, Path | None]]:
    """Each model, and its results file unless nothing is to be recorded."""
    paths, options = config.option.usecast, given(config)
    steps_files = for_each_model(config, "--usecast-steps", may_share=True)
    named_results = for_each_model(config, "--usecast-results", may_share=False)
    is_dry = config.option.collectonly or config.option.setuponly or config.option.setupplan or options["test"]
    if not any(options[name] for name in ("reliability", "random", "mtbf", "resume", "test")):
        raise Error("say how many tests: --reliability R, --mtbf TIME or --random N")
    for path, name, steps_file, named in zip(paths, names_of(paths), steps_files, named_results, strict=True):
        shard = f"-{options['shard'].replace('/', '-of-')}" if options["shard"] else ""
        # Beside the model, so that earlier attempts are found from any working folder.
        file = Path(named).absolute() if named else Path(path).parent.resolve() / RESULTS / f"{name}{shard}.jsonl"
        # The plugin's own file is replaced unasked, and remembers the attempts that it held.
        overwrite = options["overwrite"] or not (named or options["resume"])
        # To list what is left of a run takes its results.
        record = not is_dry or bool(options["resume"] and file.exists())
        output = {"overwrite": overwrite, "output": file} if record else {"resume": False, "output": os.devnull}
        if record and not named and options["resume"]:
            file.parent.mkdir(exist_ok=True)
        loan = Loan(words_of("run", [path], options | output)[1:])
        config.add_cleanup(loan.running.call.close)
        steps = Path(steps_file).resolve() if steps_file else find_steps(config, Path(path), loan)
        if not steps.is_file() or steps.suffix != ".py":
            raise Error(f"there is no Python file `{steps_file}`")
        retries = int(options["retries"] or RETRIES)
        yield Model(path, f"test_{name}", steps, loan, loan.numbers, retries, loan.arguments), None if is_dry else file


def joined(shared: dict[str, Any], config: pytest.Config) -> Model:
    """The model in a worker of xdist, which plays tests and records none."""
    limit = words_of("", [], {"max-states": given(config)["max-states"]})[1:-1]
    path, *words = shlex.split(shared["arguments"])
    loan = Loan([*words, *limit, f"--output={os.devnull}", "--", path])
    config.add_cleanup(loan.running.call.close)
    if [loan.header["tag"], loan.header["model"]["digest"]] != shared["identity"]:
        raise Error(f"`{path}` gives other tests in a worker; has it changed since the run began?")
    steps = Path(shared["steps_file"])
    return Model(shared["path"], shared["name"], steps, loan, shared["numbers"], shared["retries"], shared["arguments"])


def for_each_model(config: pytest.Config, option: str, *, may_share: bool) -> list[str | None]:
    values: list[str | None] = config.getoption(option) or []
    models = len(config.option.usecast)
    if not values or (may_share and len(values) == 1):
        return (values or [None]) * models
    if len(values) != models:
        raise Error(f"give {option} once for each --usecast, in the same order")
    return values


def names_of(paths: list[str]) -> list[str]:
    names: list[str] = []
    for path in paths:
        name = re.sub(r"\W", "_", Path(path).stem)
        while name in names:
            name += "_"
        names.append(name)
    return names


def find_steps(config: pytest.Config, model: Path, loan: Loan) -> Path:
    """A file that pytest was given comes first, then one that has the model's name, and then any other."""
    given_paths = [Path(argument.partition("::")[0]) for argument in config.args]
    folders = [*(path if path.is_dir() else path.parent for path in given_paths), model.parent, Path(), Path("tests")]
    own = re.sub(r"\W", "_", model.stem) + "_steps.py"

    def listens(file: Path) -> bool:
        return (
            file.suffix == ".py"
            and file.is_file()
            and bool(re.search(rb"(?m)^(async )?def listen\(", file.read_bytes()))
        )

    # With several models, a file that pytest was given may be another's.
    candidates = [*filter(listens, given_paths)] if len(config.option.usecast) == 1 else []
    candidates += [folder / own for folder in folders]
    candidates += [
        folder / "step_definitions.py" for folder in [model.parent] * (len(config.option.usecast) > 1) + folders
    ]
    candidates += filter(listens, (folder / "conftest.py" for folder in folders))
    if found := next(filter(Path.is_file, candidates), None):
        return found.resolve()
    skeleton = OPENING + snippets(steps_of(loan.header))
    raise pytest.UsageError(
        f"`{model}` has no step definitions. Name their file with --usecast-steps, or save this as {own}:\n\n{skeleton}"
    )
