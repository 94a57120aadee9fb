import pytest

from remit_engine.functions.shell import shell
from tests.engine.functions.asking import ask

# For each phrase, the lines whose last command runs it, does not, and may.
CASES = {
    "ls": (
        ["ls", "ls -la $v *.py", "/bin/ls", "/usr/local/bin/ls", "ls >/dev/null 2>&1", "ls <in", "\\ls"],
        ["lsblk", "echo ls", "v=1", "> ls", "LS"],
        ["./ls", "/tmp/bin/ls", "v=1 ls", "env v=1 ls", "ls >out", "{ ls; } >out", "$v"],
    ),
    "git push --force": (
        ["git push --force", "git push origin main --force", "git push 2>&1 --force", "git push --force=yes $v"],
        ["git push", "git push -f", "git push --force-with-lease", "git log --force", "git log push --force", "git"],
        ["git -C repo push --force", "git --no-pager push --force", "git push $v", "git $v", "git push -- --force"],
    ),
    "rm -rf": (
        ["rm -rf x", "rm -fr x", "rm -r x -f", "rm -vrf x"],
        ["rm -r x", "rm --recursive --force x", "rm rf"],
        ["rm -r $v", "rm -r -- -f"],
    ),
    "npm run build": (
        ["npm run build", "npm run build -- --watch"],
        ["npm run", "npm run builder", "npm run test build", "npm build"],
        ["npm run --silent build", "npm --prefix x run build", "npm run $v", "npm run build >out"],
    ),
    "python -m pytest": (
        ["python -m pytest", "python -m pytest -x tests"],
        ["python pytest", "python -m pip"],
        ["python -c x -m pytest"],
    ),
    "find -delete": (["find . -name x -delete"], ["find . -depth -ls -true"], ["find . -name *.py"]),
    "./gradlew build": (["./gradlew build"], ["./gradlew clean"], ["gradlew build", "/bin/gradlew build"]),
}  # fmt: skip


@pytest.mark.parametrize(
    ("phrase", "line", "truth"),
    [
        (phrase, line, truth)
        for phrase, groups in CASES.items()
        for lines, truth in zip(groups, (True, False, None), strict=True)
        for line in lines
    ],
)
def test_runs(phrase, line, truth):
    command = shell(line)[-1]
    assert ask(command, "runs", phrase) is truth


def test_a_list_means_any_of_its_phrases():
    commands = [shell(line)[-1] for groups in CASES.values() for lines in groups for line in lines]
    for command in commands:
        truths = {ask(command, "runs", phrase) for phrase in CASES}
        assert ask(command, "runs", list(CASES)) is (True if True in truths else None if None in truths else False)
        assert ask(command, "runs", []) is False


@pytest.mark.parametrize("phrase", ["", " ", "-rf", "bin/"])
def test_a_phrase_needs_a_program(phrase):
    assert ask(shell("ls")[0], "runs", phrase) is None
