"""Network cameras on loopback, over HTTP and RTSP, that fail as they are told to."""

import base64
import re
import socketserver
import struct
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import av

PASSWORD = "s3cr3t-Pw"


class Take(NamedTuple):
    """What one connection gets: an MPEG-TS file's frames, or a bare MJPEG file's."""

    path: object
    speed: float = 1e9
    """Times real time."""
    stall: bool = False
    """Whether the connection then stays open in silence."""
    sized: bool = False
    """Whether it is served as a file, with its length."""


class Camera(socketserver.ThreadingTCPServer):
    """Each connection gets the next take. For None, and after the last, it is unavailable."""

    def __init__(self, scheme, *takes):
        super().__init__(("127.0.0.1", 0), {"http": _Http, "rtsp": _Rtsp}[scheme])
        self.takes, self.calls, self.closing = list(takes), [], threading.Event()
        self.began = None
        self.host = f"{scheme}://127.0.0.1:{self.server_address[1]}"
        self.url = self.host.replace("//", f"//admin:{PASSWORD}@") + f"/live?token={PASSWORD}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def next_take(self):
        self.calls.append(time.monotonic())
        return self.takes.pop(0) if self.takes else None

    def play(self, take, send):
        """Call `send` with each packet when it is due."""
        with av.open(take.path) as container:
            packets = [packet for packet in container.demux(video=0) if packet.size]
            self.began = began = time.monotonic()
            for packet in packets:
                due = began + float((packet.dts - packets[0].dts) * packet.time_base) / take.speed
                if self.closing.wait(max(0, due - time.monotonic())):
                    return
                send(packet)
        if take.stall:
            self.closing.wait()


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            while request := "".join(iter(lambda: self.line(), "")):
                login = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
                if not self.answer(request, login in request):
                    return

    def line(self):
        line = self.rfile.readline().decode("latin-1")
        return line if line.strip() else ""

    def write(self, *lines, body=b""):
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + body)


class _Http(_Handler):
    def answer(self, request, known):
        if not known:
            return self.write("HTTP/1.0 401 Unauthorized", 'WWW-Authenticate: Basic realm="a"')
        if not (take := self.server.next_take()):
            return self.write("HTTP/1.0 503 Service Unavailable")
        data = take.path.read_bytes()
        if take.sized:
            return self.write("HTTP/1.0 200 OK", f"Content-Length: {len(data)}", body=data)
        if take.path.suffix == ".mjpeg":
            self.write("HTTP/1.0 200 OK", "Content-Type: multipart/x-mixed-replace;boundary=x")
            return self.server.play(take, self.send_jpeg)
        with av.open(take.path) as container:
            starts = [packet.pos for packet in container.demux(video=0) if packet.size]
        ends = dict(zip(starts, [*starts[1:], None], strict=True))
        self.write("HTTP/1.0 200 OK", body=data[: starts[0]])
        return self.server.play(take, lambda p: self.wfile.write(data[p.pos : ends[p.pos]]))

    def send_jpeg(self, packet):
        lines = "--x", "Content-Type: image/jpeg", f"Content-Length: {packet.size}"
        self.write(*lines, body=bytes(packet) + b"\r\n")


class _Rtsp(_Handler):
    """RFC 2326, with H.264 in RTP (RFC 6184) on the same connection."""

    SDP = b"v=0\r\ns=-\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
    sequence = 0

    def answer(self, request, known):
        method, number = request.split()[0], re.search(r"CSeq: \d+", request)[0]
        done = "RTSP/1.0 200 OK", number, "Session: 1"
        if not known:
            self.write("RTSP/1.0 401 Unauthorized", number, 'WWW-Authenticate: Basic realm="a"')
        elif method == "DESCRIBE":
            self.take = self.server.next_take()
            if not self.take:
                return self.write("RTSP/1.0 503 Service Unavailable", number)
            self.write(*done, f"Content-Length: {len(self.SDP)}", body=self.SDP)
        elif method == "SETUP":
            self.write(*done, "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
        else:
            self.write(*done)
            if method == "PLAY":
                self.server.play(self.take, self.send_frame)
                self.request.shutdown(1)  # Closing on an unread report would reset the connection.
                self.rfile.read()
                return False
        return True

    def send_frame(self, packet):
        payloads = []
        for unit in re.split(b"\0?\0\0\1", bytes(packet))[1:]:
            starts = range(1, len(unit), 1400)
            for at in starts:
                edges = (at == starts[0]) << 7 | (at == starts[-1]) << 6
                fragment = bytes([unit[0] & 0xE0 | 28, edges | unit[0] & 0x1F])
                payloads.append(unit if len(starts) == 1 else fragment + unit[at : at + 1400])
        for payload in payloads:
            kind, self.sequence = 96 | (payload is payloads[-1]) << 7, (self.sequence + 1) % 2**16
            rtp = struct.pack(">BBHII", 0x80, kind, self.sequence, packet.pts, 1) + payload
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)
