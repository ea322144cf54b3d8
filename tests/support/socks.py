"""A SOCKS 5 proxy, named in the environment, whose every tunnel leads to one local server."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def socks_proxy(monkeypatch, url, scheme="socks5"):
    """Gives the list of the tunnels that were opened."""
    tunnels = []

    class Socks(socketserver.BaseRequestHandler):
        def handle(self):
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                self.request.recv(512)
                self.request.sendall(answer)
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as endpoint:
                tunnels.append(endpoint)
                threading.Thread(target=_relay, args=(endpoint, self.request), daemon=True).start()
                _relay(self.request, endpoint)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        try:
            yield tunnels
        finally:
            proxy.shutdown()


def _relay(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
