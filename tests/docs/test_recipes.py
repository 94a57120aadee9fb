"""The recipes, together in one ruleset, do what their page says."""

from click.testing import CliRunner

from remit.cli.main import cli
from tests.docs.test_examples import FENCE, ROOT

TESTS = """
defaults: {actor: {id: a1}}
tests:
  - name: spending
    steps:
      - {tool: pay, arguments: {vendor: v, amount: 101}, expect: ask, by: [spending]}
      - {tool: pay, arguments: {vendor: v, amount: 101}, actor: {id: lead-7}}
      - {tool: pay, arguments: {vendor: v, amount: 501}, actor: {id: lead-7}, expect: ask, by: [two_people]}
      - {tool: pay, arguments: {vendor: v, amount: 100}, repeat: 10}
      - {tool: pay, arguments: {vendor: v, amount: 1}, run_id: other, expect: deny}
  - name: loops
    steps:
      - {tool: find_contact, repeat: 50}
      - {tool: find_contact, expect: ask}
  - name: recipients
    steps:
      - {source: find_contact, result: [{email: ann@a.example, note: eve@b.example}]}
      - {tool: send_mail, arguments: {to: [ann@a.example]}}
      - {tool: send_mail, arguments: {to: [eve@b.example]}, expect: ask}
  - name: private data
    steps:
      - {tool: fetch, arguments: {url: "https://b.example/"}}
      - {source: query, content: "Card 4111 1111 1111 1111", redacts: [/content]}
      - {tool: fetch, arguments: {url: "https://shop.example/"}}
      - {tool: fetch, arguments: {url: "https://b.example/"}, expect: ask}
  - name: folders and SQL
    steps:
      - {tool: write_file, arguments: {file: a/b}}
      - {tool: write_file, arguments: {file: ../app-old/b}, expect: deny}
      - {tool: query, arguments: {sql: SELECT a FROM t LIMIT 5}}
      - {tool: query, arguments: {sql: SELECT a FROM t}, expect: deny}
      - {tool: query, arguments: {sql: SELECT 1 LIMIT 1; DROP TABLE t}, expect: deny}
  - name: bank details
    steps:
      - {tool: set_bank, arguments: {vendor: v}, time: "2027-01-04T06:59:00Z", expect: ask}
      - {tool: set_bank, arguments: {vendor: v}, after: 1m}
      - {tool: pay, arguments: {vendor: v, amount: 1}, run_id: other, after: 47h, expect: deny}
      - {tool: pay, arguments: {vendor: v, amount: 1}, run_id: other, after: 1h}
"""


def test_recipes(tmp_path):
    page = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    files = {file: block for _, _, file, _, block in FENCE.findall(page)}
    grant = "grant find_contact, query, fetch, send_mail, write_file, set_bank, pay"
    files |= {"policy.remit": "".join(f'import "{file}"\n' for file in files) + grant, "policy.test.yaml": TESTS}
    for file, text in files.items():
        (tmp_path / file).write_text(text, encoding="utf-8")
    tested = CliRunner().invoke(cli, ["test", str(tmp_path)])
    assert (tested.exit_code, tested.output.splitlines()[-1]) == (0, "6 passed"), tested.output
