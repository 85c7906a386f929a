//! The ways through an exchange's states, as the client and JavaScript see them.

use super::client::{get, post};
use super::stage::{PIPE_SIZE, Stage};
use crate::engine::channel::protocol::{AbortCause, Kind, ReplyOptions};
use crate::engine::server::Attachment;
use tokio::io::AsyncWriteExt;

const STREAMS: u32 = ReplyOptions::STREAMS;

#[tokio::test]
async fn a_whole_reply_is_reported_only_if_it_is_watched_and_only_once_it_has_left() {
    let mut stage = Stage::new();
    let (mut client, handle) = stage.ask(&get("/")).await;
    stage.reply(handle, 0, "plain");
    client.until("plain").await;
    stage.expect_nothing().await;

    let (mut client, handle) = stage.ask(&get("/")).await;
    stage.reply(handle, ReplyOptions::WATCHED, &("x".repeat(4 * PIPE_SIZE) + "end"));
    stage.expect_nothing().await;
    client.until("end").await;
    assert_eq!(stage.expect(Kind::Finished).await.handle, handle);
    assert_eq!(stage.aborted().await, 0);
}

#[tokio::test]
async fn a_stream_sends_each_piece_at_once_and_keeps_its_connection() {
    let mut stage = Stage::new();
    let (mut client, handle) = stage.ask(&get("/")).await;
    stage.reply(handle, STREAMS, "");
    assert!(client.until("\r\n\r\n").await.contains("transfer-encoding: chunked"));
    stage.write(handle, "ab");
    client.until("2\r\nab\r\n").await;
    stage.write(handle, "");
    stage.end(handle);
    assert_eq!(client.until("\r\n\r\n").await, "0\r\n\r\n");
    stage.expect(Kind::Finished).await;
    client.send(&get("/next")).await;
    stage.expect(Kind::Request).await;
}

#[tokio::test]
async fn a_stream_is_reported_as_written_no_faster_than_the_client_reads() {
    const PIECES: usize = 64;
    let mut stage = Stage::new();
    let (mut client, handle) = stage.ask(&get("/")).await;
    stage.reply(handle, STREAMS, "");
    (0..PIECES).for_each(|_| stage.write(handle, vec![b'x'; PIPE_SIZE]));
    let early: u32 = stage.drain().await.iter().map(|record| record.value).sum();
    assert!((1..=256 * 1024).contains(&early), "{early}");
    stage.write(handle, "end");
    client.until("end").await;
    let late: u32 = stage.drain().await.iter().map(|record| record.value).sum();
    assert_eq!((early + late) as usize, PIECES * PIPE_SIZE);
}

#[tokio::test]
async fn an_abort_by_javascript_leaves_no_reply_that_looks_whole() {
    let mut stage = Stage::new();
    let (client, handle) = stage.ask(&get("/")).await;
    stage.on_exchange(handle, |exchange| exchange.abort());
    assert_eq!(client.rest().await, "");

    let (client, handle) = stage.ask(&get("/")).await;
    stage.reply(handle, STREAMS, "");
    stage.write(handle, "part");
    stage.on_exchange(handle, |exchange| exchange.abort());
    stage.end(handle);
    assert!(client.rest().await.ends_with("4\r\npart\r\n"));
    stage.expect_nothing().await;
    assert_eq!(stage.aborted().await, 2);
}

#[tokio::test]
async fn a_client_that_leaves_aborts_a_stream_and_a_watched_reply() {
    for options in [STREAMS, ReplyOptions::WATCHED] {
        let mut stage = Stage::new();
        let (client, handle) = stage.ask(&get("/")).await;
        drop(client);
        stage.expect(Kind::InputEnded).await;
        stage.reply(handle, options, "");
        let aborted = stage.expect(Kind::Aborted).await;
        assert_eq!((aborted.handle, aborted.value), (handle, AbortCause::ClientLeft as u32));
        stage.expect_nothing().await;
        assert_eq!(stage.aborted().await, 1);
    }
}

#[tokio::test]
async fn a_body_that_is_cut_short_never_ends_as_a_whole_one() {
    let mut stage = Stage::new();
    let (mut client, handle) = stage.ask(&post("content-length: 5", "ab")).await;
    stage.expect(Kind::Data).await;
    client.stream.shutdown().await.unwrap();
    stage.expect(Kind::InputEnded).await;
    stage.reply(handle, ReplyOptions::KEEPS_UPLOAD, "early");
    stage.expect(Kind::Aborted).await;
    assert!(client.rest().await.ends_with("early"));
    stage.expect_nothing().await;
}

#[tokio::test]
async fn a_body_outlives_its_reply_if_javascript_is_reading_it() {
    let mut stage = Stage::new();
    let (mut client, handle) = stage.ask(&post("content-length: 4", "")).await;
    stage.reply(handle, ReplyOptions::KEEPS_UPLOAD, "early");
    client.until("early").await;
    client.send("late").await;
    assert_eq!(stage.read_body().await.0, b"late");
    assert_eq!(stage.aborted().await, 0);
}

#[tokio::test]
async fn a_late_command_does_nothing_and_never_reaches_the_next_request() {
    let mut stage = Stage::new();
    let (mut client, first) = stage.ask(&(get("/") + &post("connection: close", ""))).await;
    stage.reply(first, 0, "first");
    stage.reply(first, 0, "again");
    stage.write(first, "again");
    stage.end(first);
    assert!(client.until("first").await.starts_with("HTTP/1.1 200 "));
    let second = stage.expect(Kind::Request).await.handle;
    stage.reply(first, 0, "again");
    stage.on_exchange(first, |exchange| exchange.abort());
    stage.reply(second, 0, "second");
    let reply = client.rest().await;
    assert!(reply.ends_with("second") && !reply.contains("again"), "{reply}");
}

#[tokio::test]
async fn a_request_past_the_limit_of_the_queue_gets_503() {
    let mut stage = Stage::new();
    stage.limits().max_pending_requests.set(1);
    let mut waiting = stage.connect();
    waiting.send(&get("/waiting")).await;
    let mut refused = stage.connect();
    refused.send(&get("/refused")).await;
    refused.until("HTTP/1.1 503 ").await;
    assert_eq!(stage.expect(Kind::Request).await.target, "/waiting");
    stage.expect_nothing().await;
}

#[tokio::test]
async fn a_thread_that_leaves_strands_nothing() {
    let mut stage = Stage::new();
    let (mut unanswered, _) = stage.ask(&get("/")).await;
    let (mut streaming, handle) = stage.ask(&get("/")).await;
    stage.reply(handle, STREAMS, "");
    streaming.until("\r\n\r\n").await;
    let heir = Attachment::new(stage.attachment.server.clone(), Box::new(|| {}));
    std::mem::replace(&mut stage.attachment, heir).leave(false);
    unanswered.until("HTTP/1.1 503 ").await;
    assert_eq!(streaming.rest().await, "");
    unanswered.send(&get("/again")).await;
    assert_eq!(stage.drain().await[0].target, "/again");
}

#[tokio::test]
async fn a_closing_server_finishes_its_replies_and_then_says_that_it_has_drained() {
    let mut stage = Stage::new();
    let (client, handle) = stage.ask(&get("/")).await;
    stage.attachment.close();
    stage.expect_nothing().await;
    stage.reply(handle, 0, "last");
    let reply = client.rest().await;
    assert!(reply.contains("connection: close") && reply.ends_with("last"), "{reply}");
    stage.expect(Kind::Drained).await;
}
