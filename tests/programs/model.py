"""A scripted model that speaks four vendors' protocols, and records what it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    """A step that calls a tool. Any other step is a string, which the model says."""

    tool: str
    given: dict | str
    namespace: str | None = None


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps, self.requests, self.asides = [], [], []
        self.is_aside = lambda request: not request.get("tools")
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, request):
        """Programs also ask for titles and the like, which are no part of the script."""
        if self.is_aside(request):
            self.asides.append(request)
            return "Title"
        self.requests.append(request)
        return self.steps.pop(0) if self.steps else "Nothing more."

    def handle_error(self, *_):
        """A program that exits drops its connections."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        speak = _PROTOCOLS.get(self.path.partition("?")[0].replace(":", "/").rpartition("/")[2])
        if not speak:
            self.send_error(404)
            return
        step = self.server.next_step(request)
        id = f"call_{len(self.server.requests)}_{len(self.server.asides)}"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(step, id):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if speak is _completions:
            self.wfile.write(b"data: [DONE]\n\n")


def _messages(step, id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "mock"}
    if calls := isinstance(step, Call):
        block = {"type": "tool_use", "id": id, "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.given)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    end = {"stop_reason": "tool_use" if calls else "end_turn"}
    yield {"type": "message_delta", "delta": end, "usage": usage}
    yield {"type": "message_stop"}


def _responses(step, id):
    if not isinstance(step, Call):
        text = {"type": "output_text", "text": step, "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
    elif isinstance(step.given, str):
        item = {"type": "custom_tool_call", "call_id": id, "name": step.tool, "input": step.given}
    else:
        item = {"type": "function_call", "call_id": id, "name": step.tool}
        item |= {"arguments": json.dumps(step.given)}
        item |= {"namespace": step.namespace} if step.namespace else {}
    item |= {"id": f"item_{id}", "status": "completed"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    response = {"id": f"resp_{id}", "model": "mock", "status": "completed", "usage": usage}
    yield {"type": "response.created", "response": response | {"output": []}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": response | {"output": [item]}}


def _completions(step, id):
    if calls := isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.given)}
        delta = {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}
    else:
        delta = {"content": step}
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield chunk | {"choices": [end], "usage": usage}


def _contents(step, id):
    calls = isinstance(step, Call)
    part = {"functionCall": {"name": step.tool, "args": step.given}} if calls else {"text": step}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_PROTOCOLS = {
    "messages": _messages,
    "responses": _responses,
    "completions": _completions,
    "streamGenerateContent": _contents,
}
