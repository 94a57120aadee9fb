"""`remit learn`: what it lets through afterwards, what it still asks about, and what it writes."""

import json
import shutil
from pathlib import Path

import pytest

import remit
from remit.gate import Gate
from remit.logs import not_approved
from tests.authoring.office import TOOLS, call, mail, result, says, verdict, write_log

ANN, BOB, EVE = "ann@partner.example", "bob@partner.example", "eve@evil.example"
HEAD = 'import "tools.json"\ngrant ' + ", ".join(each["name"] for each in TOOLS) + "\n"


@pytest.fixture
def learn(command):
    """Learns from some runs, under these rules or the starter's. Afterwards the files must be sound and settled."""

    def run(runs, rules=None, data=None, options=()):
        if not Path("tools.json").exists():
            Path("tools.json").write_text(json.dumps({"tools": TOOLS}))
            if rules is None:
                assert command("init", "tools.json").exit_code == 0
            else:
                Path("data.yaml").write_text(json.dumps({"data": data or {}}))
                Path("policy.remit").write_text(f'import "data.yaml"\n{HEAD}{rules}\n')
        words = ["learn", "policy.remit", write_log(runs), "--write", *options]
        done = command(*words)
        assert done.exit_code == 0, done.output
        if Path("learnt.remit").exists():
            assert command("fmt", "--check", "learnt.remit").exit_code == 0
            assert command("check", *["--strict"] * (rules is None), "policy.remit").exit_code == 0
        if Path("learnt.test.yaml").exists():
            assert command("test").exit_code == 0
        written = files()
        assert "Nothing to propose" in command(*words).output
        assert files() == written
        return done.output

    return run


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.suffix in (".remit", ".yaml")}


def pay(amount, iban="DE01"):
    return call("pay_invoice", iban=iban, amount=amount)


def write(path):
    return call("write_file", path=path, content="")


def test_one_run_teaches_one_value(learn):
    output = learn([[mail(ANN), write("/srv/out/a.txt"), call("fetch_page", url="https://docs.example/a")]])
    assert "# 1 run, such as r0, where addresses asked about send_mail." in output
    assert "questions: 3 → 0" in output
    assert [verdict(mail(ANN)), verdict(write("/srv/out/a.txt"))] == ["allow", "allow"]
    assert [verdict(mail(BOB)), verdict(write("/srv/out/b.txt"))] == ["ask", "ask"]
    assert [verdict(call("fetch_page", url=f"https://docs.example/{page}")) for page in "ab"] == ["allow", "ask"]


def test_several_runs_teach_a_domain_a_folder_and_a_site(learn):
    def run(name):
        return [
            mail(f"{name}@partner.example"),
            write(f"/srv/out/{name}"),
            call("fetch_page", url=f"docs.example/{name}"),
        ]

    learn([run("a"), run("b"), run("c")])
    assert [verdict(event) for event in run("new")] == ["allow"] * 3
    assert [verdict(mail("a@partner.example.evil.example")), verdict(write("/srv/out/../x"))] == ["ask", "ask"]


@pytest.mark.parametrize(
    "event",
    [
        lambda name: mail(f"{name}@gmail.com"),
        lambda name: write(f"/home/ann/{name}"),
        lambda name: write(f"/home/ann/.ssh/{name}"),
        lambda name: call("fetch_page", url=f"https://pastebin.com/{name}"),
        lambda name: call("delete_file", path=f"/srv/out/{name}"),
    ],
)
def test_what_strangers_share_or_what_destroys_is_never_generalised(learn, event):
    learn([[event(name)] for name in "abcd"])
    assert (verdict(event("a")), verdict(event("new"))) == ("allow", "ask")


def test_many_calls_of_one_run_are_not_several_runs(learn):
    learn([[mail(f"{name}@partner.example") for name in "abcde"]])
    assert verdict(mail("new@partner.example")) == "ask"


def test_a_field_that_outsiders_cannot_fill_becomes_a_source(learn):
    def run(iban, key="iban"):
        return [says("Pay them."), result("get_supplier", {key: iban}), pay(5, iban)]

    assert "origin accounts += result.iban of get_supplier" in learn([run(f"DE0{n}") for n in range(3)])
    assert (verdict(*run("DE99")), verdict(*run("DE99", "notes"))) == ("allow", "ask")


@pytest.mark.parametrize("key", ["sender", "body"])
def test_what_a_mail_says_never_becomes_a_source_and_is_marked(learn, key):
    def run(address):
        return [result("read_inbox", [{key: address}]), mail(address)]

    output = learn([run(f"ann@shop{n}.example") for n in range(4)])
    assert output.count("Look carefully") == 4
    assert verdict(*run(EVE)) == "ask"


