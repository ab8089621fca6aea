import shutil
from pathlib import Path

from table import PUPPETS, Cases, Data, Verdicts, prepare, read_lines, read_reports, run, shorten_chatter, usecast

# The programs are short, so compiling them well costs more than it saves.
QUICK_START = "-XX:TieredStopAtLevel=1"
MAVEN = ["mvn", "-o", "-B", "-Dmaven.repo.local=/usr/share/maven-repo", f"-DargLine={QUICK_START}"]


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
    usecast("emit", "saved.jsonl", "--format", "junit", "-o", folder, cwd=folder)
    sources = folder / "src/test/java"
    (sources / "StepDefinitions.java").write_text(source, "utf-8")
    shutil.copy(PUPPETS / "Puppet.java", sources)
    shorten_chatter(sources / "UsecastJudge.java")
    run("env", f"MAVEN_OPTS={QUICK_START}", *MAVEN, "test", cwd=folder, check=False)
    return read_reports(folder, "target/surefire-reports")
