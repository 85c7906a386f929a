//! The two ends of a test's connection: a client that speaks HTTP/1 as text, and a transport that can be made to panic.

use super::stage::soon;
use crate::engine::net::Transport;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream, ReadBuf};

pub fn get(target: &str) -> String {
    format!("GET {target} HTTP/1.1\r\nhost: a\r\n\r\n")
}

/// `fields` are lines without the last line end.
pub fn post(fields: &str, body: &str) -> String {
    format!("POST / HTTP/1.1\r\nhost: a\r\n{fields}\r\n\r\n{body}")
}

pub struct Client<S = DuplexStream> {
    pub stream: S,
    unread: String,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Client<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, unread: String::new() }
    }

    pub async fn send(&mut self, text: &str) {
        soon(self.stream.write_all(text.as_bytes())).await.unwrap();
    }

    /// Reads up to the end of `wanted`.
    pub async fn until(&mut self, wanted: &str) -> String {
        loop {
            if let Some(at) = self.unread.find(wanted) {
                return self.unread.drain(..at + wanted.len()).collect();
            }
            assert!(self.read().await, "it closed before {wanted:?}, with {:?}", self.unread);
        }
    }

    /// Reads until the server closes.
    pub async fn rest(mut self) -> String {
        while self.read().await {}
        self.unread
    }

    async fn read(&mut self) -> bool {
        let mut buffer = vec![0; 16 * 1024];
        // A reset is a close too.
        let size = soon(self.stream.read(&mut buffer)).await.unwrap_or(0);
        self.unread.push_str(str::from_utf8(&buffer[..size]).unwrap());
        size > 0
    }
}

/// Each makes calls in its direction panic, while it is set.
#[derive(Default)]
pub struct Faults {
    pub read: AtomicBool,
    pub write: AtomicBool,
}

pub struct Pipe {
    pub stream: DuplexStream,
    pub faults: Arc<Faults>,
}

impl Transport for Pipe {
    fn reset_on_close(&self) {}
}

impl AsyncRead for Pipe {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        assert!(!self.faults.read.load(SeqCst), "a planned panic");
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Pipe {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        assert!(!self.faults.write.load(SeqCst), "a planned panic");
        Pin::new(&mut self.stream).poll_write(cx, data)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
