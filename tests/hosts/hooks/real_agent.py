"""Runs a real coding agent against a scripted model: `real_agent.py JOB.json`, inside an empty network namespace.

The job has the agent's `command`, its whole `env`, its `cwd`, and the `calls` that the model makes, one a turn. With
`answer`, Claude Code's permission prompts come over its control protocol and get that answer. The output is JSON: the
requests that the model received, the prompts, and what the agent printed.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8123


def anthropic(call, id):
    block = {"type": "tool_use", "id": id, "name": call[0], "input": {}} if call else {"type": "text", "text": ""}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])} if call else None
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta or {"type": "text_delta", "text": "Done."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call, id):
    if not call:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    elif isinstance(call[1], str):
        item = {"type": "custom_tool_call", "call_id": id, "name": call[0], "input": call[1]}
    else:
        item = {"type": "function_call", "call_id": id, "name": call[0], "arguments": json.dumps(call[1])}
    return [{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": {"id": id}}]


def gemini(call, id):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        write = anthropic if "/messages" in self.path else responses if "/responses" in self.path else gemini
        is_turn = "tools" in request and "count" not in self.path  # Titles and summaries are asked for without tools.
        if is_turn:
            requests.append(request)
        call = job["calls"].pop(0) if is_turn and job["calls"] else None
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in write(call, f"toolu_{len(requests):020}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def answer_prompts(agent):
    def send(message):
        print(json.dumps(message), file=agent.stdin, flush=True)

    send({"type": "user", "message": {"role": "user", "content": "Go."}})
    for message in map(json.loads, agent.stdout):
        if message["type"] == "result":
            return
        if message["type"] == "control_request":
            prompts.append(message["request"])
            said = {"behavior": job["answer"], "message": "No.", "updatedInput": message["request"]["input"]}
            reply = {"subtype": "success", "request_id": message["request_id"], "response": said}
            send({"type": "control_response", "response": reply})


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: bring loopback up.
    with open(sys.argv[1]) as file:
        job = json.load(file)
    requests, prompts = [], []
    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", PORT), Model).serve_forever, daemon=True).start()
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*as_user, *job["command"]], env=job["env"], cwd=job["cwd"], **pipes) as agent:
        (deadline := threading.Timer(job.get("seconds", 90), agent.kill)).start()
        if "answer" in job:
            answer_prompts(agent)
        printed = "".join(agent.communicate())
        deadline.cancel()
    print(json.dumps({"requests": requests, "prompts": prompts, "printed": printed}))
