import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

from ..helpers import environment


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for_port(port):
    for _ in range(600):
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.1)
    raise TimeoutError(port)


@contextmanager
def running(*command, **variables):
    """A process, and its children, for the length of the block."""
    with subprocess.Popen(list(map(str, command)), env=environment(**variables), start_new_session=True) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def output_of(*command, **variables):
    result = subprocess.run(
        list(map(str, command)), env=environment(**variables), capture_output=True, text=True, timeout=600, check=False
    )
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]
    return result.stdout
