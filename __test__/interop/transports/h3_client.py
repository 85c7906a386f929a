"""One HTTP/3 connection by aioquic, steered with lines of JSON. Bytes are in Base64.

Arguments: the port on loopback, then the options of the connection as JSON.
"""

import asyncio
import json
import sys
from base64 import b64decode, b64encode

from aioquic.asyncio import QuicConnectionProtocol, connect
from aioquic.h3.connection import H3_ALPN, ErrorCode, H3Connection
from aioquic.h3.events import DataReceived, HeadersReceived
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.events import ConnectionTerminated, StopSendingReceived, StreamDataReceived, StreamReset

SERVER_CONTROL_STREAM = 3
SHORT_GOAWAY = b"\x07\x01"


def say(**message):
    print(json.dumps(message), flush=True)


class Client(QuicConnectionProtocol):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.http = H3Connection(self._quic)
        self.stopped = set()

    def quic_event_received(self, event):
        if isinstance(event, StreamReset):
            say(event="reset", id=event.stream_id, code=event.error_code)
        elif isinstance(event, StopSendingReceived):
            self.stopped.add(event.stream_id)
        elif isinstance(event, ConnectionTerminated):
            say(event="closed", code=event.error_code)
        elif isinstance(event, StreamDataReceived) and event.stream_id == SERVER_CONTROL_STREAM:
            # aioquic passes over this frame without a word.
            if event.data[-3:-1] == SHORT_GOAWAY:
                say(event="goaway", stream=event.data[-1])
        for each in self.http.handle_event(event):
            if isinstance(each, HeadersReceived):
                fields = [[part.decode("latin1") for part in field] for field in each.headers]
                say(event="head", id=each.stream_id, fields=fields)
            elif isinstance(each, DataReceived) and each.data:
                say(event="data", id=each.stream_id, data=b64encode(each.data).decode())
            if getattr(each, "stream_ended", False):
                say(event="end", id=each.stream_id)

    def obey(self, action, id, fields=(), data="", end=False):
        if action == "head":
            self.http.send_headers(id, [(name.encode(), value.encode()) for name, value in fields], end)
        elif action == "data" and id not in self.stopped:
            self.http.send_data(id, b64decode(data), end)
        elif action == "cancel":
            self._quic.stop_stream(id, ErrorCode.H3_REQUEST_CANCELLED)
            self._quic.reset_stream(id, ErrorCode.H3_REQUEST_CANCELLED)
        self.transmit()


async def main(port, options):
    configuration = QuicConfiguration(alpn_protocols=H3_ALPN, server_name=options.get("servername", "localhost"))
    configuration.load_verify_locations(cadata=options["ca"].encode())
    if "certFile" in options:
        configuration.load_cert_chain(options["certFile"], options["keyFile"])
    commands = asyncio.StreamReader(limit=2**24)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(commands), sys.stdin)
    async with connect("127.0.0.1", port, configuration=configuration, create_protocol=Client) as client:
        async for line in commands:
            client.obey(**json.loads(line))
        client.close(ErrorCode.H3_NO_ERROR)


try:
    asyncio.run(main(int(sys.argv[1]), json.loads(sys.argv[2])))
except ConnectionError:
    say(event="closed", code=None)
