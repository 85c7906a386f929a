//! Work that must not run in a turn. Each kind has a fixed number of threads at a time, in the
//! whole process, so that a slow disk, a busy compressor and handshakes do not hold each other up.

use super::current::{self, is_on_js_thread};
use super::{sleep, yield_now};
use std::sync::LazyLock;
use std::time::Duration;
use tokio::sync::{Semaphore, oneshot};

const DISK_THREADS: usize = 16;

static DISK: Semaphore = Semaphore::const_new(DISK_THREADS);
static CORES: LazyLock<Semaphore> = LazyLock::new(one_per_core);
static HANDSHAKES: LazyLock<Semaphore> = LazyLock::new(one_per_core);

fn one_per_core() -> Semaphore {
    Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from))
}

/// `None` if the work panicked.
pub async fn wait_for_disk<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    run(&DISK, work).await
}

/// `None` if the work panicked.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    run(&CORES, work).await
}

/// For a step of a handshake, which is short enough for an I/O thread. `None` if it panicked.
pub async fn handshake<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    if is_on_js_thread() { run(&HANDSHAKES, work).await } else { Some(work()) }
}

/// A job that is dropped while it waits for a thread never runs.
async fn run<T: Send + 'static>(threads: &'static Semaphore, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let job = current::with(|current| current.notifier.begin_job());
    let permit = threads.acquire().await.ok()?;
    let (sender, result) = oneshot::channel();
    let work = move || {
        let value = work();
        drop(permit);
        _ = sender.send(value);
        drop(job);
    };
    current::with(|current| drop(current.notifier.tokio.spawn_blocking(work)));
    result.await.ok()
}

/// Runs a future on tokio's thread, until it ends or the result is no longer awaited.
pub async fn on_tokio<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> Option<T> {
    let (mut sender, result) = oneshot::channel();
    let work = async move {
        tokio::select! {
            value = work => drop(sender.send(value)),
            () = sender.closed() => {}
        }
    };
    current::with(|current| drop(current.notifier.tokio.spawn(work)));
    result.await.ok()
}

/// Ends once the loop has no other task to run and awaits no job, and tokio has had a turn since.
pub async fn until_idle() {
    yield_now().await;
    while !current::with(|current| current.notifier.is_quiet() && !current.scheduler.has_work()) {
        sleep(Duration::from_millis(1)).await;
    }
    on_tokio(tokio::task::yield_now()).await;
}
