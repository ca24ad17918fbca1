"""The pages' code blocks, followed as a reader would follow them."""

import doctest
import re
import subprocess
from pathlib import Path

import erasures
import yaml
from projects import REPOSITORY


def blocks(page, after=""):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(r"^```(\w+)\n(.*?)^```$", text[text.index(after) :], re.M | re.S)


def shell(script):
    return subprocess.run(["sh", "-ec", script], stdout=subprocess.PIPE, text=True)


def follow(language, code):
    if language == "sh":
        assert shell(code).returncode == 0
    elif language == "console":
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.M):
            printed = shell(command).stdout
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
    elif language == "pycon":
        test = doctest.DocTestParser().get_doctest(code, {}, "python.md", None, 0)
        assert doctest.DocTestRunner().run(test).failed == 0
    else:
        with open(re.match(r" *# ([\w.]+)", code)[1], "a") as file:
            file.write(code)


def test_from_a_pandas_script_to_a_verified_release(project):
    for block in blocks("python.md", after="## From a pandas script"):
        follow(*block)
    assert Path("dist/data/out/trees.csv").read_text().splitlines() == [
        "id,species,height",
        "T1,plane,21.5",
        "T3,linden,12.0",
    ]


def test_a_takedown_from_request_to_proof(project):
    project.write("menba.yaml", erasures.PIPELINE)
    project.write("raw/people.csv", erasures.PEOPLE)
    project.release("people")
    for block in blocks("history.md", after="## A takedown")[:3]:
        follow(*block)


def test_the_commands_for_an_example(project):
    project.copy("pandas")
    language, code = blocks("engines.md")[0]
    follow(language, code.removeprefix("cd examples/pandas\n"))
    assert Path("dist/manifest.json").exists()


def test_the_ci_job_fails_until_the_release_closes(project):
    ((_, workflow),) = blocks("ci.md")
    commands = [step.get("run", "") for step in yaml.safe_load(workflow)["jobs"]["check"]["steps"]]
    job = "\n".join(command for command in commands if command.startswith("menba "))
    tutorial = blocks("python.md", after="## From a pandas script")
    *files, last_rule = [block for block in tutorial if block[0] in ("sh", "python", "yaml")]

    for block in files:
        follow(*block)
    blocked = shell(job)
    assert blocked.returncode == 1 and "intake_partition_gaps" in blocked.stdout
    follow(*last_rule)
    assert shell(job).returncode == 0
