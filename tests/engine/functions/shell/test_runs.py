import pytest

from remit_engine.functions.shell import shell
from tests.engine.functions.asking import ask, call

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
        ["git -C repo push --force", "git -p push --force", "git push $v", "git $v", "git push -- --force"],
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
    "kubectl get": (
        ["kubectl -n prod get pods", "kubectl --context=a -nprod get pods", "kubectl --namespace get get"],
        ["kubectl -n get delete pod api", "kubectl -n prod delete get"],
        ["kubectl --kubeconfig mine get pods", "kubectl -n $ns get pods", "kubectl -n a --server=b get pods"],
    ),
    "kubectl delete -n prod": (
        ["kubectl delete pod a -n prod", "kubectl --namespace=prod delete pod a"],
        ["kubectl delete prod -n dev", "kubectl get pods -n prod", "kubectl delete prod"],
        ["kubectl delete pod a -n $ns", "kubectl delete pod a -n prod -n dev"],
    ),
    "tool wipe --env prod": (["tool wipe --env prod"], ["tool wipe a --env dev"], ["tool wipe a --env=prod"]),
    "tool wipe --env=prod": (["tool wipe a --env prod", "tool wipe --env=prod"], ["tool wipe --env=dev"], []),
    "tool -force": (["tool -force"], ["tool --forced"], ["tool --force"]),
    "terraform apply -auto-approve": (
        ["terraform apply --auto-approve", "terraform -chdir=infra apply -auto-approve=true"],
        ["terraform apply -var-out-p -e", "terraform -chdir=apply plan -auto-approve"],
        ["terraform -chdir infra apply -auto-approve"],
    ),
    "aws rds delete-*": (
        ["aws rds delete-db-instance", "aws --profile a rds delete-db-cluster"],
        ["aws rds describe-db-instances delete-a", "aws rds"],
        ["aws --endpoint-url a rds delete-b", "aws rds $action"],
    ),
    "mkfs.* *": (["mkfs.ext4 disk", "/sbin/mkfs.xfs"], ["mkfs"], ["./mkfs.ext4", "/mkfs.ext4"]),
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


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("kubectl get -n a --namespace b --namespace=c -nd -n=e", ["a", "b", "c", "d", "e"]),
        ("kubectl get n --namespaces a --no-headers", []),
        ("kubectl get $more -n a", [None, "a"]),
        ("kubectl get -An a", [None]),
        ("kubectl exec pod -- ls -n a", [None]),
        ("kubectl get -n", [None]),
        ("terraform plan -namespace=a -no-color", ["a"]),
        ("$tool", [None]),
    ],
)
def test_option(line, values):
    found = call("option", shell(line)[-1], ["-n", "--namespace"])
    assert [value if isinstance(value, str) else None for value in found] == values


def test_a_command_shows_its_assignments_and_globs():
    command = shell("A=1 env B='x y' cat src/*.py '*' \"$d\"/*")[-1]
    assert call(".assignments", command) == ["A=1", "B=x y"]
    assert call(".globs", command) == ["src/*.py"]
    assert ask(command, "runs", "cat") is None
    assert ask(call(".bare", command), "runs", "cat") is True
    assert str(call(".bare", command)) == "cat src/*.py * <unknown>"
    bare = [str(call(".bare", each)) for each in shell("source f; eval $x")]
    assert bare == ["source f", "source f", "eval <unknown>", "<unknown> <unknown>"]