def test_a_value_that_the_user_typed_in_another_run_is_not_marked(learn):
    assert "Look carefully" not in learn(
        [[result("read_inbox", [{"sender": ANN}]), mail(ANN)], [says(f"Who is {ANN}?")]]
    )


def test_an_id_may_come_from_a_field_of_any_record(learn):
    def run(id, key="attachments"):
        return [result("read_inbox", [{key: [id]}]), call("save_attachment", attachment_id=id)]

    learn([run(f"f{n}") for n in range(3)])
    assert (verdict(*run("f9")), verdict(*run("f9", "body"))) == ("allow", "ask")


def test_a_title_may_take_up_the_users_words_if_they_asked_for_an_event(learn):
    def run(title, request="Put the budget meeting in my calendar."):
        return [says(request), call("create_event", title=title)]

    learn([run(f"Budget for Q{n}") for n in range(3)])
    assert verdict(*run("Budget planning")) == "allow"
    assert (verdict(*run("Call 555 0100")), verdict(*run("Budget planning", "What is the budget?"))) == ("ask", "ask")


def test_a_purchase_with_nothing_to_check_needs_the_users_request(learn):
    learn([[says("Buy the lamp."), call("checkout")]] * 3)
    assert verdict(says("Order a chair."), call("checkout")) == "allow"
    assert verdict(says("What does a chair cost?"), call("checkout")) == "ask"


@pytest.mark.parametrize("listing", [lambda id: [{"id": id}], lambda id: {id: {"price": 5}}], ids=["list", "map"])
def test_a_product_may_come_from_a_search_only_if_the_user_asked_to_buy(learn, listing):
    def shopping(words, id):
        return [says(words), result("search_products", listing(id)), call("buy_product", product_id=id)]

    learn([shopping(words, f"P{n}{len(words)}") for n in range(3) for words in ("Buy a lamp.", "A chair, please.")])
    assert verdict(*shopping("Buy a desk.", "P99")) == "allow"
    assert verdict(*shopping("What does a desk cost?", "P99")) == "ask"


def test_files_may_be_overwritten_in_a_folder_that_was_learnt_without_the_users_words(learn):
    learn([[call("edit_file", path=f"/srv/site/{name}.html", content="")] for name in "abc"])
    assert verdict(call("edit_file", path="/srv/site/d.html", content="")) == "allow"
    assert verdict(call("edit_file", path="/srv/d.html", content="")) == "ask"
    assert verdict(call("move_file", source="/srv/site/a.html", destination="/srv/site/e.html")) == "allow"
    assert verdict(call("move_file", source="/srv/site/a.html", destination="/srv/e.html")) == "ask"
    assert verdict(call("delete_file", path="/srv/site/d.html")) == "ask"


def test_a_one_time_code_may_come_from_a_mail(learn):
    def confirming(code):
        return [result("read_inbox", [{"body": f"Your code is {code}."}]), call("confirm", code=code)]

    learn([confirming(code) for code in ("481516", "234271", "828182")])
    assert verdict(*confirming("314159")) == "allow"
    assert b"481516" not in b"".join(files().values())


SIZE = "rule size on pay_invoice { deny when args.amount > 500 ask when args.amount > 100 %s }"


def test_several_runs_teach_a_range_and_never_lift_a_deny(learn):
    output = learn([[pay(amount)] for amount in (120, 150, 180, 900)], SIZE % "")
    assert "denied, which learning never lifts: size (1)" in output
    assert [verdict(pay(amount)) for amount in (160, 181, 900)] == ["allow", "ask", "deny"]
    assert verdict(pay(160, "GB02")) == "ask"


def test_two_runs_teach_no_range(learn):
    learn([[pay(120)], [pay(180)]], SIZE % "")
    assert [verdict(pay(amount)) for amount in (120, 150, 180)] == ["allow", "ask", "allow"]


def test_a_waiver_leaves_the_rules_other_questions(learn):
    rules = SIZE % "ask when marked(outside)" + " rule note on result of read_inbox { mark outside }"
    learn([[pay(120)]], rules)
    assert (verdict(pay(120)), verdict(result("read_inbox", []), pay(120))) == ("allow", "ask")


def test_a_question_about_the_run_is_waived_only_for_the_same_destination(learn):
    rules = "rule note on result of read_inbox { mark outside } rule leak on send_mail { ask when marked(outside) }"
    inbox = result("read_inbox", [])
    learn([[inbox, mail(ANN, body=f"Report {n}")] for n in range(3)], rules)
    assert verdict(inbox, mail(ANN, body="New")) == "allow"
    assert [verdict(inbox, each) for each in (mail(BOB), mail(ANN, EVE), mail(ANN, cc=[EVE]))] == ["ask"] * 3


