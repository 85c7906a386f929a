//! A JavaScript thread leads its loop from inside Node's event loop.
//!
//! libuv watches the loop's poller while this thread leads. Its callback makes a turn, calls
//! JavaScript with the events, and writes the replies. JavaScript is called only from libuv's
//! callbacks and only between turns, so it is never re-entered and never runs under the loop's lock.

use super::attachment::ring_unfinished;
use super::libuv::{self, Poll, Prepare, RawHandle};
use crate::engine::runtime::{CpuClock, EventLoop, LeaderPolicy, Sharing, contain};
use crate::engine::server::Attachment;
use napi::bindgen_prelude::Function;
use napi::{Env, JsValue, sys};
use std::cell::{Cell, OnceCell};
use std::ffi::c_int;
use std::ops::{Deref, DerefMut};
use std::os::fd::AsRawFd;
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Replies bring further events, such as pipelined requests. After this long, those wait until the
/// program's timers and other sockets have had their turn.
const MAX_DELIVERY: Duration = Duration::from_millis(1);

pub fn sharing(has_spare_core: bool, policy: LeaderPolicy) -> Option<Sharing> {
    Some(Sharing { make_send: |event_loop| Box::new(SendLoop(event_loop)), cpu_clock, has_spare_core, policy })
}

struct SendLoop(EventLoop);

// SAFETY: a loop's `Rc`s and cells are made in its turns and stay in its tasks and its driver. What
// enters or leaves it (commands, events, wakers) must be `Send`, and its one thread-local is set only
// during a turn. So they all move together, and its lock orders every use.
unsafe impl Send for SendLoop {}

impl Deref for SendLoop {
    type Target = EventLoop;

    fn deref(&self) -> &EventLoop {
        &self.0
    }
}

impl DerefMut for SendLoop {
    fn deref_mut(&mut self) -> &mut EventLoop {
        &mut self.0
    }
}

fn cpu_clock() -> CpuClock {
    let mut clock = 0;
    // SAFETY: the calling thread is alive, and `clock` is writable.
    unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
    Box::new(move || {
        // SAFETY: all zeros is a valid time, which stays if the thread has ended.
        let time = unsafe {
            let mut time = std::mem::zeroed();
            libc::clock_gettime(clock, &mut time);
            time
        };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    })
}

pub struct Inline {
    /// First, so that they close before the poller can. Their `data` points to this value.
    handles: OnceCell<(Poll, Prepare)>,
    is_polling: Cell<bool>,
    attachment: Rc<Attachment>,
    env: sys::napi_env,
    on_turn: sys::napi_ref,
}

impl Inline {
    /// `None` if the thread has no loop of its own, or libuv cannot watch it.
    pub fn start(env: &Env, attachment: &Rc<Attachment>, on_turn: &Function<(), ()>) -> Option<Rc<Self>> {
        let (poller, mut reference) = (attachment.commands.home()?.poller().as_raw_fd(), null_mut());
        // SAFETY: the function is alive during this call.
        let status = unsafe { sys::napi_create_reference(env.raw(), on_turn.raw(), 1, &mut reference) };
        let inline = Rc::new(Self {
            handles: OnceCell::new(),
            is_polling: Cell::new(false),
            attachment: attachment.clone(),
            env: env.raw(),
            on_turn: (status == sys::Status::napi_ok).then_some(reference)?,
        });
        let data = Rc::as_ptr(&inline).cast();
        _ = inline.handles.set((Poll::new(env, poller, data)?, Prepare::start(env, data, on_prepare)?));
        attachment.offer_to_lead();
        Some(inline)
    }

    /// While the I/O thread leads, the poller's events must not wake this thread.
    fn set_polling(&self, is_polling: bool) {
        match self.handles.get().filter(|_| self.is_polling.replace(is_polling) != is_polling) {
            Some((poll, _)) if is_polling => poll.start(on_readable),
            Some((poll, _)) => poll.stop(),
            None => {}
        }
    }

    /// Gives JavaScript the events of this thread's turns, which rang no doorbell. True if there were any.
    fn deliver(&self) -> bool {
        let (attachment, commands) = (&self.attachment, &self.attachment.commands);
        let mut began = None;
        while commands.take_turned() || (commands.owes_release() && !attachment.has_records()) {
            while attachment.has_records() {
                if began.is_some_and(|began: Instant| began.elapsed() >= MAX_DELIVERY) {
                    attachment.ring();
                    break;
                }
                began.get_or_insert(commands.last_turn().into_std());
                self.call_javascript();
                commands.end_batch();
            }
            commands.take_turned();
            // Records that had to wait may be the requests for which replies are being kept.
            if commands.owes_release() && !attachment.has_records() {
                commands.release_home();
            }
        }
        began.is_some()
    }

    /// Ticks and promises run before it returns.
    fn call_javascript(&self) {
        let (env, mut scope, mut function, mut error) = (self.env, null_mut(), null_mut(), null_mut());
        // SAFETY: this is the environment's own thread, and its cleanup hook drops `self` before it ends.
        unsafe {
            if sys::napi_open_handle_scope(env, &mut scope) != sys::Status::napi_ok {
                return;
            }
            sys::napi_get_reference_value(env, self.on_turn, &mut function);
            let status = sys::napi_make_callback(env, null_mut(), function, function, 0, null(), null_mut());
            let mut has_thrown = false;
            if status != sys::Status::napi_ok {
                sys::napi_is_exception_pending(env, &mut has_thrown);
            }
            if has_thrown {
                sys::napi_get_and_clear_last_exception(env, &mut error);
                sys::napi_fatal_exception(env, error);
            }
            sys::napi_close_handle_scope(env, scope);
        }
    }
}

impl Drop for Inline {
    fn drop(&mut self) {
        // SAFETY: the reference is this value's own, and its environment is still alive.
        unsafe { sys::napi_delete_reference(self.env, self.on_turn) };
    }
}

/// # Safety
/// `handle` must be one of an `Inline`'s, in its callback.
unsafe fn enter(handle: RawHandle, action: impl FnOnce(&Inline)) {
    // SAFETY: no callback follows the drop of the handles, so the `Rc` that owns them is alive. The
    // clone keeps it so if JavaScript leaves the server meanwhile.
    let inline = unsafe {
        let inline = libuv::data_of(handle).cast::<Inline>();
        Rc::increment_strong_count(inline);
        Rc::from_raw(inline)
    };
    contain(|| action(&inline));
}

unsafe extern "C" fn on_readable(handle: RawHandle, _status: c_int, _events: c_int) {
    let turn = |inline: &Inline| match inline.attachment.commands.poll_home() {
        true => _ = inline.deliver(),
        false => inline.set_polling(false),
    };
    // SAFETY: libuv passes the handle that was started with this callback.
    unsafe { enter(handle, turn) }
}

/// Sees to the commands of timers and other callbacks, and follows a change of leader.
unsafe extern "C" fn on_prepare(handle: RawHandle) {
    let prepare = |inline: &Inline| {
        let commands = &inline.attachment.commands;
        commands.flush();
        if inline.deliver() {
            // JavaScript may have replied for another server, whose own callback has already run.
            ring_unfinished();
            inline.handles.get().inspect(|(_, prepare)| prepare.update_time());
        }
        inline.set_polling(commands.home().is_some_and(|home| home.js_leads()));
    };
    // SAFETY: libuv passes the handle that was started with this callback.
    unsafe { enter(handle, prepare) }
}
