//! The monitor: a listener for `/metrics`, `/ready` and `/live`, on a thread of its own, so that it
//! answers whatever JavaScript and the loops are doing.
//!
//! The servers of a process that name the same address share one. It stops with the last of them.

mod exposition;
mod listener;
mod threads;

pub use exposition::Family;
pub use threads::{Thread, Watch};

use super::Server;
use crate::engine::metrics::Metrics;
use crate::engine::net::listener::{Endpoint, Listener};
use parking_lot::Mutex;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

const BACKLOG: i32 = 128;

/// Each with the address that it was asked for, whose port may be 0.
static RUNNING: Mutex<Vec<(SocketAddr, Arc<Monitor>, listener::Running)>> = Mutex::new(Vec::new());

pub struct Monitor {
    pub address: SocketAddr,
    pub metrics: Arc<Metrics>,
    members: Mutex<Vec<Arc<Member>>>,
    threads: threads::Threads,
}

struct Member {
    /// Dangling until the server exists.
    server: Mutex<Weak<Server>>,
    stall_timeout: Option<Duration>,
}

/// One server's share in a monitor. Dropping the last frees the port before it returns.
pub struct Membership {
    pub monitor: Arc<Monitor>,
    member: Arc<Member>,
}

impl Membership {
    /// Joins the monitor at `address`, which is started if the process has none there.
    pub fn open(address: SocketAddr, stall_timeout: Option<Duration>) -> io::Result<Self> {
        let mut running = RUNNING.lock();
        let monitor = match running.iter().find(|(asked, monitor, _)| *asked == address || monitor.address == address) {
            Some((_, monitor, _)) => monitor.clone(),
            None => {
                let (host, port) = (Some(address.ip()), address.port());
                let socket =
                    Listener::bind(&Endpoint::Tcp { host, port, reuse_port: false, ipv6_only: false }, BACKLOG)?;
                let monitor = Arc::new(Monitor {
                    address: socket.address().unwrap_or(address),
                    metrics: Arc::default(),
                    members: Mutex::default(),
                    threads: threads::Threads::default(),
                });
                running.push((address, monitor.clone(), listener::start(socket, monitor.clone())?));
                monitor
            }
        };
        let member = Arc::new(Member { server: Mutex::default(), stall_timeout });
        monitor.members.lock().push(member.clone());
        Ok(Self { monitor, member })
    }

    pub(super) fn represent(&self, server: &Arc<Server>) {
        *self.member.server.lock() = Arc::downgrade(server);
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        let mut running = RUNNING.lock();
        let mut members = self.monitor.members.lock();
        members.retain(|member| !Arc::ptr_eq(member, &self.member));
        let was_last = members.is_empty();
        drop(members);
        if was_last {
            running.retain(|(_, monitor, _)| !Arc::ptr_eq(monitor, &self.monitor));
        }
    }
}

impl Monitor {
    /// `None` for each that is still to be made.
    fn servers(&self) -> Vec<Option<Arc<Server>>> {
        self.members.lock().iter().map(|member| member.server.lock().upgrade()).collect()
    }

    fn is_ready(&self) -> bool {
        let servers = self.servers();
        !servers.is_empty() && servers.iter().all(|server| server.as_deref().is_some_and(Server::is_accepting))
    }

    /// The shortest of its servers'.
    fn stall_timeout(&self) -> Option<Duration> {
        self.members.lock().iter().filter_map(|member| member.stall_timeout).min()
    }

    fn is_stuck(&self, thread: &Thread) -> bool {
        self.stall_timeout().is_some_and(|timeout| thread.unresponsive_for() >= timeout)
    }

    fn is_live(&self) -> bool {
        !self.threads.all().iter().any(|thread| thread.is_primary && self.is_stuck(thread))
    }

    /// Node's numbers for the worker threads that must be replaced.
    pub fn stuck_workers(&self) -> Vec<u32> {
        let threads = self.threads.all();
        threads.iter().filter(|thread| !thread.is_primary && self.is_stuck(thread)).map(|thread| thread.id).collect()
    }
}
