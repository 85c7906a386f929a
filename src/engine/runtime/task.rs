//! A connection's task. Its future can also be polled from outside, which spares the usual request
//! each of its trips through the runtime's queue.

use std::cell::{OnceCell, RefCell};
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};
use tokio::task::AbortHandle;

#[derive(Default)]
pub struct Task {
    /// `None` once it has ended.
    future: RefCell<Option<Pin<Box<dyn Future<Output = ()>>>>>,
    waker: OnceCell<Waker>,
    abort: OnceCell<AbortHandle>,
}

/// The future may own its task, so it must be dropped however the task ends.
struct Running<Owner: AsRef<Task>, Guard>(Rc<Owner>, Guard);

impl<Owner: AsRef<Task>, Guard> Drop for Running<Owner, Guard> {
    fn drop(&mut self) {
        drop((*self.0).as_ref().future.take());
    }
}

impl Task {
    /// Starts the task of `owner`. `guard` is dropped after the future.
    pub fn spawn<Owner: AsRef<Self> + 'static>(
        owner: &Rc<Owner>,
        future: impl Future<Output = ()> + 'static,
        guard: impl Sized + 'static,
    ) {
        let task = (**owner).as_ref();
        task.future.replace(Some(Box::pin(future)));
        let running = Running(owner.clone(), guard);
        let handle = tokio::task::spawn_local(poll_fn(move |cx| {
            let running = &running;
            let task = (*running.0).as_ref();
            task.waker.get_or_init(|| cx.waker().clone());
            task.poll(cx)
        }));
        _ = task.abort.set(handle.abort_handle());
    }

    fn poll(&self, cx: &mut Context) -> Poll<()> {
        let mut slot = self.future.borrow_mut();
        if let Some(future) = slot.as_mut() {
            ready!(future.as_mut().poll(cx));
            *slot = None;
        }
        Poll::Ready(())
    }

    /// As if it had been woken and its turn had come. Not to be called from the future itself.
    pub fn poll_now(&self) {
        let Some(waker) = self.waker.get() else { return };
        match catch_unwind(AssertUnwindSafe(|| self.poll(&mut Context::from_waker(waker)))) {
            Ok(Poll::Pending) => return,
            Ok(Poll::Ready(())) => {}
            Err(_) => _ = catch_unwind(AssertUnwindSafe(|| drop(self.future.take()))),
        }
        waker.wake_by_ref();
    }

    pub fn wake(&self) {
        if let Some(waker) = self.waker.get() {
            waker.wake_by_ref();
        }
    }

    /// Ends the task of `owner` after one more poll, with a whole budget: the last may have had none.
    pub fn abort<Owner: AsRef<Self> + 'static>(owner: Rc<Owner>) {
        tokio::task::spawn_local(async move {
            let task = (*owner).as_ref();
            task.poll_now();
            task.abort.get().inspect(|handle| handle.abort());
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::runtime::{Builder, LocalOptions};
    use tokio::sync::oneshot;
    use tokio::task::yield_now;

    impl AsRef<Task> for Task {
        fn as_ref(&self) -> &Task {
            self
        }
    }

    #[test]
    fn a_future_that_ends_or_panics_outside_its_task_ends_the_task_and_nothing_else() {
        let runtime = Builder::new_current_thread().build_local(LocalOptions::default()).unwrap();
        for panics in [false, true] {
            runtime.block_on(async {
                let (task, (guard, mut ended)) = (Rc::new(Task::default()), oneshot::channel::<()>());
                let (own, mut polls) = (task.clone(), 0);
                let future = poll_fn(move |_| {
                    let _held = &own;
                    polls += 1;
                    assert!(polls == 1 || !panics);
                    if polls == 1 { Poll::Pending } else { Poll::Ready(()) }
                });
                Task::spawn(&task, future, guard);
                yield_now().await;
                assert_eq!(ended.try_recv(), Err(oneshot::error::TryRecvError::Empty));
                task.poll_now();
                yield_now().await;
                assert_eq!((ended.try_recv(), Rc::strong_count(&task)), (Err(oneshot::error::TryRecvError::Closed), 1));
            });
        }
    }
}
