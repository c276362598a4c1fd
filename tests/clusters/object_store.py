"""Moto's S3 API on loopback, behind a gate that plays an access policy and a store's faults."""

import logging
import threading
from contextlib import contextmanager

from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

DENIED = "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"


class Gate:
    """`answer` sees each request first. It gives a status to reply with, or None to let the store reply."""

    def __init__(self):
        self._store, self.requests, self.answer = create_backend_app("s3"), [], lambda request: None

    def __call__(self, environ, start_response):
        request = Request(environ)
        self.requests.append((request.method, request.path))
        if (status := self.answer(request)) is None:
            return self._store(environ, start_response)
        request.get_data()
        return Response(DENIED if status == 403 else "", status)(environ, start_response)


def limited_to(bucket, prefix):
    """A role that can list, read and write only under a prefix."""

    def answer(request):
        if request.path.rstrip("/") == f"/{bucket}":
            return None if request.method == "GET" and request.args.get("prefix", "").startswith(prefix) else 403
        return None if request.path.startswith(f"/{bucket}/{prefix}") else 403

    return answer


@contextmanager
def serving(gate):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, gate, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
