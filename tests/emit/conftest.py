"""Runs usecast and the real test runners. `.ci/emitters` installs them, and sets the variables read here."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
AWKWARD = ROOT / "tests/emit/awkward.jsonl"
CARRIED = ROOT / "tests/emit/carried.jsonl"
DEVICES = ROOT / "tests/emit/devices.jsonl"
USECAST = os.environ["USECAST"]
JUNIT = os.environ["JUNIT"]
TOOLS = Path(os.environ["TOOLS"])
JAVA_DEFINITIONS = "src/test/java/StepDefinitions.java"
# The programs are short, so compiling them well costs more than it saves.
QUICK_START = "-XX:TieredStopAtLevel=1"
MAVEN = ["env", f"MAVEN_OPTS={QUICK_START}", "mvn", "-o", "-B", "-Dmaven.repo.local=/usr/share/maven-repo"]
VERDICTS = {"failure": "fail", "error": "error", "skipped": "inconclusive"}


def run(*command, check=True, env=None, **options):
    options["env"] = os.environ | (env or {})
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False, text=True, timeout=150, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def read_suite(path):
    header, *tests, _ = map(json.loads, path.read_bytes().splitlines())
    return header, tests


def sentence(step):
    """What a reader should see of a step that has no placeholder."""
    assert not step["args"]
    return step["text"].replace("{{", "{").replace("}}", "}")


class Runner:
    """A folder of generated tests, and the real tool that runs them."""

    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        self.format = {"xdist": "pytest", "behave": "gherkin"}.get(name, name)
        self.language = "java" if name == "junit" else "python"
        self.definitions = folder / (JAVA_DEFINITIONS if name == "junit" else "step_definitions.py")

    def add(self, source):
        shutil.copytree(source, self.folder, dirs_exist_ok=True)

    def write(self, *command):
        return run(USECAST, *command, "--format", self.format, "-o", self.folder).stderr

    def verdicts(self, **env):
        """Run the tests, and read each one's verdict from the JUnit XML by the id in its name."""
        reports = self.folder.parent / "reports"
        shutil.rmtree(reports, ignore_errors=True)
        if self.name == "junit":
            command = [*MAVEN, f"-DargLine={QUICK_START}", "-f", self.folder, "test"]
        elif self.name == "behave":
            command = [sys.executable, "-m", "behave", self.folder, "--junit", "--junit-directory", reports]
        else:
            workers = ["-n", "2"] if self.name == "xdist" else []
            command = [sys.executable, "-m", "pytest", self.folder, *workers, f"--junitxml={reports}/results.xml"]
        self.done = run(*command, check=False, env=env, cwd=self.folder.parent)
        if self.name == "junit":
            assert "COMPILATION ERROR" not in self.done.stdout, self.done.stdout
            (self.folder / "target/surefire-reports").rename(reports)
        verdicts = {}
        runners_own = [report for report in reports.glob("*.xml") if report.name != "rig-faults.xml"]
        for case in (case for report in runners_own for case in ElementTree.parse(report).iter("testcase")):
            (test,) = re.findall(r"T\d{6}-[0-9a-f]+", case.get("name").replace("_", "-"))
            assert test not in verdicts
            verdicts[test] = next((VERDICTS[child.tag] for child in case if child.tag in VERDICTS), "pass")
        assert (self.done.returncode == 0) == (bool(verdicts) and {*verdicts.values()} <= {"pass", "inconclusive"})
        return verdicts


@pytest.fixture(params=["pytest", "behave", "junit"])
def runner(request, tmp_path):
    return Runner(request.param, tmp_path / "tests")
