import os
from pathlib import Path

from table import PUPPETS, Cases, Data, Verdicts, prepare, read_lines, read_reports, run, shorten_chatter, usecast

# The programs are short, so compiling them well costs more than it saves.
QUICK_START = "-XX:TieredStopAtLevel=1"


def method(number: int, step: Data) -> str:
    """Java binds by annotation, so each step needs a method."""
    if step["actor"] == "System":
        body = f'(Object said) throws Exception {{ return recognise("{step["text"]}", said); }}'
    else:
        parameter, values = ("Map<String, Object> args", "args") if "parameters" in step else ("", "Map.of()")
        body = (
            f'({parameter}) throws Exception {{ return stimulate("{step["use_case"]}", "{step["text"]}", {values}); }}'
        )
    return f'    @Step("{step["key"]}") Object step{number}{body}\n'


def play(cases: Cases, folder: Path) -> Verdicts:
    prepare(cases, folder)
    (puppet,) = read_lines(folder / "puppet.json")
    methods = "".join(method(number, step) for number, step in enumerate(puppet["steps"]))
    source = f"import java.util.Map;\nclass StepDefinitions extends Puppet {{\n{methods}}}\n"
    (folder / "StepDefinitions.java").write_text(source, "utf-8")
    usecast("emit", "saved.jsonl", "--format", "junit", "-o", folder, cwd=folder)
    shorten_chatter(folder / "UsecastJudge.java")
    jars, sources = os.environ["JUNIT"], [PUPPETS / "Puppet.java", *folder.glob("*.java")]
    lint = ["-Xlint:all,-path", "-Werror"]
    run("javac", f"-J{QUICK_START}", "-encoding", "UTF-8", *lint, "-cp", jars, "-d", folder, *sources, cwd=folder)
    launcher = ["java", QUICK_START, "-cp", f"{jars}:{folder}", "org.junit.platform.console.ConsoleLauncher"]
    run(*launcher, "-c", "SuiteTest", "--reports-dir", "reports", cwd=folder, check=False)
    return read_reports(folder)
