//! The monitor's thread: it answers one request on each connection, and pings the JavaScript threads.

use super::{Monitor, exposition};
use crate::engine::net::listener::Listener;
use bytes::Bytes;
use http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use http::{Method, Request, Response, StatusCode};
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::prometheus_text;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

/// One more closes the oldest, so that idle clients cannot keep a probe out.
const MAX_CONNECTIONS: usize = 64;
const CONNECTION_LIFETIME: Duration = Duration::from_secs(30);
const MAX_HEAD: usize = 16 * 1024;
/// The wait before accepting again, as when descriptors have run out.
const BACK_OFF: Duration = Duration::from_millis(50);
const PING_INTERVAL: Duration = Duration::from_millis(250);

/// Dropping it ends the thread, and waits for that.
pub(super) struct Running(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

pub(super) fn start(listener: Listener, monitor: Arc<Monitor>) -> io::Result<Running> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = {
        let _context = runtime.enter();
        TcpListener::from_std(listener.into_tcp())?
    };
    let (stop, stopped) = oneshot::channel();
    let thread = std::thread::Builder::new().name("unode-monitor".into()).spawn(move || {
        runtime.spawn(ping_threads(monitor.clone()));
        runtime.spawn(accept(listener, monitor));
        _ = runtime.block_on(stopped);
    })?;
    Ok(Running(Some((stop, thread))))
}

async fn ping_threads(monitor: Arc<Monitor>) {
    loop {
        sleep(PING_INTERVAL).await;
        monitor.threads.all().iter().for_each(|thread| _ = thread.ping());
    }
}

async fn accept(listener: TcpListener, monitor: Arc<Monitor>) {
    let mut connections = VecDeque::<tokio::task::JoinHandle<()>>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(BACK_OFF).await;
            continue;
        };
        connections.retain(|connection| !connection.is_finished());
        if connections.len() == MAX_CONNECTIONS {
            connections.pop_front().inspect(|oldest| oldest.abort());
        }
        connections.push_back(tokio::spawn(serve(stream, monitor.clone())));
    }
}

async fn serve(stream: TcpStream, monitor: Arc<Monitor>) {
    let service = service_fn(|request| answer(&monitor, request));
    let mut http = http1::Builder::new();
    http.keep_alive(false).half_close(true).max_buf_size(MAX_HEAD);
    _ = timeout(CONNECTION_LIFETIME, http.serve_connection(TokioIo::new(stream), service)).await;
}

async fn answer<B>(monitor: &Arc<Monitor>, request: Request<B>) -> http::Result<Response<Full<Bytes>>> {
    let reply = Response::builder().header(CACHE_CONTROL, "no-store");
    let verdict = |passes| if passes { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    let status = match request.uri().path() {
        _ if !matches!(*request.method(), Method::GET | Method::HEAD) => StatusCode::METHOD_NOT_ALLOWED,
        "/ready" => verdict(monitor.is_ready()),
        "/live" => verdict(monitor.is_live()),
        "/metrics" => {
            monitor.threads.collect().await;
            match exposition::render(monitor) {
                Ok(text) => return reply.header(CONTENT_TYPE, prometheus_text::CONTENT_TYPE).body(text.into()),
                Err(_) => StatusCode::INTERNAL_SERVER_ERROR,
            }
        }
        _ => StatusCode::NOT_FOUND,
    };
    let reply = if status == StatusCode::METHOD_NOT_ALLOWED { reply.header(ALLOW, "GET, HEAD") } else { reply };
    let reason = status.canonical_reason().unwrap_or_default();
    reply.status(status).header(CONTENT_TYPE, "text/plain; charset=utf-8").body(reason.into())
}
