"""A tiny server on a Unix socket, and a client that loads it.

Usage: server.py serve SOCKET (buffered|bytewise), or server.py load SOCKET
"""

import socket
import sys
import time

REQUEST = b"GET /status\n"
REQUESTS = 1000


def serve(path, style):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        while True:
            connection, _ = listener.accept()
            with connection, connection.makefile("rb", -1 if style == "buffered" else 0) as lines:
                for _ in lines:
                    connection.sendall(b"ok\n")


def load(path):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        start = time.perf_counter()
        for _ in range(REQUESTS):
            connection.sendall(REQUEST)
            connection.recv(16)
        print(f"requests/s: {REQUESTS / (time.perf_counter() - start):.0f}")


{"serve": serve, "load": load}[sys.argv[1]](*sys.argv[2:])
