"""A provider of language models, on loopback. It speaks OpenAI's chat completions, and misbehaves on request."""

import json
import re
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from tests.harness.mock_server import MockServer

HANG_UP = object()
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


class Call(NamedTuple):
    """One request. `number` counts this model's requests with this prompt, from 1."""

    model: str
    prompt: str
    key: str
    number: int
    body: dict

    @property
    def question(self):
        return json.JSONDecoder().raw_decode(self.prompt, re.search(r'\{\n "title"', self.prompt).start())[0]


def saying(forecast, reasoning="Because."):
    return json.dumps({"reasoning": reasoning, "forecast": forecast})


def refusing(status, message="No.", **headers):
    """An error as OpenAI sends it. The default wait keeps tests quick."""
    error = {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}}
    return status, headers or {"retry-after-ms": "1"}, json.dumps(error)


def completion(content, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    whole = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}
    return 200, {}, json.dumps(whole | {"usage": usage})


def sensible(call):
    """A valid forecast for any type of question."""
    question = call.question
    if "quantiles" in question:
        return saying([100 * level for level in question["quantiles"]])
    size = len(question.get("options", ()))
    return saying([1 / size] * size if size else 0.7)


class Provider(MockServer):
    """`behaviours` maps a model to a function of a `Call`, which returns content, a whole response or HANG_UP."""

    request_queue_size = 256

    def __init__(self, latency=0):
        super().__init__()
        self.RequestHandlerClass, self.latency, self.api_base = ChatHandler, latency, f"{self.url}/v1"
        self.behaviours, self.calls, self.in_flight, self.most_in_flight = {}, [], 0, 0
        self._lock, self._counts = threading.Lock(), Counter()

    def answer(self, body, key):
        model, prompt = body["model"], body["messages"][-1]["content"]
        with self._lock:
            self._counts[model, prompt] += 1
            self.calls.append(call := Call(model, prompt, key, self._counts[model, prompt], body))
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        time.sleep(self.latency)
        reply = self.behaviours.get(model, sensible)(call)
        with self._lock:
            self.in_flight -= 1
        return completion(reply) if isinstance(reply, str) else reply


class ChatHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers["Authorization"].removeprefix("Bearer ")
        reply = self.server.answer(body, key) if self.path == "/v1/chat/completions" else refusing(404, "Invalid URL")
        if reply is HANG_UP:
            self.close_connection = True
            return
        status, headers, text = reply
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(text.encode())}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
