"""A tiny server on the loopback address, and a client that loads it.

Usage: server.py serve PORT (buffered|bytewise), or server.py load PORT
"""

import socket
import sys
import time

REQUEST = b"GET /status\n"
REQUESTS = 1000


def serve(port, style):
    with socket.create_server(("127.0.0.1", int(port))) as listener:
        while True:
            connection, _ = listener.accept()
            with connection, connection.makefile("rb", -1 if style == "buffered" else 0) as lines:
                for _ in lines:
                    connection.sendall(b"ok\n")


def load(port):
    with socket.create_connection(("127.0.0.1", int(port))) as connection:
        start = time.perf_counter()
        for _ in range(REQUESTS):
            connection.sendall(REQUEST)
            connection.recv(16)
        print(f"requests/s: {REQUESTS / (time.perf_counter() - start):.0f}")


{"serve": serve, "load": load}[sys.argv[1]](*sys.argv[2:])
