//! Work that must not run on an I/O thread. Each kind has a fixed number of threads at a time,
//! in the whole process, so that a slow disk and a busy compressor do not hold each other up.

use std::sync::LazyLock;
use tokio::sync::Semaphore;

const DISK_THREADS: usize = 16;

static DISK: Semaphore = Semaphore::const_new(DISK_THREADS);
static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)));

/// `None` if the work panicked.
pub async fn wait_for_disk<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    run(&DISK, work).await
}

/// `None` if the work panicked.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    run(&CORES, work).await
}

/// A job that is dropped while it waits for its turn never runs.
async fn run<T: Send + 'static>(threads: &'static Semaphore, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let turn = threads.acquire().await.ok()?;
    let job = tokio::task::spawn_blocking(move || {
        let result = work();
        drop(turn);
        result
    });
    job.await.ok()
}
