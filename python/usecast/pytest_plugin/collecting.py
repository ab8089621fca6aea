"""The hooks of a process that plays tests. A model's tests are a function in the module of its definitions.

So they see that module's fixtures and marks, and those of each conftest.py above it.
"""

import signal
import sys
import threading
from collections import Counter
from collections.abc import Generator, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from .._errors import ModelWarning
from . import results
from .definitions import Definitions, runtime, snippets
from .model import Model

STOPPING = "stopping once this test has finished; interrupt again to end it, as an error"


class DefinitionsFile(pytest.Module):
    models: list[Model]

    def _getobj(self) -> ModuleType:
        for plugin in self.config.pluginmanager.get_plugins():
            if isinstance(plugin, ModuleType) and getattr(plugin, "__file__", None) == str(self.path):
                return plugin
        # Each model's folder may have a step_definitions.py.
        if (other := sys.modules.get(self.path.stem)) and Path(other.__file__ or "").resolve() != self.path.resolve():
            del sys.modules[self.path.stem]
        # pytest explains a failed `assert` only in files that are named like tests.
        if self.path.stem not in sys.modules:
            pytest.register_assert_rewrite(self.path.stem)
        module: ModuleType = super()._getobj()  # type: ignore[no-untyped-call]
        return module

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        module, marks = self.obj, {mark.name for mark in self.iter_markers()}
        for model in self.models:
            if model.steps_file != self.path.resolve():
                continue
            try:
                model.definitions = Definitions(module, model.loan.header, [each.steps_file for each in self.models])
            except runtime.DefinitionError as error:
                raise self.CollectError(str(error)) from None
            if "listen" not in model.definitions.hooks:
                raise self.CollectError("it has no function `listen`, which takes what the system says")
            # One of ours is from an earlier collection in this process.
            if getattr(vars(module).pop(model.name, Model), "__module__", None) != Model.__module__:
                raise self.CollectError(f"the name `{model.name}` is that of the tests of `{model.path}`; rename it")
            if missing := model.definitions.missing:
                advice = f"a test of `{model.path}` that needs one of these is an error:{snippets(missing)}"
                self.warn(ModelWarning(f"some steps have no definition, and {advice}"))
            if model.numbers:
                setattr(module, model.name, model.function(marks, self.config.pluginmanager.hasplugin("asyncio")))
        return super().collect()


class Collector:
    def __init__(self, config: pytest.Config, models: list[Model]) -> None:
        self.config = config
        self.models = models
        self.files = {model.steps_file for model in models}
        # How often each of a model's tests is played, as for a fixture with params.
        self.variants: dict[Model, int] = {}
        self.fixtures: dict[Model, set[str]] = {model: set() for model in models}
        self.begun: set[tuple[Model, str]] = set()
        # The fixtures of wider scope than one test that have ended since the latest report.
        self.ended: set[str] = set()
        paths = [Path(argument.partition("::")[0]).resolve() for argument in config.args]
        files = [str(file) for file in sorted(self.files) if not any(map(file.is_relative_to, paths))]
        if config.option.usecast_test:
            config.args[:] = map(str, sorted(self.files))
        else:
            config.args += files

    def test_of(self, item: pytest.Item) -> tuple[Model, str] | None:
        return next(((model, test) for model in self.models if (test := model.test_in(item.nodeid))), None)

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, list[Any], list[Any]]:
        found = yield
        if file_path.suffix != ".py" or file_path.resolve() not in self.files:
            return found
        module = DefinitionsFile.from_parent(parent, path=file_path)
        module.models = self.models
        return [module, *(other for other in found if type(other) is not pytest.Module)]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        counts: Counter[tuple[Model, str]] = Counter()
        for item in session.items:
            if found := self.test_of(item):
                counts[found] += 1
                self.variants[found[0]] = max(self.variants.get(found[0], 1), counts[found])
                self.fixtures[found[0]].update(getattr(item, "fixturenames", []))

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        if fixturedef.scope != "function":
            self.ended.add(fixturedef.argname)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """A test that is cut off counts against the claim, so a first interrupt lets it finish."""
        is_main = threading.current_thread() is threading.main_thread() and not hasattr(self.config, "workerinput")
        if not (is_main and self.test_of(item) and signal.getsignal(signal.SIGINT) is signal.default_int_handler):
            return (yield)

        def stop_after_this(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            item.session.shouldstop = "the same command with --usecast-resume finishes the run"
            if terminal := self.config.pluginmanager.get_plugin("terminalreporter"):
                terminal.write(f"\n{STOPPING}\n", flush=True)

        signal.signal(signal.SIGINT, stop_after_this)
        try:
            return (yield)
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if (found := self.test_of(item)) and found not in self.begun:
            if found[0].loan.is_accepted:
                pytest.skip("the sequential plan needs no more tests")
            self.begun.add(found)

    # It is the outermost, so it sees what other plugins have made of the report.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        # A shared fixture ends with whichever test comes last, which may be none of the model's.
        if report.failed:
            vars(report)["usecast_shared"] = [it.name for it, used in self.fixtures.items() if used & self.ended]
        self.ended.clear()
        if found := self.test_of(item):
            vars(report)["usecast_variants"] = self.variants.get(found[0], 1)
            tries = item.stash.setdefault(results.TRIES, [])
            latest = tries[-1] if tries and report.when == "call" else {}
            # The judge's failure has no traceback, and a definition's has no steps.
            vars(report)["usecast_judged"] = latest.get("raised") is False
            results.load_onto(report, found[1], tries)
            if latest.get("raised") and hasattr(report.longrepr, "addsection"):
                report.longrepr.addsection("usecast", latest["details"])  # type: ignore[union-attr]
        return report
