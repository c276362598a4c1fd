"""A small prediction service, with nothing but the standard library around the model.

python examples/service.py churn.distbayes --port 8000
curl http://127.0.0.1:8000/predict --data '{"plan": "free", "age": 41}'
"""

import argparse
import json
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import distbayes

MAX_BODY = 10_000_000  # bytes


def predictions(model, body):
    """One answer for each record in the parsed body."""
    records = body if isinstance(body, list) else [body]
    if not all(isinstance(record, dict) for record in records):
        raise TypeError("The body must be a JSON object or a list of them.")  # the model would take text for a path
    classes = [str(label) for label in model.classes_.tolist()]
    return [
        {"label": label, "probabilities": dict(zip(classes, row, strict=True))}
        for label, row in zip(model.predict(records).tolist(), model.predict_proba(records).tolist(), strict=True)
    ]


class Handler(BaseHTTPRequestHandler):
    timeout = 30  # seconds, for a client that stops sending

    def do_POST(self):
        length = self.headers.get("Content-Length", "")
        if self.path != "/predict":
            self.answer(HTTPStatus.NOT_FOUND, {"error": "Send records to /predict."})
        elif not length.isdecimal() or int(length) > MAX_BODY:
            self.answer(HTTPStatus.BAD_REQUEST, {"error": f"Give a Content-Length of at most {MAX_BODY:,}."})
        else:
            try:
                self.answer(HTTPStatus.OK, predictions(self.server.model, json.loads(self.rfile.read(int(length)))))
            except (TypeError, ValueError) as error:  # the message names the key at fault
                self.answer(HTTPStatus.BAD_REQUEST, {"error": str(error)})

    def answer(self, status, content):
        body = json.dumps(content, default=str).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main():
    parser = argparse.ArgumentParser(description="Answer POST /predict with a model's predictions.")
    parser.add_argument("model", help="a model file")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    options = parser.parse_args()

    model = distbayes.load(options.model)
    with suppress(ValueError):  # which a model raises if it refuses unseen values
        model.predict_proba({})  # so that the first request does not wait for the scoring tables
    with ThreadingHTTPServer((options.host, options.port), Handler) as server:
        server.model = model  # all the threads share it
        print(f"Listening at http://{options.host}:{server.server_port}/predict", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
