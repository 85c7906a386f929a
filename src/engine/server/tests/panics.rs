//! A panic costs the connection in which it happens, and JavaScript hears of that.

use super::client::{Client, Faults, get};
use super::http2::Session;
use super::stage::{Stage, soon};
use crate::engine::channel::protocol::{Kind, ReplyOptions};
use http::Version;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

#[tokio::test]
async fn a_panic_in_a_read_or_a_write_costs_one_connection() {
    for is_read in [true, false] {
        let (mut stage, faults) = (Stage::new(), Arc::<Faults>::default());
        let (mut bystander, waiting) = stage.ask(&get("/")).await;
        let mut victim = Client::new(stage.open(Version::HTTP_11, faults.clone()));
        victim.send(&get("/")).await;
        let handle = stage.expect(Kind::Request).await.handle;
        if is_read { &faults.read } else { &faults.write }.store(true, SeqCst);
        stage.reply(handle, ReplyOptions::WATCHED, "lost");
        assert_eq!(victim.rest().await, "");
        assert_eq!(stage.expect(Kind::Aborted).await.handle, handle);
        stage.reply(waiting, 0, "unharmed");
        bystander.until("unharmed").await;
        assert_eq!((stage.aborted().await, stage.attachment.server.state.connections()), (1, 1));
    }
}

#[tokio::test]
async fn a_panic_in_an_http2_connection_aborts_its_streams() {
    let (mut stage, faults) = (Stage::new(), Arc::<Faults>::default());
    let (mut bystander, waiting) = stage.ask(&get("/")).await;
    let session = Session::open(&stage, faults.clone()).await;
    let (response, _) = session.send("/", false).await;
    let handle = stage.expect(Kind::Request).await.handle;
    faults.read.store(true, SeqCst);
    stage.attachment.wake_connections();
    assert_eq!(stage.expect(Kind::Aborted).await.handle, handle);
    assert!(soon(response).await.is_err());
    stage.reply(waiting, 0, "unharmed");
    bystander.until("unharmed").await;
    assert_eq!(stage.aborted().await, 1);
}

#[tokio::test]
async fn a_panic_in_a_command_spares_the_commands_behind_it() {
    let mut stage = Stage::new();
    let (mut client, handle) = stage.ask(&get("/")).await;
    stage.on_loop(|_| panic!("a planned panic"));
    stage.reply(handle, 0, "unharmed");
    client.until("unharmed").await;
}

/// The loop's own reads and writes take real sockets.
#[cfg(unix)]
mod in_a_batch {
    use super::*;
    use crate::engine::net::{Batcher, Call, Stream};
    use crate::engine::proto;
    use std::io::Read;
    use std::sync::mpsc;
    use tokio::net::UnixStream;

    /// It makes no call, and so leaves each to its socket.
    impl Batcher for Faults {
        fn receive(&self, calls: &mut [Call<&mut [u8]>]) {
            if self.read.swap(false, SeqCst) {
                for call in calls {
                    let Stream::Unix(stream) = call.stream else { unreachable!() };
                    (&*stream).read_exact(&mut call.bytes[..LOST.len()]).unwrap();
                }
                panic!("a planned panic");
            }
        }

        fn send(&self, _calls: &mut [Call<&[u8]>]) {
            assert!(!self.write.load(SeqCst), "a planned panic");
        }
    }

    /// What a read takes with it when it panics.
    const LOST: &str = "POST / HTTP/1.1\r\ncontent-length: 99\r\n\r\n";

    fn connect(stage: &Stage) -> Client<UnixStream> {
        let (client, served) = UnixStream::pair().unwrap();
        let stream = Stream::Unix(mio::net::UnixStream::from_std(served.into_std().unwrap()));
        stage.on_loop(|state| proto::serve(state, (stream, None), state.server.admit().unwrap()));
        Client::new(client)
    }

    /// Stops the loop until the result is dropped, so that what comes meanwhile falls into one turn.
    fn hold(stage: &Stage) -> mpsc::Sender<()> {
        let ((release, released), (tell, is_held)) = (mpsc::channel(), mpsc::channel());
        stage.on_loop(move |_| _ = (tell.send(()), released.recv()));
        is_held.recv().unwrap();
        release
    }

    #[tokio::test]
    async fn a_panic_costs_the_connections_of_that_batch_and_no_other() {
        for is_read in [true, false] {
            let faults: &Faults = Box::leak(Box::default());
            let mut stage = Stage::with(|_| {}, Some(faults));
            let (mut bystander, mut victims) = (connect(&stage), [(); 3].map(|()| connect(&stage)));
            stage.expect_nothing().await;
            let mut handles = Vec::new();
            for victim in victims.iter_mut().filter(|_| !is_read) {
                victim.send(&get("/")).await;
                handles.push(stage.expect(Kind::Request).await.handle);
            }

            let held = hold(&stage);
            if is_read { &faults.read } else { &faults.write }.store(true, SeqCst);
            handles.iter().for_each(|handle| stage.reply(*handle, 0, "lost"));
            for victim in victims.iter_mut().filter(|_| is_read) {
                victim.send(&(LOST.to_owned() + &get("/part-of-a-body"))).await;
            }
            drop(held);
            for victim in victims {
                assert_eq!(victim.rest().await, "");
            }
            stage.expect_nothing().await;

            bystander.send(&get("/")).await;
            let handle = stage.expect(Kind::Request).await.handle;
            stage.reply(handle, 0, "unharmed");
            bystander.until("unharmed").await;
        }
    }
}
