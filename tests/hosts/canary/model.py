"""A scripted model behind a real HTTP server, which keeps the bytes of every request.

It speaks OpenAI's Chat Completions and Responses and Anthropic's Messages, streamed or not.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

THOUGHT = "signed-thought"
_numbers = count()
_PAGE = {"type": "web_search_result", "title": "A page", "url": "https://page.example", "encrypted_content": "x"}
_SEARCHES = {
    "output": [{"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"type": "search"}}],
    "content": [
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "page"}},
        {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [_PAGE]},
    ],
}


class ModelServer(ThreadingHTTPServer):
    """Each step of `script` is a text to say, or a list of calls, each a tool's name and its arguments.

    With `searches`, the provider runs a search of its own before each list of calls. That is never streamed.
    """

    searches = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.script, self.requests = f"http://127.0.0.1:{self.server_port}", [], []
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(body)
        step = self.server.script.pop(0)
        calls = [] if isinstance(step, str) else [(f"call_{next(_numbers)}", *call) for call in step]
        api = {"completions": _chat, "responses": _responses, "messages": _messages}
        reply, events = api[self.path.partition("?")[0].rpartition("/")[2]]("" if calls else step, calls)
        if self.server.searches and calls:
            key = "output" if "output" in reply else "content"
            reply[key] = [*_SEARCHES[key], *reply[key]]
        is_streamed = json.loads(body).get("stream")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()
        self.wfile.write(("".join(map(_event, events)) if is_streamed else json.dumps(reply)).encode())

    def log_message(self, *_):
        pass


def _event(data):
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


def _pieces(text):
    """Short enough that no piece holds a whole canary."""
    return [text[at : at + 5] for at in range(0, len(text), 5)]


def _chat(text, calls):
    head = {"id": f"chat_{next(_numbers)}", "created": 1, "model": "scripted"}
    usage, reason = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}, "tool_calls" if calls else "stop"
    listed = [
        {"index": at, "id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for at, (id, name, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", **({"tool_calls": listed} if calls else {"content": text})}
    deltas = [message] if calls else [{"role": "assistant", "content": piece} for piece in _pieces(text)]
    choices = [*({"delta": delta, "finish_reason": None} for delta in deltas), {"delta": {}, "finish_reason": reason}]
    chunks = [{**head, "object": "chat.completion.chunk", "choices": [{"index": 0, **each}]} for each in choices]
    whole = {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": reason}]}
    return {**head, **whole, "usage": usage}, [*chunks[:-1], {**chunks[-1], "usage": usage}]


def _responses(text, calls):
    number = next(_numbers)
    part = {"type": "output_text", "text": text, "annotations": []}
    said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": [part]}
    items = [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
        for id, name, arguments in calls
    ] or [{"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": THOUGHT}, said]
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    head = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "scripted", "output": []}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    reply = {**head, "status": "completed", "output": items, "usage": usage}
    events = [("created", {"response": {**head, "status": "in_progress"}})]
    for at, item in enumerate(items):
        place = {"output_index": at, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        events.append(("output_item.added", {"output_index": at, "item": item | empty}))
        if item is said:
            place |= {"content_index": 0, "logprobs": []}
            events.append(("content_part.added", {**place, "part": {**part, "text": ""}}))
            events += [("output_text.delta", {**place, "delta": piece}) for piece in _pieces(text)]
            events.append(("output_text.done", {**place, "text": text}))
        elif calls:
            events.append(("function_call_arguments.delta", {**place, "delta": item["arguments"]}))
        events.append(("output_item.done", {"output_index": at, "item": item}))
    events.append(("completed", {"response": reply}))
    return reply, [
        {"type": f"response.{name}", "sequence_number": at, **rest} for at, (name, rest) in enumerate(events)
    ]


def _messages(text, calls):
    blocks = [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls] or [
        {"type": "thinking", "thinking": "Let me see.", "signature": THOUGHT},
        {"type": "text", "text": text},
    ]
    head = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    head["usage"], stop = {"input_tokens": 10, "output_tokens": 5}, {"stop_reason": "tool_use" if calls else "end_turn"}
    events = [{"type": "message_start", "message": head}]
    for at, block in enumerate(blocks):
        deltas = {
            "tool_use": [{"type": "input_json_delta", "partial_json": json.dumps(block.get("input"))}],
            "thinking": [
                {"type": "thinking_delta", "thinking": block.get("thinking")},
                {"type": "signature_delta", "signature": THOUGHT},
            ],
            "text": [{"type": "text_delta", "text": piece} for piece in _pieces(text)],
        }[block["type"]]
        empty = {key: type(block[key])() for key in ("input", "text", "thinking", "signature") if key in block}
        events.append({"type": "content_block_start", "index": at, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": at, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": at})
    events += [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}}, {"type": "message_stop"}]
    return {**head, **stop, "content": blocks}, events
