//! A JavaScript thread's place at a server: its lane, and its way to the I/O threads.
//!
//! JavaScript names a seat by a handle, so a call after leaving does nothing.

use super::server::{find_server, forget_server};
use super::values::Source;
use crate::engine::channel::lane::{Lane, Reader};
use crate::engine::channel::mailbox::Command;
use crate::engine::exchange::Exchange;
use crate::engine::proto::connection::Connection;
use crate::engine::proto::ws::WebSocketHandles;
use crate::engine::runtime::table::{Handle, Kind, Table};
use crate::engine::server::Server;
use napi::bindgen_prelude::{BufferSlice, Function};
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi::{CleanupEnvHook, Env, Error, Result};
use napi_derive::napi;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub struct Seat {
    pub server: Arc<Server>,
    pub lane: Arc<Lane>,
    pub websockets: RefCell<WebSocketHandles>,
    handle: Handle,
    /// Set on the seat that owns the server, which ends with it.
    owned_server: Option<u32>,
    reader: RefCell<Reader>,
    cleanup: Cell<Option<CleanupEnvHook<Handle>>>,
}

thread_local!(static SEATS: RefCell<Table<Seat>> = const { RefCell::new(Table::new(Kind::Seat, 0)) });

pub fn with_seat<T>(seat: f64, action: impl FnOnce(&Seat) -> T) -> Option<T> {
    SEATS.with_borrow(|seats| seats.get(Handle::from_number(seat)).map(action))
}

/// Sends a command to the I/O thread that issued `target`. The wake-up may wait for `flush`.
pub fn post(seat: f64, target: f64, command: impl FnOnce(Handle) -> Command) {
    let target = Handle::from_number(target);
    with_seat(seat, |seat| {
        if let Some(thread) = seat.server.io_threads.get(target.thread()) {
            thread.mailbox.post(command(target));
        }
    });
}

/// Runs `action` on the exchange's I/O thread, unless the exchange is over by then.
pub fn on_exchange(seat: f64, exchange: f64, action: impl FnOnce(Rc<Exchange>) + Send + 'static) {
    post(seat, exchange, |handle| Command::Run(Box::new(move |local| _ = local.exchange(handle).map(action))));
}

/// Runs `action` on the connection's I/O thread, unless the connection has closed by then.
pub fn on_connection(seat: f64, connection: f64, action: impl FnOnce(Rc<Connection>) + Send + 'static) {
    post(seat, connection, |handle| Command::Run(Box::new(move |local| _ = local.connection(handle).map(action))));
}

/// Seats this thread at a server. The doorbell does not keep the event loop alive.
#[napi(catch_unwind)]
pub fn join(env: Env, server_id: u32, is_owner: bool, on_ring: Function<(), ()>) -> Result<f64> {
    let server = find_server(server_id).ok_or_else(|| Error::from_reason("the server has closed"))?;
    let doorbell = on_ring.build_threadsafe_function::<()>().weak::<true>().build()?;
    let lane = server.open_lane(Box::new(move || _ = doorbell.call((), NonBlocking)));
    let owned_server = is_owner.then_some(server_id);
    let websockets = RefCell::new(WebSocketHandles::new(server.clone(), lane.clone()));
    SEATS.with_borrow_mut(|seats| {
        let make = |handle| Seat {
            server,
            lane,
            websockets,
            handle,
            owned_server,
            reader: RefCell::default(),
            cleanup: Cell::new(None),
        };
        let seat = seats.insert(make).ok_or_else(|| Error::from_reason("too many servers"))?;
        // Hooks run last in, first out. So this one takes the doorbell away from the I/O threads
        // before Node frees it, which some versions do while it is still in use.
        seat.cleanup.set(Some(env.add_env_cleanup_hook(seat.handle, |handle| _ = vacate(handle))?));
        Ok(seat.handle.number())
    })
}

#[napi(catch_unwind)]
pub fn leave(env: Env, seat: f64) -> Result<()> {
    vacate(Handle::from_number(seat)).map_or(Ok(()), |hook| env.remove_env_cleanup_hook(hook))
}

fn vacate(handle: Handle) -> Option<CleanupEnvHook<Handle>> {
    let seat = SEATS.with_borrow_mut(|seats| seats.remove(handle))?;
    seat.server.close_lane(&seat.lane);
    if let Some(id) = seat.owned_server {
        forget_server(id);
        if seat.server.connections() > 0 {
            seat.server.settle();
        }
        seat.server.stop();
    }
    seat.cleanup.take()
}

/// Fills `buffer` with whole records and gives their size; or, negated, the size that it must have.
#[napi(catch_unwind)]
pub fn take(seat: f64, buffer: Source) -> Result<i32> {
    let taken = buffer.with_bytes(|out| with_seat(seat, |seat| seat.reader.borrow_mut().take(&seat.lane, out)))?;
    Ok(taken.unwrap_or(Ok(0)).map_or_else(|needed| -(needed as i32), |size| size as i32))
}

#[napi(catch_unwind)]
pub fn take_attachment(env: &Env, seat: f64) -> Result<BufferSlice<'_>> {
    let payload = with_seat(seat, |seat| seat.reader.borrow_mut().attachment()).flatten();
    BufferSlice::copy_from(env, payload.unwrap_or_default())
}

/// True if nothing is waiting, in which case the doorbell rings for whatever comes next.
#[napi(catch_unwind)]
pub fn rest(seat: f64) -> bool {
    with_seat(seat, |seat| seat.reader.borrow().rest(&seat.lane)).unwrap_or(true)
}

/// Wakes the I/O threads that have commands waiting.
#[napi(catch_unwind)]
pub fn flush(seat: f64) {
    with_seat(seat, |seat| seat.server.io_threads.iter().for_each(|thread| thread.mailbox.flush()));
}
