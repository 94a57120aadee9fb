"""The proxy as a process, between the official client and the official filesystem server."""

import asyncio
import json
import os
import signal
import sys

import pytest
from mcp import Client, MCPError, types

from remit.authoring.init import from_mcp as listing
from remit.authoring.init.from_mcp import list_tools
from remit.errors import InputError
from tests.hosts.drivers import proxied
from tests.programs import program

RULES = """
import "server.json"
grant read_text_file, write_file, create_directory

rule folders on create_directory { ask because "A new folder." }
rule writes on write_file {
  limit 10 calls per run because "Enough."
  deny when marked(mail) because "It has read the mail."
}
rule mail on result of read_text_file when args.path ends with "mail.txt" { mark mail }
rule pins on result of read_text_file { redact /PIN-[0-9]+/ }
"""


@pytest.fixture(scope="module")
def server():
    return program("mcp-server-filesystem")


@pytest.fixture(scope="module")
def saved_tools(server, tmp_path_factory):
    return list_tools([server, str(tmp_path_factory.mktemp("empty"))])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def start(server, saved_tools, tmp_path, folder):
    (tmp_path / "server.json").write_text(json.dumps(saved_tools))
    (tmp_path / "files.remit").write_text(RULES)
    # The shell notes the server's process id, and then becomes it.
    command = ["sh", "-c", 'echo $$ > server.pid; exec "$@"', "sh", server, folder]
    return lambda *options, **more: Client(
        proxied("files.remit", *options, "--", *command), read_timeout_seconds=120, **more
    )


def write(client, path):
    return client.call_tool("write_file", {"path": str(path), "content": "x"})


def read(client, path):
    return client.call_tool("read_text_file", {"path": str(path)})


def test_a_session(start, folder, tmp_path):
    async def elicit(context, params):
        if "slow" in params.message:
            asked.set()
            await asyncio.Event().wait()
        return types.ElicitResult(action="accept", content={"approve": "wanted" in params.message})

    async def session():
        async with start(elicitation_callback=elicit) as client:
            listed = (await client.list_tools()).tools
            assert {tool.name for tool in listed} == {"read_text_file", "write_file", "create_directory"}
            (folder / "a").touch()
            assert (
                await client.call_tool("move_file", {"source": f"{folder}/a", "destination": f"{folder}/b"})
            ).is_error

            results = await asyncio.gather(*(write(client, folder / f"{number}.txt") for number in range(25)))
            assert sum(not result.is_error for result in results) == len(list(folder.glob("*.txt"))) == 10

            slow = asyncio.create_task(client.call_tool("create_directory", {"path": f"{folder}/slow"}))
            await asked.wait()
            slow.cancel()
            for name in ("wanted", "other"):
                await client.call_tool("create_directory", {"path": f"{folder}/{name}"})
            assert sorted(path.name for path in folder.iterdir() if path.suffix != ".txt") == ["a", "wanted"]

            # Reading a pipe keeps the server waiting, so this call is cancelled while it runs.
            os.mkfifo(folder / "pipe")
            stuck = asyncio.create_task(read(client, folder / "pipe"))
            with await asyncio.to_thread(open, folder / "pipe", "w"):
                stuck.cancel()
                await asyncio.wait([stuck])

            large = ("word " * 19 + "line\n") * 105_000
            (folder / "large").write_text(large + "PIN-1234")
            result = await read(client, folder / "large")
            assert result.content[0].text == result.structured_content["content"] == large + "[redacted]"

            stuck = asyncio.create_task(read(client, folder / "pipe"))
            with await asyncio.to_thread(open, folder / "pipe", "w"):
                os.kill(int((tmp_path / "server.pid").read_text()), signal.SIGKILL)
                with pytest.raises(MCPError, match="the server ended"):
                    await stuck

    asked = asyncio.Event()
    asyncio.run(session())


def test_a_restart_forgets_no_mark(start, folder):
    (folder / "mail.txt").write_text("Hello.")

    async def once(action, path, *options):
        async with start(*options) as client:
            return (await action(client, path)).content[0].text

    assert asyncio.run(once(read, folder / "mail.txt")) == "Hello."
    assert "read the mail" in asyncio.run(once(write, folder / "reply.txt"))
    assert not (folder / "reply.txt").exists()
    asyncio.run(once(write, folder / "reply.txt", "--run", "another"))
    assert (folder / "reply.txt").exists()


STATELESS_PAGES = """
import json, sys
print("Starting up.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    cursor = request["params"].get("cursor")
    page = {"tools": [{"name": "a"}], "nextCursor": ""} if cursor is None else {"tools": [{"name": "b"}]}
    reply = {"result": page} if "_meta" in request["params"] else {"error": {"code": -32601, "message": "No."}}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
"""


def test_listing_follows_pages_without_a_handshake():
    assert list_tools([sys.executable, "-c", STATELESS_PAGES]) == {"tools": [{"name": "a"}, {"name": "b"}]}


@pytest.mark.parametrize(
    ("words", "seconds", "message"),
    [(["no-such-server"], 60, "no program"), (["true"], 60, "server ended"), (["grep", "-q", "^$"], 0.1, "within")],
)
def test_listing_a_server_that_is_none(words, seconds, message, monkeypatch):
    monkeypatch.setattr(listing, "WAIT_SECONDS", seconds)
    with pytest.raises(InputError, match=message):
        list_tools(words)


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--", "no-such-server"], "no program"), (["--actor", "ada", "--", "true"], "JSON object"), ([], "COMMAND")],
)
def test_bad_options(command, ruleset, words, message):
    result = command("proxy", ruleset, *words)
    assert (result.exit_code, message in result.stderr) == (2, True)
