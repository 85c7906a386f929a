//! A JavaScript thread joins a server, takes its events, and leaves it.
//!
//! JavaScript names its attachment by a handle, so a call after leaving does nothing.

use super::inline::Inline;
use super::server::{find_server, forget_server};
use super::values::{Source, joined_buffer};
use crate::engine::channel::{Command, record};
use crate::engine::exchange::Exchange;
use crate::engine::proto::{Connection, LoopState};
use crate::engine::runtime::Instant;
use crate::engine::runtime::table::{Handle, Kind, Table};
use crate::engine::server::Attachment;
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi::{CleanupEnvHook, Env, Error, Result, sys};
use napi_derive::napi;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

struct Joined {
    handle: Handle,
    attachment: Rc<Attachment>,
    /// `None` if the thread never leads a loop.
    inline: Option<Rc<Inline>>,
    /// Set on the thread that owns the server, which ends with it.
    owned_server: Option<u32>,
    cleanup: Cell<Option<CleanupEnvHook<Handle>>>,
}

thread_local!(static JOINED: RefCell<Table<Joined>> = const { RefCell::new(Table::new(Kind::Attachment, 0)) });

/// `action` must not call JavaScript.
pub fn with_attachment<T>(attachment: f64, action: impl FnOnce(&Attachment) -> T) -> Option<T> {
    JOINED.with_borrow(|joined| joined.get(Handle::from_number(attachment)).map(|joined| action(&joined.attachment)))
}

/// Has this thread's event loop come round again for each server that it has left unfinished.
#[cfg(target_os = "linux")]
pub fn ring_unfinished() {
    JOINED.with_borrow(|joined| {
        let attachments = joined.values().map(|joined| &joined.attachment);
        attachments.filter(|attachment| attachment.commands.has_unfinished_work()).for_each(|it| it.ring());
    });
}

/// Sends a command to the loop that issued `target`.
pub fn post(attachment: f64, target: f64, command: impl FnOnce(Handle) -> Command<LoopState>) {
    let target = Handle::from_number(target);
    with_attachment(attachment, |attachment| attachment.commands.post(target, command(target)));
}

pub fn on_loop(attachment: f64, target: f64, job: impl FnOnce(&Rc<LoopState>, Handle) + Send + 'static) {
    post(attachment, target, |handle| Command::Run(Box::new(move |state| job(state, handle))));
}

/// Runs `action` in the exchange's loop, unless the exchange is over by then.
pub fn on_exchange(attachment: f64, exchange: f64, action: impl FnOnce(Rc<Exchange>) + Send + 'static) {
    on_loop(attachment, exchange, |state, handle| _ = state.exchanges.get(handle).map(action));
}

/// Runs `action` in the connection's loop, unless the connection has closed by then.
pub fn on_connection(attachment: f64, connection: f64, action: impl FnOnce(Rc<Connection>) + Send + 'static) {
    on_loop(attachment, connection, |state, handle| _ = state.connection(handle).map(action));
}

/// Attaches this thread to a server. `on_ring` is called for events of another thread's turn, and
/// `on_turn` for those of its own. Neither keeps the event loop alive.
#[napi(catch_unwind)]
pub fn join(
    env: Env,
    server_id: u32,
    is_owner: bool,
    on_ring: Function<(), ()>,
    on_turn: Function<(), ()>,
) -> Result<f64> {
    let server = find_server(server_id).ok_or_else(|| Error::from_reason("the server has closed"))?;
    let doorbell = on_ring.build_threadsafe_function::<()>().weak::<true>().build()?;
    let attachment = Rc::new(Attachment::new(server, Box::new(move || _ = doorbell.call((), NonBlocking))));
    let inline = Inline::start(&env, &attachment, &on_turn);
    let owned_server = is_owner.then_some(server_id);
    JOINED.with_borrow_mut(|joined| {
        let make = |handle| Joined { handle, attachment, inline, owned_server, cleanup: Cell::new(None) };
        let joined = joined.insert(make).ok_or_else(|| Error::from_reason("too many servers"))?;
        // Hooks run last in, first out. So this one takes the doorbell away from the I/O threads
        // before Node frees it, which some versions do while it is still in use.
        joined.cleanup.set(Some(env.add_env_cleanup_hook(joined.handle, |handle| _ = detach(handle))?));
        Ok(joined.handle.number())
    })
}

#[napi(catch_unwind)]
pub fn leave(env: Env, attachment: f64) -> Result<()> {
    detach(Handle::from_number(attachment)).map_or(Ok(()), |hook| env.remove_env_cleanup_hook(hook))
}

fn detach(handle: Handle) -> Option<CleanupEnvHook<Handle>> {
    let joined = JOINED.with_borrow_mut(|joined| joined.remove(handle))?;
    drop(joined.inline);
    joined.owned_server.inspect(|id| forget_server(*id));
    joined.attachment.leave(joined.owned_server.is_some());
    joined.cleanup.take()
}

// d.ts: export function take(attachment: number, buffer: Uint8Array): number
/// Fills the buffer with whole records and gives their size; or, negated,
/// the size that it must have.
pub struct TakeCall;

impl super::plain::Plain<2> for TakeCall {
    type Output = i32;

    fn call([attachment, buffer]: [Source; 2]) -> Result<i32> {
        let attachment = attachment.number()?;
        let taken = buffer.with_bytes(|out| with_attachment(attachment, |attachment| attachment.take(out)))?;
        Ok(taken.unwrap_or(Ok(0)).map_or_else(|needed| -(needed as i32), |size| size as i32))
    }
}

/// The time by the clock of requests' deadlines.
#[napi(catch_unwind)]
pub fn now() -> f64 {
    record::timestamp(Instant::now())
}

/// The payload of the next record that is marked as attached.
#[napi(catch_unwind, ts_return_type = "Buffer")]
pub fn take_payload(env: &Env, attachment: f64) -> Result<sys::napi_value> {
    joined_buffer(env, &with_attachment(attachment, Attachment::take_payload).flatten().unwrap_or_default())
}

/// True if nothing is waiting, in which case the doorbell rings for whatever comes next.
#[napi(catch_unwind)]
pub fn rest(attachment: f64) -> bool {
    with_attachment(attachment, Attachment::rest).unwrap_or(true)
}

/// Ends a batch for which the doorbell rang, and sees to its commands.
#[napi(catch_unwind)]
pub fn end_batch(attachment: f64) {
    with_attachment(attachment, |attachment| attachment.commands.end_batch());
}