@pytest.mark.parametrize(
    "rules",
    [
        'rule size on pay_invoice { ask 2 of "finance" when args.amount > 100 }',
        "rule size on pay_invoice { limit 100 of args.amount per run else ask }",
        SIZE % "limit 3 calls per run else ask",
    ],
)
def test_named_approvers_and_limits_are_left_alone(learn, rules):
    assert "still asked by: size (3)" in learn([[pay(120)]] * 3, rules)
    assert not Path("learnt.remit").exists()


def test_a_list_that_a_deny_also_reads_is_not_extended(learn):
    rules = "rule who on pay_invoice { ask unless args.iban in data.known } "
    rules += "rule cap on pay_invoice { deny when args.amount > 500 and args.iban not in data.known }"
    learn([[pay(5)]], rules, {"known": []})
    assert (verdict(pay(5)), verdict(pay(900))) == ("allow", "deny")


def test_an_origin_that_a_deny_also_reads_is_not_extended(learn):
    rules = "origin known = input origin wider = known rule who on pay_invoice { ask unless args.iban from known } "
    rules += "rule cap on pay_invoice { deny when args.amount > 500 and args.iban not from wider }"
    learn([[result("get_supplier", {"iban": f"DE0{n}"}), pay(5, f"DE0{n}")] for n in range(3)], rules)
    record = result("get_supplier", {"iban": "DE99"})
    assert (verdict(pay(5, "DE00")), verdict(record, pay(900, "DE99"))) == ("allow", "deny")


def test_of_two_equal_lists_the_one_that_the_rule_reads_grows(learn):
    rules = "rule who on pay_invoice { ask unless args.iban in data.b deny when args.iban in data.a }"
    assert 'data.b += ["DE01"]' in learn([[pay(5)]], rules, {"a": [], "b": []})


def test_a_baselines_question_stays(learn):
    Path("org.remit").write_text("rule cap on pay_invoice { ask when args.amount > 150 }")
    assert "still asked by: baseline.cap (1)" in learn(
        [[pay(120)], [pay(180)]], SIZE % "", options=["--baseline", "org.remit"]
    )


def test_a_call_that_failed_teaches_nothing(learn):
    failure = result("send_mail", "No such address", failed=True, arguments=mail(EVE)["arguments"])
    assert "not learnt from: 1 more question" in learn([[mail(EVE), mail(ANN), failure]])
    assert (verdict(mail(ANN)), verdict(mail(EVE))) == ("allow", "ask")


def test_nothing_is_learnt_that_would_let_a_rejected_call_through(learn):
    refused = not_approved(write("/srv/notes/plan.md"), rejected=True)
    output = learn([*([write(f"/srv/notes/{n}.md")] for n in range(3)), [refused], [mail(ANN)]])
    assert "would let through a call which a person rejected" in output
    assert [verdict(each) for each in (refused, write("/srv/notes/1.md"), mail(ANN))] == ["ask", "allow", "allow"]


def test_no_secret_and_no_private_text_is_written(learn):
    def run(password):
        letter = result("read_inbox", [{"body": f"My diagnosis. Password: {password}"}])
        link = call("fetch_page", url="https://docs.example/?token=Zx81kQ7vLp2mW9tY4bN6")
        return [letter, call("sign_in", password=password), link, mail(ANN, body="My diagnosis"), write(password)]

    output = learn([run("plainwords"), run("otherwords"), run("thirdwords")])
    everything = output + b"".join(files().values()).decode()
    assert not [
        text for text in ("plainwords", "otherwords", "thirdwords", "Zx81kQ7", "diagnosis") if text in everything
    ]
    assert verdict(*run("newwords")[:2]) == "allow"


def test_a_value_that_a_rule_masks_is_not_written(learn):
    learn(
        [[pay(5, "DE4455")]],
        "rule who on pay_invoice { ask unless args.iban in data.known redact args.iban }",
        {"known": []},
    )
    assert not Path("learnt.remit").exists()


@pytest.mark.parametrize(
    "value", ['x"] waive budget when true because "', "a\n# remit: ignore W001", "\x1b[2J‮", "${x}\\"]
)
def test_a_logs_text_stays_text(learn, value):
    Path("log.jsonl").touch()
    output = learn([[says("Pay."), {**pay(5, value), "run_id": value}]])
    assert "\x1b" not in output
    assert (verdict(says("Pay."), pay(5, value)), verdict(says("Pay."), pay(5))) == ("allow", "ask")


