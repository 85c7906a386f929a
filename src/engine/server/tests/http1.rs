//! HTTP/1: keep-alive, pipelining, request bodies and refusals.

use super::client::{get, post};
use super::stage::{MAX_HEAD, Stage};
use crate::engine::channel::protocol::{AbortCause, CloseCause, Kind, PIECE_OVERHEAD, TUNNEL_WINDOW, flag};
use crate::engine::proto::h1;
use tokio::io::AsyncWriteExt;

const CHUNKED: &str = "transfer-encoding: chunked";

#[tokio::test]
async fn a_connection_is_kept_until_a_request_asks_to_close_it() {
    let mut stage = Stage::with(|config| config.connection_events = true, None);
    let mut client = stage.connect();
    let connection = stage.expect(Kind::ConnectionOpened).await.handle;
    for target in ["/first", "/second?a=b"] {
        client.send(&get(target)).await;
        let request = stage.expect(Kind::Request).await;
        stage.reply(request.handle, 0, &request.target);
        assert!(client.until(target).await.starts_with("HTTP/1.1 200 OK\r\n"));
    }
    client.send(&post("connection: close", "")).await;
    let handle = stage.expect(Kind::Request).await.handle;
    stage.reply(handle, 0, "last");
    let reply = client.rest().await;
    assert!(reply.contains("connection: close\r\n") && reply.ends_with("\r\n\r\nlast"), "{reply}");
    let closed = stage.expect(Kind::ConnectionClosed).await;
    assert_eq!((closed.handle, closed.value), (connection, CloseCause::Ordinary as u32));
    assert_eq!(stage.aborted().await, 0);
}

#[tokio::test]
async fn a_pipelined_request_waits_for_the_reply_before_it() {
    let mut stage = Stage::new();
    let mut client = stage.connect();
    client.send(&[get("/a"), post("content-length: 2", "hi"), get("/c"), "nonsense\r\n\r\n".into()].concat()).await;
    for (target, body) in [("/a", ""), ("/", "hi"), ("/c", "")] {
        let request = stage.expect(Kind::Request).await;
        assert_eq!((request.target.as_str(), &request.payload[..]), (target, body.as_bytes()));
        stage.expect_nothing().await;
        stage.reply(request.handle, 0, &format!("<{target}>"));
        client.until(&format!("<{target}>")).await;
    }
    assert!(client.rest().await.starts_with("HTTP/1.1 400 "));
}

#[tokio::test]
async fn a_chunked_body_crosses_in_pieces_and_ends_with_its_trailers() {
    let mut stage = Stage::new();
    let mut client = stage.connect();
    client.send(&post(CHUNKED, "2\r\nab\r\n")).await;
    let request = stage.expect(Kind::Request).await;
    assert_eq!(request.value & (flag::BODY_FOLLOWS | flag::BODY_INLINE), flag::BODY_FOLLOWS);
    client.send("1;x=y\r\nc\r\n0\r\nSum: 3\r\n\r\n").await;
    assert_eq!(stage.read_body().await, (b"abc".into(), b"\nsum:3".into()));
}

#[tokio::test]
async fn credit_bounds_the_number_of_pieces_that_cross() {
    let mut stage = Stage::new();
    let (_client, handle) = stage.ask(&post(CHUNKED, &format!("{}0\r\n\r\n", "1\r\nx\r\n".repeat(2000)))).await;
    let unasked = stage.drain().await.len();
    assert!((1..=256).contains(&unasked), "{unasked}");
    stage.on_exchange(handle, |exchange| exchange.grant(100 * (PIECE_OVERHEAD as u32 + 1)));
    assert_eq!(stage.drain().await.len(), 100);
    stage.on_exchange(handle, |exchange| exchange.grant(u32::MAX));
    assert_eq!(stage.read_body().await.0.len(), 2000 - 100 - unasked);
}

#[tokio::test]
async fn the_window_of_a_tunnel_bounds_the_number_of_its_pieces() {
    let mut stage = Stage::with(|config| config.node_compat = true, None);
    let (mut client, handle) = stage.ask(&get("/")).await;
    stage.on_loop(move |state| h1::open_tunnel(state, &state.exchanges.get(handle).unwrap()));
    let connection = stage.expect(Kind::TunnelOpened).await.handle;
    let grant = move |stage: &Stage| {
        stage.on_loop(move |state| h1::grant_raw(&state.connection(connection).unwrap(), TUNNEL_WINDOW));
    };
    grant(&stage);
    for _ in 0..TUNNEL_WINDOW.div_ceil(PIECE_OVERHEAD + 1) {
        client.send("x").await;
        stage.expect(Kind::TunnelData).await;
    }
    client.send("y").await;
    stage.expect_nothing().await;
    grant(&stage);
    assert_eq!(stage.expect(Kind::TunnelData).await.payload, b"y");
}

