//! A server without a listener, and JavaScript's side of it.

use super::client::{Client, Faults, Pipe};
use crate::engine::channel::protocol::{ATTACHED, HANDLE_NUMBER, Kind, PAYLOAD_WORD, ReplyOptions, Word};
use crate::engine::channel::{Command, Reply, record};
use crate::engine::exchange::Exchange;
use crate::engine::net::{Batcher, Limits};
use crate::engine::proto::{Config, LoopState, in_memory};
use crate::engine::runtime::table::Handle;
use crate::engine::server::{Attachment, Server, Threading};
use http::Version;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::DuplexStream;
use tokio::sync::{Notify, oneshot};
use tokio::time::{sleep, timeout};

pub const MAX_HEAD: usize = 1024;
/// What a pipe holds in each direction.
pub const PIPE_SIZE: usize = 16 * 1024;

/// Fails a test that would otherwise hang.
pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    timeout(Duration::from_secs(30), work).await.expect("it has taken too long")
}

/// A record, as JavaScript reads it.
#[derive(Debug)]
pub struct Record {
    pub kind: u32,
    pub handle: Handle,
    /// For a request, its flags.
    pub value: u32,
    pub target: String,
    /// For a request, the body that came with it.
    pub payload: Vec<u8>,
}

pub struct Stage {
    pub attachment: Attachment,
    doorbell: Arc<Notify>,
    records: VecDeque<Record>,
}

impl Stage {
    pub fn new() -> Self {
        Self::with(|_| {}, None)
    }

    pub fn with(configure: impl FnOnce(&mut Config), batcher: Option<&'static dyn Batcher>) -> Self {
        let mut config = Config { max_header_size: MAX_HEAD, max_headers_count: 100, ..Config::default() };
        configure(&mut config);
        let threading = Threading { io_threads: 1, shared_loops: 0, sharing: None, has_spare_core: true, batcher };
        let doorbell = Arc::new(Notify::new());
        let ringer = doorbell.clone();
        let server = Server::new(config, threading, None).unwrap();
        let attachment = Attachment::new(server, Box::new(move || ringer.notify_one()));
        Self { attachment, doorbell, records: VecDeque::new() }
    }

    pub fn limits(&self) -> &Limits {
        &self.attachment.server.state.limits
    }

    pub fn on_loop(&self, job: impl FnOnce(&Rc<LoopState>) + Send + 'static) {
        self.attachment.server.loops[0].run(job);
    }

    /// The client's end of a new connection.
    pub fn open(&self, version: Version, faults: Arc<Faults>) -> DuplexStream {
        let (client, stream) = tokio::io::duplex(PIPE_SIZE);
        self.on_loop(move |state| in_memory::serve(state, Box::new(Pipe { stream, faults }), version));
        client
    }

    pub fn connect(&self) -> Client {
        Client::new(self.open(Version::HTTP_11, Arc::default()))
    }

    /// A new connection, whose request has reached JavaScript.
    pub async fn ask(&mut self, request: &str) -> (Client, Handle) {
        let mut client = self.connect();
        client.send(request).await;
        (client, self.expect(Kind::Request).await.handle)
    }

    pub async fn next(&mut self) -> Record {
        loop {
            self.take();
            match self.records.pop_front() {
                Some(record) => return record,
                None => soon(self.doorbell.notified()).await,
            }
        }
    }

    pub async fn expect(&mut self, kind: Kind) -> Record {
        let record = self.next().await;
        assert_eq!(record.kind, kind as u32, "expected {kind:?}, not {record:?}");
        record
    }

    /// The records that the loop makes until it has nothing left to do.
    pub async fn drain(&mut self) -> Vec<Record> {
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, self.records.len()) != self.records.len() {
            // Each answer takes a turn, in which every task that was woken before runs.
            for _ in 0..4 {
                let (done, turned) = oneshot::channel();
                self.on_loop(move |_| _ = done.send(()));
                soon(turned).await.unwrap();
            }
            self.take();
        }
        self.records.drain(..).collect()
    }

    pub async fn expect_nothing(&mut self) {
        let records = self.drain().await;
        assert!(records.is_empty(), "{records:?}");
    }

    /// The pieces of a request body up to its end, joined, and its trailers.
    pub async fn read_body(&mut self) -> (Vec<u8>, Vec<u8>) {
        let mut body = Vec::new();
        loop {
            let record = self.next().await;
            if record.kind == Kind::DataEnd as u32 {
                return (body, record.payload);
            }
            assert_eq!(record.kind, Kind::Data as u32, "{record:?}");
            body.extend(record.payload);
        }
    }

    pub fn reply(&self, handle: Handle, options: u32, body: &str) {
        let reply =
            Reply { status: 200, options: ReplyOptions(options), data: body.into(), head_length: 0, loan: None };
        self.attachment.commands.post(handle, Command::Reply(handle, reply));
    }

    pub fn write(&self, handle: Handle, piece: impl Into<bytes::Bytes>) {
        self.attachment.commands.post(handle, Command::Write(handle, piece.into()));
    }

    pub fn end(&self, handle: Handle) {
        self.on_exchange(handle, |exchange| exchange.end(None, ReplyOptions::default()));
    }

    pub fn on_exchange(&self, handle: Handle, action: impl FnOnce(&Exchange) + Send + 'static) {
        self.on_loop(move |state| _ = state.exchanges.get(handle).inspect(|exchange| action(exchange)));
    }

    /// Waits until every exchange has ended, and gives the number that were aborted.
    pub async fn aborted(&self) -> u64 {
        let counters = &self.attachment.server.counters()[0];
        soon(async {
            while counters.handles.get() + counters.in_flight.get() > 0 {
                sleep(Duration::from_millis(1)).await;
            }
        })
        .await;
        counters.aborted.get()
    }

    fn take(&mut self) {
        let mut buffer = vec![0; 64 * 1024];
        while !self.attachment.rest() {
            let size = self.attachment.take(&mut buffer).unwrap();
            let mut rest = &buffer[..size];
            while !rest.is_empty() {
                self.records.push_back(self.unpack(rest));
                rest = &rest[record::first_size(rest)..];
            }
        }
    }

    fn unpack(&self, record: &[u8]) -> Record {
        let word = |index: usize| u32::from_ne_bytes(record[4 * index..][..4].try_into().unwrap());
        let field = |name: Word| word(name as usize) as usize;
        let handle = Handle::from_number(f64::from_ne_bytes(record[8 * HANDLE_NUMBER..][..8].try_into().unwrap()));
        let kind = word(0) & !ATTACHED;
        if kind == Kind::Request as u32 {
            let text = &record[4 * Word::Params as usize..];
            let target = String::from_utf8_lossy(&text[..field(Word::TargetEnd)]).into();
            let payload = text[field(Word::TextLength)..][..field(Word::BodyLength)].into();
            return Record { kind, handle, value: word(Word::Flags as usize), target, payload };
        }
        let payload = match word(0) & ATTACHED {
            0 => record[4 * PAYLOAD_WORD..][..field(Word::PayloadLength)].into(),
            _ => self.attachment.take_payload().unwrap().concat(),
        };
        Record { kind, handle, value: word(Word::Value as usize), target: String::new(), payload }
    }
}
