"""A server on loopback that answers /v1/completions as vLLM or SGLang does, from a transformers model.

It follows vLLM's entrypoints/openai/serving_completion.py and SGLang's serving_completions.py. Both echo the
prompt with a null first score and then the generated token. vLLM checks the model's name and floors scores at
-9999. SGLang takes any name, and scores the prompt only if `logprobs` is above 0.
"""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from tests.models.reference import plain_losses


class MockServer(ThreadingHTTPServer):
    """Each of `faults` takes over one completion request. `edit` changes every good answer."""

    def __init__(self, network, tokenizer, name, dialect="vllm", key=None, length=64):
        super().__init__(("127.0.0.1", 0), Handler)
        self.network, self.tokenizer, self.name = network, tokenizer, name
        self.dialect, self.key, self.length = dialect, key, length
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults, self.edit = [], lambda answer: None
        self.arrivals, self.prompts = [], []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        """Clients hang up on purpose."""

    def completion(self, request):
        ids = [*request["prompt"], *[5] * request["max_tokens"]]
        with self.lock:
            self.prompts.append(request["prompt"])
            generated = [-1.0] * request["max_tokens"]
            scores = [None, *(-plain_losses(self.network, np.array(request["prompt"]))).tolist(), *generated]
            tokens = [self.tokenizer.decode(token) for token in ids]
        if self.dialect == "vllm":
            scores = [score and max(score, -9999.0) for score in scores]
        is_echoed = request.get("echo") and (self.dialect == "vllm" or request["logprobs"])
        shown = slice(0 if is_echoed else len(request["prompt"]), None)
        logprobs = {
            "tokens": tokens[shown],
            "token_logprobs": scores[shown],
            "top_logprobs": [score and {token: score} for token, score in zip(tokens, scores, strict=True)][
                shown
            ],
            "text_offset": np.cumsum([0, *map(len, tokens[:-1])]).tolist()[shown],
        }
        if self.dialect == "sglang":
            logprobs["text_offset"] = [-1] * len(logprobs["tokens"])
        choice = {"index": 0, "text": "".join(tokens[shown]), "logprobs": logprobs, "finish_reason": "length"}
        usage = {
            "prompt_tokens": len(request["prompt"]),
            "completion_tokens": len(generated),
            "total_tokens": len(ids),
        }
        answer = {"object": "text_completion", "model": request["model"], "choices": [choice], "usage": usage}
        self.edit(answer)
        return answer


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        """The tests read stderr."""

    def reply(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content_Length": len(data)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def fail(self, status, message, **headers):
        error = {"message": message, "type": "BadRequestError", "param": None, "code": status}
        self.reply(
            status,
            {"error": error} if self.server.dialect == "vllm" else {"object": "error", **error},
            **headers,
        )

    def is_admitted(self, path):
        self.server.arrivals.append((time.monotonic(), self.headers.get("Authorization")))
        if self.server.key and self.headers.get("Authorization") != f"Bearer {self.server.key}":
            return self.reply(401, {"error": "Unauthorized"})
        return self.path == path or self.reply(404, {"detail": "Not Found"})

    def do_GET(self):
        if self.is_admitted("/v1/models"):
            card = {"id": self.server.name, "object": "model", "root": self.server.name}
            self.reply(200, {"object": "list", "data": [card | {"max_model_len": self.server.length}]})

    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.is_admitted("/v1/completions"):
            return
        with server.lock:
            fault = server.faults.pop(0) if server.faults else None
        if fault is not None and fault(self) != "go on":
            return
        if server.dialect == "vllm" and request["model"] != server.name:
            self.fail(404, f"The model `{request['model']}` does not exist.")
        elif len(request["prompt"]) + request["max_tokens"] > server.length:
            self.fail(400, f"This model's maximum context length is {server.length} tokens.")
        else:
            self.reply(200, server.completion(request))
