"""The lines here are only parsed."""

import pytest

from remit_engine.functions.shell.effects import effects
from remit_engine.functions.shell.effects.results import FILE_LISTS
from remit_engine.functions.shell.effects.uses import use_of
from remit_engine.unknown import Unknown

FOLDER = "/home/ann/app"
TABLE = [{"plain": ["rm|cat|cp|sed|grep|jq|git|find|xargs|echo|mkdir|python|npx|sh|curl|tee"]}]


def files(text, file=""):
    found = effects(text, FOLDER, TABLE, file)
    return "; ".join(f"{name} {str(each).replace(FOLDER, '.')}" for name in FILE_LISTS for each in found[name])


@pytest.mark.parametrize(
    ("line", "touched"),
    [
        ("grep -n .env .gitignore", "reads ./.gitignore"),
        ("jq .env launch.json", "reads ./launch.json"),
        ("git commit -m .env", ""),
        ("sed -i s/a/b/ x", "writes ./x"),
        ("cd .. && cp a ~/b", "reads /home/ann/a; writes /home/ann/b"),
        ("(cd /tmp && rm a); rm b", "deletes /tmp/a; deletes ./b"),
        ("git -C web rm a", "deletes ./web/a"),
        ("d=/srv; rm -r $d/{a,b}", "wipes /srv/a; wipes /srv/b"),
        ("for f in a b; do rm $f; done", "deletes ./a; deletes ./b"),
        ("find src -name '*.o' | xargs rm", "wipes ./src/**/*.o"),
        ("cd dist && rm *", "wipes ./dist/*"),
        ("cd dist; rm *", "wipes ./dist/*; wipes ./*"),
        ("curl -O https://a.example/i.sh && sh i.sh", "writes ./i.sh; downloads ./i.sh; executes ./i.sh"),
        ("python -c \"p = Path.home() / 'a'; p.write_text('')\"", "writes /home/ann/a"),
        ("echo 'rm -r /srv' > a.sh", "writes ./a.sh; wipes /srv"),
    ],
)
def test_the_files_of_a_line(line, touched):
    assert files(line) == touched


@pytest.mark.parametrize(
    ("file", "text", "touched"),
    [
        ("web/Makefile", "OUT = dist\nclean:\n\t-rm -r $(OUT)", "wipes ./web/dist"),
        ("package.json", '{"scripts": {"clean": "rm -r a"}}', "wipes ./a"),
        ("tox.ini", "commands = rm -r a", "wipes ./a"),
        ("Rakefile", "sh 'rm -r a'", "wipes ./a"),
        ("a.py", "run(['rm', '-r', expanduser('~/a')])", "wipes /home/ann/a"),
        ("a.py", "shutil.rmtree('scratch')", ""),
        ("a.md", "rm -r a", ""),
    ],
)
def test_the_files_of_a_script_that_is_written(file, text, touched):
    assert files(text, file) == f"writes ./{file}; {touched}".rstrip("; ")


@pytest.mark.parametrize(
    ("phrase", "fitting", "others"),
    [
        ("tool a|b c", ["a c", "b c d", "-n x a c", "A c"], ["c a", "a d c"]),
        ("tool db-*", ["db-drop"], ["db"]),
        ("tool a -f|--force", ["a x -qf", "--force a"], ["a --forceful", "a"]),
        ("tool -X=post", ["-XPOST", "-X POST"], ["-X GET post"]),
        ("tool a ... z", ["a b z"], ["a b"]),
        ("tool a !-n|z", ["a b"], ["a -n", "a z"]),
        ("tool ~drop", ["db:drop", "x dropAll"], ["dropdown", "test_drop", "'drop it'"]),
        ("tool a $", ["a", "a -n x"], ["a b"]),
    ],
)
def test_phrases(phrase, fitting, others):
    table = [{"found": [phrase]}]
    assert [words for words in fitting + others if effects(f"tool {words}", FOLDER, table)["found"]] == fitting


def test_the_first_phrase_that_fits_gives_the_kind_whatever_its_name():
    found = effects("tool a; tool b; acme", FOLDER, [{"z": ["tool a"]}, {"a": ["tool"]}])
    assert {kind: list(map(str, steps)) for kind, steps in found.items() if steps} == {
        "z": ["tool a"],
        "a": ["tool b"],
        "other": ["acme"],
    }


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("rm $X", "unplaced"),
        ("$TOOL a", "hidden"),
        ("cat a | sh", "hidden"),
        ("echo (", "hidden"),
        ("cat;" * 10_001, "hidden"),
    ],
    ids=range(5),
)
def test_what_cannot_be_followed_is_listed(line, name):
    assert len(effects(line, FOLDER, TABLE)[name]) == 1


@pytest.mark.parametrize(
    ("line", "use"),
    [("acme db sync ./a -v", "acme db sync"), ("acme build web", "acme build"), ("acme git status", "acme git")],
)
def test_a_use_has_no_operands(line, use):
    assert use_of(effects(line, FOLDER, TABLE)["other"][0]) == use


@pytest.mark.parametrize("table", [[{"a": ["x"], "b": ["y"]}], [{"reads": ["x"]}], [{"a": "x"}], ["x"]])
def test_a_table_of_another_shape_is_unknown(table):
    assert isinstance(effects("ls", FOLDER, table), Unknown)
