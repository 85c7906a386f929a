//! Opening a monitor, and a JavaScript thread's side of being watched by one.
//!
//! JavaScript names its watch by a handle, so a call after it has ended does nothing.

use super::attachment::{on_exchange, with_attachment};
use super::server::system_error;
use crate::engine::metrics::RouteLabel;
use crate::engine::runtime::table::{Handle, Kind, Table};
use crate::engine::server::monitor::{Family, Membership, Watch};
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi::{CleanupEnvHook, Env, Error, Result};
use napi_derive::napi;
use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};
use std::net::ToSocketAddrs;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

struct Watched {
    handle: Handle,
    watch: Watch,
    cleanup: Cell<Option<CleanupEnvHook<Handle>>>,
}

thread_local! {
    static WATCHED: RefCell<Table<Watched>> = const { RefCell::new(Table::new(Kind::Attachment, 0)) };
}

fn with_watch<T>(watch: f64, action: impl FnOnce(&Watch) -> T) -> Option<T> {
    WATCHED.with_borrow(|all| all.get(Handle::from_number(watch)).map(|watched| action(&watched.watch)))
}

/// A share in a monitor, for `bind` to take.
#[napi]
pub struct MonitorShare(pub(super) Cell<Option<Membership>>);

#[napi]
impl MonitorShare {
    /// Gives it up, unless a server has taken it.
    #[napi(catch_unwind)]
    pub fn release(&self) {
        self.0.take();
    }
}

#[napi(object, object_from_js = false)]
pub struct MonitorAddress {
    pub host: String,
    pub port: u16,
}

#[napi(object, object_from_js = false)]
pub struct StartedWatch {
    pub watch: f64,
    /// The thread's name in the metrics.
    pub label: u32,
}

#[napi(object, object_from_js = false)]
pub struct Ping {
    pub wants_metrics: bool,
    /// Node's numbers for them.
    pub stuck_workers: Vec<u32>,
}

#[napi(object, object_to_js = false)]
pub struct MetricFamily {
    pub name: String,
    pub head: String,
    pub samples: String,
}

/// A host name is looked up before this returns. A `stallTimeout` of zero is none.
#[napi(catch_unwind)]
pub fn open_monitor(host: String, port: u16, stall_timeout: u32) -> Result<MonitorShare, String> {
    let address = (host, port).to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    let address = address.ok_or_else(|| io::Error::new(ErrorKind::AddrNotAvailable, "the host was not found"));
    let stall_timeout = (stall_timeout > 0).then(|| Duration::from_millis(stall_timeout.into()));
    let membership = address.and_then(|address| Membership::open(address, stall_timeout)).map_err(system_error)?;
    Ok(MonitorShare(Cell::new(Some(membership))))
}

#[napi(catch_unwind)]
pub fn monitor_address(attachment: f64) -> Option<MonitorAddress> {
    let address = with_attachment(attachment, |attachment| attachment.server.monitor())??.address;
    Some(MonitorAddress { host: address.ip().to_string(), port: address.port() })
}

/// Has the server's monitor watch this thread, which must `answerPing` when it is called. That keeps no event loop alive.
#[napi(catch_unwind)]
pub fn start_watch(
    env: Env,
    attachment: f64,
    thread_id: u32,
    worker_number: u32,
    on_ping: Function<(), ()>,
) -> Result<Option<StartedWatch>> {
    let Some(monitor) = with_attachment(attachment, |attachment| attachment.server.monitor()).flatten() else {
        return Ok(None);
    };
    let doorbell = on_ping.build_threadsafe_function::<()>().weak::<true>().build()?;
    let watch = Watch::new(monitor, thread_id, worker_number, Box::new(move || _ = doorbell.call((), NonBlocking)));
    WATCHED.with_borrow_mut(|all| {
        let watched = all.insert(|handle| Watched { handle, watch, cleanup: Cell::new(None) });
        let watched = watched.ok_or_else(|| Error::from_reason("too many monitors"))?;
        // As in `join`, this hook takes the doorbell away before Node frees it.
        watched.cleanup.set(Some(env.add_env_cleanup_hook(watched.handle, |handle| _ = forget(handle))?));
        Ok(Some(StartedWatch { watch: watched.handle.number(), label: watched.watch.thread.label }))
    })
}

#[napi(catch_unwind)]
pub fn end_watch(env: Env, watch: f64) -> Result<()> {
    forget(Handle::from_number(watch)).map_or(Ok(()), |hook| env.remove_env_cleanup_hook(hook))
}

fn forget(handle: Handle) -> Option<CleanupEnvHook<Handle>> {
    WATCHED.with_borrow_mut(|all| all.remove(handle))?.cleanup.take()
}

#[napi(catch_unwind)]
pub fn answer_ping(watch: f64) -> Option<Ping> {
    with_watch(watch, |watch| Ping {
        wants_metrics: watch.thread.answer(),
        stuck_workers: watch.monitor.stuck_workers(),
    })
}

/// From now on, a scrape asks this thread for its metrics.
#[napi(catch_unwind)]
pub fn expect_metrics(watch: f64) {
    with_watch(watch, |watch| watch.thread.expect_metrics());
}

#[napi(catch_unwind)]
pub fn give_metrics(watch: f64, families: Vec<MetricFamily>) {
    let families = families.into_iter().map(|MetricFamily { name, head, samples }| Family { name, head, samples });
    with_watch(watch, |watch| watch.thread.give_metrics(families.collect()));
}

#[napi(catch_unwind)]
pub fn count_worker_restart(watch: f64) {
    with_watch(watch, |watch| watch.monitor.metrics.worker_restarts.fetch_add(1, Relaxed));
}

/// The number that stands for a pattern in `labelRoute`, on every thread.
#[napi(catch_unwind)]
pub fn route_label(pattern: String) -> u32 {
    RouteLabel::of(&pattern).0
}

#[napi(catch_unwind)]
pub fn label_route(attachment: f64, exchange: f64, label: u32) {
    on_exchange(attachment, exchange, move |exchange| exchange.label_route(|| RouteLabel(label)));
}