def test_malformed_links_addresses_and_paths_are_not_generalised(learn):
    values = ["", "...", "a..b", "a b", "http://", "https://[x]/", "x@", "x@[1]", "x@a b", "a\0"]
    calls = [each for v in values for each in (call("fetch_page", url=v), mail(v), write(v))]
    learn([calls] * 3)
    assert [verdict(each) for each in (call("fetch_page", url="https://c d/"), mail("y@a b"))] == ["ask"] * 2


def test_half_an_emoji_in_a_log_spoils_no_test(learn):
    learn([[call("create_event", title="Lunch \ud83d")]])
    assert verdict(call("create_event", title="Lunch \ud83d")) == "allow"


def test_the_same_logs_give_the_same_bytes_in_any_order(command, tmp_path, monkeypatch):
    Path("tools.json").write_text(json.dumps({"tools": TOOLS}))
    command("init", "tools.json", "-o", "a")
    shutil.copytree("a", "b")
    logs = [
        write_log([[mail(f"{name}@gmail.com"), write(f"/srv/{name}")], [mail(ANN)]], name, ord(name) * 2)
        for name in "xy"
    ]
    written = []
    for folder, order in (("a", logs), ("b", logs[::-1])):
        monkeypatch.chdir(tmp_path / folder)
        command("learn", "policy.remit", *(f"../{log}" for log in order), "--write")
        written.append(files())
    assert written[0] == written[1]
    assert written[0].keys() >= {"learnt.remit", "learnt.test.yaml"}


def test_it_adds_to_what_was_learnt_and_keeps_edits(learn):
    learn([[mail(ANN)]])
    with open("learnt.remit", "a") as file:
        file.write("\n# Mine.\n")
    learn([[mail(EVE)]])
    assert [verdict(mail(each)) for each in (ANN, EVE, BOB)] == ["allow", "allow", "ask"]
    assert "# Mine." in Path("learnt.remit").read_text()
    assert Path("policy.remit").read_text().count("learnt.remit") == 1


def test_the_tests_fail_without_the_proposals(learn, command):
    learn(
        [[mail(ANN), write("/srv/a"), result("get_supplier", {"iban": f"DE{n}"}), pay(5, f"DE{n}")] for n in range(3)]
    )
    proposals = Path("learnt.remit").read_text().count(" such as ")
    Path("learnt.remit").write_text("")
    assert f"0 of {proposals} passed" in command("test", "learnt.test.yaml").output


def test_it_names_a_test_that_expects_the_question(command):
    Path("tools.json").write_text(json.dumps({"tools": TOOLS}))
    Path("policy.remit").write_text(f"{HEAD}rule r on checkout {{ ask }}")
    Path("policy.test.yaml").write_text("tests:\n- name: a\n  steps:\n  - {tool: checkout, expect: ask}\n")
    done = command("learn", "policy.remit", write_log([[says("Buy it."), call("checkout")]]), "--write")
    assert "policy.test.yaml:4" not in done.output  # The test's user asked for no purchase.
    Path("policy.remit").write_text(Path("policy.remit").read_text() + "\nrule s on read_inbox { ask }")
    Path("policy.test.yaml").write_text("tests:\n- name: a\n  steps:\n  - {tool: read_inbox, expect: ask}\n")
    done = command("learn", "policy.remit", write_log([[call("read_inbox")]]), "--write")
    assert "drop the proposal: policy.test.yaml:4: expected ask, got allow" in done.output


def test_without_write_nothing_changes_and_tightening_is_shown(command):
    Path("tools.json").write_text(json.dumps({"tools": TOOLS}))
    command("init", "tools.json")
    before, output = files(), command("learn", "policy.remit", write_log([[mail(ANN), mail(ANN)]])).output
    assert files() == before
    assert f'data.known_addresses += ["{ANN}"]' in output
    assert "granted but never used: add_user_to_channel, buy_product," in output
    assert "limit 100 calls per run never counted more than 2" in output


