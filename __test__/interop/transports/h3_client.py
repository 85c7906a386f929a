"""HTTP/3 connections to loopback by aioquic, steered with lines of JSON. Bytes are in Base64."""

import asyncio
import json
import sys
from base64 import b64decode, b64encode
from functools import partial

from aioquic.asyncio import QuicConnectionProtocol, connect
from aioquic.h3.connection import H3_ALPN, ErrorCode, H3Connection
from aioquic.h3.events import DataReceived, HeadersReceived
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.events import ConnectionTerminated, StopSendingReceived, StreamDataReceived, StreamReset

SERVER_CONTROL_STREAM = 3
SHORT_GOAWAY = b"\x07\x01"


class Connection(H3Connection):
    """aioquic holds the reply to HEAD to its Content-Length, and closes the connection."""

    def __init__(self, quic):
        super().__init__(quic)
        self.heads = set()

    def _check_content_length(self, stream):
        if stream.stream_id not in self.heads:
            super()._check_content_length(stream)


class Client(QuicConnectionProtocol):
    def __init__(self, say, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.say = say
        self.http = Connection(self._quic)
        self.stopped = set()

    def quic_event_received(self, event):
        if isinstance(event, StreamReset):
            self.say(event="reset", id=event.stream_id, code=event.error_code)
        elif isinstance(event, StopSendingReceived):
            self.stopped.add(event.stream_id)
        elif isinstance(event, ConnectionTerminated):
            self.say(event="closed", code=event.error_code)
        elif isinstance(event, StreamDataReceived) and event.stream_id == SERVER_CONTROL_STREAM:
            # aioquic passes over this frame without a word.
            if event.data[-3:-1] == SHORT_GOAWAY:
                self.say(event="goaway", stream=event.data[-1])
        for each in self.http.handle_event(event):
            if isinstance(each, HeadersReceived):
                fields = [[part.decode("latin1") for part in field] for field in each.headers]
                self.say(event="head", id=each.stream_id, fields=fields)
            elif isinstance(each, DataReceived) and each.data:
                self.say(event="data", id=each.stream_id, data=b64encode(each.data).decode())
            if getattr(each, "stream_ended", False):
                self.say(event="end", id=each.stream_id)

    def obey(self, action, id, fields=(), data="", end=False):
        if action == "head":
            if [":method", "HEAD"] in fields:
                self.http.heads.add(id)
            self.http.send_headers(id, [(name.encode(), value.encode()) for name, value in fields], end)
        elif action == "data" and id not in self.stopped:
            self.http.send_data(id, b64decode(data), end)
        elif action == "cancel":
            self._quic.stop_stream(id, ErrorCode.H3_REQUEST_CANCELLED)
            self._quic.reset_stream(id, ErrorCode.H3_REQUEST_CANCELLED)
        self.transmit()


async def converse(number, commands, port, ca, servername="localhost", certFile=None, keyFile=None):
    def say(**message):
        print(json.dumps({"connection": number, **message}), flush=True)

    configuration = QuicConfiguration(alpn_protocols=H3_ALPN, server_name=servername)
    configuration.load_verify_locations(cadata=ca.encode())
    if certFile:
        configuration.load_cert_chain(certFile, keyFile)
    try:
        async with connect("127.0.0.1", port, configuration=configuration, create_protocol=partial(Client, say)) as client:
            while (command := await commands.get())["action"] != "close":
                client.obey(**command)
            client.close(ErrorCode.H3_NO_ERROR)
    except ConnectionError:
        say(event="closed", code=None)


async def main():
    lines = asyncio.StreamReader(limit=2**24)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    queues, tasks = {}, []
    async for line in lines:
        command = json.loads(line)
        number = command.pop("connection")
        if number in queues:
            queues[number].put_nowait(command)
        else:
            queues[number] = asyncio.Queue()
            tasks.append(asyncio.create_task(converse(number, queues[number], **command)))


asyncio.run(main())
