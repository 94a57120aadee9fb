"""A webhook's receiver on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(ThreadingHTTPServer):
    """It answers with `status`, and only while `is_answering` is set."""

    status = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.posts, self.arrival, self.is_answering = [], threading.Condition(), threading.Event()
        self.is_answering.set()

    def handle_error(self, request, client_address):
        """A sender may have been killed."""

    @property
    def notices(self):
        return [json.loads(body) for _, body, status in self.posts if status == 200]

    def wait_until(self, is_done):
        with self.arrival:
            assert self.arrival.wait_for(is_done, 60)

    def about(self, id, count):
        """The first so many notices about a call."""

        def found():
            return [each for each in self.notices if each["data"]["id"] == id]

        self.wait_until(lambda: len(found()) >= count)
        return found()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        with self.server.arrival:
            self.server.posts.append((dict(self.headers), body, status))
            self.server.arrival.notify_all()
        self.server.is_answering.wait()
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.02]).start()
        try:
            yield receiver
        finally:
            receiver.is_answering.set()
            receiver.shutdown()
