"""Begins QUIC handshakes on loopback and finishes none. Prints how many were answered before the first Retry."""

import socket
import sys
import time

from aioquic.buffer import Buffer
from aioquic.h3.connection import H3_ALPN
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet import QuicPacketType, pull_quic_header

MOST = 300
server = ("127.0.0.1", int(sys.argv[1]))
configuration = QuicConfiguration(alpn_protocols=H3_ALPN, server_name="localhost")
# Kept open, so that no port is used twice.
sockets = []

while len(sockets) < MOST:
    quic = QuicConnection(configuration=configuration)
    quic.connect(server, time.monotonic())
    own = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    own.settimeout(10)
    for datagram, _ in quic.datagrams_to_send(time.monotonic()):
        own.sendto(datagram, server)
    if pull_quic_header(Buffer(data=own.recv(2048))).packet_type == QuicPacketType.RETRY:
        break
    sockets.append(own)
print(len(sockets))
