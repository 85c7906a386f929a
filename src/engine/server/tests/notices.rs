//! The events that belong to no request: their bound, and the limit on a fault's repeats.

use super::client::{Client, get};
use super::stage::Stage;
use crate::engine::channel::protocol::Kind;
use crate::engine::net::listener::{Endpoint, Listener};
use crate::engine::server::Listening;
use bytes::Bytes;
use std::net::Ipv4Addr;
use std::time::Duration;
use tokio::net::TcpStream;

#[tokio::test]
async fn clients_wait_in_the_backlog_while_javascript_is_far_behind() {
    let mut stage = Stage::with(|config| config.connection_events = true, None);
    let server = stage.attachment.server.clone();
    (0..5000).for_each(|_| _ = server.state.queues.send_notice(Kind::ClientRefused, 0, Bytes::new()));

    let host = Some(Ipv4Addr::LOCALHOST.into());
    let listener = Listener::bind(&Endpoint::Tcp { host, port: 0, reuse_port: false, ipv6_only: false }, 1).unwrap();
    let mut client = Client::new(TcpStream::connect(listener.address().unwrap()).await.unwrap());
    *server.listening.lock() = Listening::Bound(listener);
    server.accept();
    client.send(&get("/")).await;
    tokio::time::sleep(Duration::from_millis(100)).await;
    assert_eq!(server.state.connections(), 0);

    for _ in 0..4096 {
        stage.expect(Kind::ClientRefused).await;
    }
    stage.expect(Kind::ConnectionOpened).await;
    stage.expect(Kind::Request).await;
}

#[tokio::test]
async fn each_kind_of_fault_is_logged_once_however_often_it_repeats() {
    let mut stage = Stage::new();
    for what in ["First", "Second", "First", "Second"] {
        stage.attachment.server.state.queues.log(what, "cause");
    }
    let messages: Vec<_> = stage.drain().await.into_iter().map(|record| record.payload).collect();
    assert_eq!(messages, [&b"First: cause"[..], b"Second: cause"]);
}
