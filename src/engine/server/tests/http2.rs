//! HTTP/2, through the h2 crate's client.

use super::client::Faults;
use super::stage::{Stage, soon};
use crate::engine::channel::protocol::{Kind, ReplyOptions};
use bytes::Bytes;
use h2::client::{ResponseFuture, SendRequest};
use h2::{Reason, SendStream};
use http::{Request, Version};
use std::sync::Arc;
use tokio::task::JoinHandle;

pub struct Session {
    requests: SendRequest<Bytes>,
    connection: JoinHandle<Result<(), h2::Error>>,
}

impl Session {
    pub async fn open(stage: &Stage, faults: Arc<Faults>) -> Self {
        let (requests, connection) = soon(h2::client::handshake(stage.open(Version::HTTP_2, faults))).await.unwrap();
        Self { requests, connection: tokio::spawn(connection) }
    }

    pub async fn send(&self, path: &str, has_body: bool) -> (ResponseFuture, SendStream<Bytes>) {
        let request = Request::post(format!("http://a{path}")).body(()).unwrap();
        soon(self.requests.clone().ready()).await.unwrap().send_request(request, !has_body).unwrap()
    }
}

async fn body_of(response: ResponseFuture) -> Result<Vec<u8>, h2::Error> {
    let (mut stream, mut body) = (soon(response).await?.into_body(), Vec::new());
    while let Some(piece) = soon(stream.data()).await.transpose()? {
        stream.flow_control().release_capacity(piece.len())?;
        body.extend(piece);
    }
    Ok(body)
}

#[tokio::test]
async fn streams_are_answered_in_any_order() {
    let mut stage = Stage::new();
    let session = Session::open(&stage, Arc::default()).await;
    let (slow, quick) = (session.send("/slow", false).await.0, session.send("/quick?a", false).await.0);
    let (first, second) = (stage.expect(Kind::Request).await, stage.expect(Kind::Request).await);
    stage.reply(second.handle, 0, &second.target);
    assert_eq!(body_of(quick).await.unwrap(), b"/quick?a");
    stage.reply(first.handle, 0, &first.target);
    assert_eq!(body_of(slow).await.unwrap(), b"/slow");
    assert_eq!(stage.aborted().await, 0);
}

#[tokio::test]
async fn bodies_larger_than_any_window_pass_in_both_directions() {
    let mut stage = Stage::new();
    let session = Session::open(&stage, Arc::default()).await;
    let sent: Vec<u8> = (0..1_000_000).map(|index| (index % 251) as u8).collect();
    let (response, mut upload) = session.send("/", true).await;
    upload.send_data(sent.clone().into(), true).unwrap();
    let handle = stage.expect(Kind::Request).await.handle;
    stage.on_exchange(handle, |exchange| exchange.grant(u32::MAX));
    let received = stage.read_body().await.0;
    stage.reply(handle, ReplyOptions::STREAMS, "");
    stage.write(handle, received);
    stage.end(handle);
    assert!(body_of(response).await.unwrap() == sent);
    assert_eq!(stage.aborted().await, 0);
    assert_eq!(stage.drain().await.last().unwrap().kind, Kind::Finished as u32);
}

#[tokio::test]
async fn an_abort_from_either_side_costs_one_stream() {
    let mut stage = Stage::new();
    let session = Session::open(&stage, Arc::default()).await;
    let (_response, mut cancelled) = session.send("/", true).await;
    let handle = stage.expect(Kind::Request).await.handle;
    cancelled.send_reset(Reason::CANCEL);
    assert_eq!(stage.expect(Kind::Aborted).await.handle, handle);
    stage.expect_nothing().await;

    let (broken, _) = session.send("/", false).await;
    let handle = stage.expect(Kind::Request).await.handle;
    stage.reply(handle, ReplyOptions::STREAMS, "");
    stage.on_exchange(handle, |exchange| exchange.abort());
    assert!(body_of(broken).await.unwrap_err().is_reset());

    let (response, _) = session.send("/", false).await;
    let handle = stage.expect(Kind::Request).await.handle;
    stage.reply(handle, 0, "whole");
    assert_eq!(body_of(response).await.unwrap(), b"whole");
}

#[tokio::test]
async fn a_client_that_leaves_aborts_each_of_its_streams() {
    let mut stage = Stage::new();
    let session = Session::open(&stage, Arc::default()).await;
    let _streams = (session.send("/", false).await, session.send("/", true).await);
    let mut handles = [stage.expect(Kind::Request).await.handle, stage.expect(Kind::Request).await.handle];
    session.connection.abort();
    let mut aborted = [stage.expect(Kind::Aborted).await.handle, stage.expect(Kind::Aborted).await.handle];
    handles.sort();
    aborted.sort();
    assert_eq!(aborted, handles);
    stage.aborted().await;
    stage.expect_nothing().await;
}
