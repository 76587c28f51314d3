"""The lab's service container: the package mirror, and the fabric."""

import http.server
import json
import threading
from pathlib import Path

import fabric
from labnode.state import SHARED


class Mirror(http.server.SimpleHTTPRequestHandler):
    """Serves each file from the first of the lab's mirror folders that has it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def translate_path(self, path):
        for self.directory in json.loads((SHARED / "lab.json").read_text())["mirror"]:
            found = super().translate_path(path)
            if Path(found).exists():
                break
        return found

    def send_error(self, code, message=None, explain=None):
        """Keeps the connection open, since apt asks for files that may not exist in a pipeline."""
        self.log_error("%d %s", code, self.path)
        self.send_response(code, message)
        self.send_header("Content-Length", "0")
        self.end_headers()


if __name__ == "__main__":
    http.server.ThreadingHTTPServer.request_queue_size = 128
    threading.Thread(target=http.server.ThreadingHTTPServer(("", 80), Mirror).serve_forever, daemon=True).start()
    fabric.serve()