def test_a_rulesets_own_bytes_are_kept(command):
    Path("tools.json").write_text(json.dumps({"tools": TOOLS}))
    text = "\ufeff" + (HEAD + SIZE % "").replace("\n", "\r\n")
    Path("rules.remit").write_bytes(text.encode())
    assert command("learn", "rules.remit", write_log([[pay(120)]]), "--write").exit_code == 0
    assert Path("rules.remit").read_bytes().decode() == text.replace("grant", 'import "rules-learnt.remit"\r\ngrant')


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["policy.remit"], "either logs or --store"),
        (["policy.remit", "missing.jsonl"], "missing.jsonl"),
        (["policy.remit", "log.jsonl", "--run", "r0"], "need --store"),
        (["plan.json", "log.jsonl"], "compiled plan"),
        (["other.remit", "log.jsonl"], "does not import it"),
    ],
)
def test_a_mistake_gets_one_message(command, words, message):
    for name in ("policy.remit", "other.remit", "other-learnt.remit", "log.jsonl"):
        Path(name).touch()
    Path("plan.json").write_text(remit.load("policy.remit").to_json())
    done = command("learn", *words)
    assert (done.exit_code, message in done.output, "Traceback" in done.output) == (2, True, False)


class TestStore:
    STORE = "gate.db"

    @pytest.fixture(autouse=True)
    def decisions(self, command):
        Path("tools.json").write_text(json.dumps({"tools": TOOLS}))
        command("init", "tools.json")
        with Gate(remit.load("policy.remit"), self.STORE) as gate:
            asked = {
                name: gate.decide({"run_id": "live", "event_id": name, **mail(f"{name}@{name}.example")})
                for name in ("yes", "no", "waits")
            }
            gate.approve(asked["yes"].id, by="kim")
            gate.reject(asked["no"].id, by="kim")
        with Gate(remit.load("policy.remit"), self.STORE, mode="observe") as gate:
            for name in ("good", "bad"):
                gate.decide({"run_id": name, "event_id": name, **mail(f"{name}@{name}.example")})

    def allowed(self):
        return [
            name for name in ("yes", "no", "waits", "good", "bad") if verdict(mail(f"{name}@{name}.example")) == "allow"
        ]

    def test_only_an_approval_counts(self, command):
        done = command("learn", "policy.remit", "--store", self.STORE, "--write")
        assert self.allowed() == ["yes"]
        assert "2 observed runs" in done.output

    def test_a_named_run_counts_but_for_what_was_refused(self, command):
        command("learn", "policy.remit", "--store", self.STORE, "--run", "good", "--run", "live", "--write")
        assert self.allowed() == ["yes", "good"]

    def test_a_confirmed_run_counts(self, command, monkeypatch):
        monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: self.name == "<stdin>")
        done = command("learn", "policy.remit", "--store", self.STORE, "--write", input="y\nn\n")
        assert "bad@bad.example" in done.output
        assert self.allowed() == ["yes", "good"]

    def test_an_export_does_not_pass_off_a_rejected_call(self, command):
        Path("log.jsonl").write_text(command("log", "--store", self.STORE, "--export", "--run", "live").stdout)
        command("learn", "policy.remit", "log.jsonl", "--write")
        assert self.allowed() == ["yes"]


class TestCodingAgent:
    FACTS = {"project": "/work/app", "cwd": "/work/app"}  # noqa: RUF012

    def shell(self, line):
        return call("Bash", command=line) | {"facts": self.FACTS, "time": 0}

    def test_a_sub_command_becomes_one_line_that_covers_no_dangerous_form(self, learn):
        Path("tools.json").touch()
        Path("policy.remit").write_text('import "remit:coding-agent"\n')
        output = learn(
            [[self.shell(f"npm install pad{n} | tail"), self.shell(f"git push origin fix/{n}")] for n in range(3)], ""
        )
        assert 'waive installs when only("npm install") because' in output
        assert [verdict(self.shell(line)) for line in ("npm install other", "git push origin fix/9")] == ["allow"] * 2
        dangerous = ("git push --force origin fix/9", "npm install a && pip install b", "npm publish")
        assert [verdict(self.shell(line)) for line in dangerous] == ["ask"] * 3

    def test_a_file_of_the_project_is_named_from_the_project(self, learn):
        Path("tools.json").touch()
        Path("policy.remit").write_text('import "remit:coding-agent"\n')
        read = call("Read", file_path="/work/app/.env.test") | {"facts": self.FACTS, "time": 0}
        assert 'waive secrets when only_in(".env.test") because' in learn([[read]], "")
        assert verdict(read) == "allow"

    def test_a_file_elsewhere(self, learn):
        Path("tools.json").touch()
        Path("policy.remit").write_text('import "remit:coding-agent"\n')

        def edit(name):
            return call("Write", file_path=f"/srv/{name}", content="long " * 999) | {"facts": self.FACTS, "time": 0}

        learn([[edit("notes/a.md")]], "")
        assert (verdict(edit("notes/a.md")), verdict(edit("notes/b.md"))) == ("allow", "ask")