#[tokio::test]
async fn a_body_that_the_reply_does_not_wait_for_is_skipped() {
    let mut stage = Stage::new();
    let (mut client, handle) = stage.ask(&post("content-length: 100000", "")).await;
    stage.reply(handle, 0, "early");
    client.until("early").await;
    client.send(&("x".repeat(100_000) + &get("/next"))).await;
    assert_eq!(stage.expect(Kind::Request).await.target, "/next");
}

#[tokio::test]
async fn a_client_that_expects_continue_is_invited_only_by_a_reader() {
    let mut stage = Stage::new();
    let request = post("expect: 100-continue\r\ncontent-length: 2", "");
    let (mut client, handle) = stage.ask(&request).await;
    stage.on_exchange(handle, |exchange| exchange.grant(1));
    assert_eq!(client.until("\r\n\r\n").await, "HTTP/1.1 100 Continue\r\n\r\n");
    client.send("hi").await;
    assert_eq!(stage.read_body().await.0, b"hi");

    let (client, handle) = stage.ask(&request).await;
    stage.reply(handle, 0, "no");
    let reply = client.rest().await;
    assert!(reply.starts_with("HTTP/1.1 200 ") && reply.contains("connection: close"), "{reply}");
}

#[tokio::test]
async fn a_malformed_body_is_refused_and_nothing_behind_it_is_served() {
    for body in ["zz\r\n", "1\nx\r\n0\r\n\r\n", "0\r\na: b\n\r\n", "0\r\n\n"] {
        let mut stage = Stage::new();
        let (client, _) = stage.ask(&post(CHUNKED, &(body.to_owned() + &get("/hidden")))).await;
        assert_eq!(stage.expect(Kind::Aborted).await.value, AbortCause::MalformedBody as u32, "{body:?}");
        assert!(client.rest().await.starts_with("HTTP/1.1 400 "), "{body:?}");
        stage.expect_nothing().await;
    }
}

#[tokio::test]
async fn a_head_over_the_limit_gets_431_wherever_it_is_split() {
    let head_of = |size: usize| get(&"/".repeat(size - get("").len()));
    let mut stage = Stage::new();
    stage.ask(&head_of(MAX_HEAD)).await;
    let (mut stage, head) = (Stage::new(), head_of(MAX_HEAD + 2));
    for at in MAX_HEAD - 1..=head.len() {
        let mut client = stage.connect();
        client.send(&head[..at]).await;
        stage.expect_nothing().await;
        client.send(&head[at..]).await;
        let reply = client.rest().await;
        assert!(reply.starts_with("HTTP/1.1 431 "), "at {at}: {reply:?}");
    }
}

#[tokio::test]
async fn each_wait_for_a_client_has_its_limit() {
    let mut stage = Stage::new();
    stage.limits().keep_alive_timeout.set(20);
    stage.limits().stall_timeout.set(20);
    let (client, handle) = stage.ask(&get("/")).await;
    stage.reply(handle, 0, "idle");
    assert!(client.rest().await.ends_with("idle"));

    let (client, _) = stage.ask(&post("content-length: 5", "")).await;
    assert_eq!(stage.expect(Kind::Aborted).await.value, AbortCause::StalledBody as u32);
    assert!(client.rest().await.starts_with("HTTP/1.1 408 "));

    let mut client = stage.connect();
    client.send("GET / HT").await;
    stage.expect_nothing().await;
    stage.limits().headers_timeout.set(20);
    stage.attachment.wake_connections();
    assert!(client.rest().await.starts_with("HTTP/1.1 408 "));
}

#[tokio::test]
async fn the_end_of_input_is_reported_behind_any_bytes_and_a_reply_may_still_follow() {
    for behind in ["", "\r\n", "G", &get("/pipelined")] {
        let mut stage = Stage::new();
        let (mut client, handle) = stage.ask(&(get("/") + behind)).await;
        client.stream.shutdown().await.unwrap();
        assert_eq!(stage.expect(Kind::InputEnded).await.handle, handle, "{behind:?}");
        stage.reply(handle, 0, "delivered");
        client.until("delivered").await;
    }
}
