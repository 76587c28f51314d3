"""The NFS server's door, or with arguments mount.nfs. A client that is admitted gets an empty tmpfs, not the files."""

import socket
import socketserver
import subprocess
import sys
from pathlib import Path

PORT = 2049


class Door(socketserver.StreamRequestHandler):
    def handle(self):
        path = self.rfile.readline().decode().strip()
        exported = f"{path}\t{self.client_address[0]}(" in Path("/var/lib/nfs/etab").read_text()
        self.wfile.write(b"yes" if exported and Path(path).is_dir() else b"no")


def mount(source, target):
    host, _, path = source.partition(":")
    with socket.create_connection((host, PORT), timeout=10) as server:
        server.sendall(f"{path}\n".encode())
        if server.recv(3) != b"yes":
            sys.exit(f"mount.nfs: access denied by server while mounting {source}")
    subprocess.run(["/usr/bin/mount", "--no-canonicalize", "-t", "tmpfs", source, target], check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        mount(*sys.argv[1:3])
    else:
        socketserver.TCPServer.allow_reuse_address = True
        socketserver.TCPServer(("", PORT), Door).serve_forever()
