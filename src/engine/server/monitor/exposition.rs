//! The text of `/metrics`: the engine's families, and then those of the JavaScript threads.
//!
//! The engine's names start with `unode_`, but for two of OpenTelemetry's. JavaScript gives none of them.

use super::Monitor;
use crate::engine::content::cache;
use crate::engine::metrics::Histogram;
use crate::engine::server::Server;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, MetricEncoder, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// One thread's part of a metric family, as whole lines that JavaScript has checked and labelled.
pub struct Family {
    pub name: String,
    /// Its `HELP` and `TYPE`.
    pub head: String,
    pub samples: String,
}

pub(super) fn render(monitor: &Arc<Monitor>) -> Result<String, fmt::Error> {
    let (mut registry, mut text) = (Registry::default(), String::new());
    registry.register_collector(Box::new(EngineFamilies(monitor.clone())));
    prometheus_text::encode(&mut text, &registry)?;

    // The format wants the lines of a family together, under one head.
    let collected: Vec<_> = monitor.threads.all().iter().map(|thread| thread.families()).collect();
    let mut families = BTreeMap::<&str, Vec<&str>>::new();
    for Family { name, head, samples } in collected.iter().flat_map(|families| families.iter()) {
        families.entry(name).or_insert_with(|| vec![head]).push(samples);
    }
    text.extend(families.into_values().flatten());
    Ok(text)
}

struct EngineFamilies(Arc<Monitor>);

impl fmt::Debug for EngineFamilies {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.address.fmt(formatter)
    }
}

impl Collector for EngineFamilies {
    fn encode(&self, mut out: DescriptorEncoder) -> fmt::Result {
        let (metrics, out) = (&self.0.metrics, &mut out);
        let servers: Vec<_> = self.0.servers().into_iter().flatten().collect();
        let total = |pick: fn(&Server) -> u64| servers.iter().map(|server| pick(server)).sum::<u64>();

        let help = "From a request's arrival to the end of its reply.";
        let mut family =
            out.encode_descriptor("http_server_request_duration_seconds", help, None, MetricType::Histogram)?;
        for (labels, durations) in metrics.requests() {
            histogram(family.encode_family(&labels.pairs())?, &durations)?;
        }
        let in_flight = total(|server| server.counters().iter().map(|counters| counters.in_flight.get()).sum());
        gauge(out, "http_server_active_requests", "Requests whose reply is not yet written.", in_flight)?;
        let queued = total(|server| server.state.queues.pending() as u64);
        gauge(out, "unode_queued_requests", "Requests that no JavaScript thread has taken yet.", queued)?;
        let (help, waits) = ("How long requests waited until a thread took them.", metrics.queue_time.lock().clone());
        histogram(out.encode_descriptor("unode_queue_duration_seconds", help, None, MetricType::Histogram)?, &waits)?;

        gauge(out, "unode_connections", "Open connections.", total(|server| server.state.connections() as u64))?;
        gauge(out, "unode_websockets", "Open native WebSockets.", metrics.websockets.load(Relaxed) as u64)?;
        counter(out, "unode_received_bytes", "Bytes read from sockets.", metrics.received())?;
        counter(out, "unode_sent_bytes", "Bytes written to sockets.", metrics.sent())?;

        let caches: Vec<_> =
            servers.iter().filter_map(|server| Some(server.state.config.cache.as_ref()?.stats())).collect();
        if !caches.is_empty() {
            let total = |pick: fn(&cache::Stats) -> u64| caches.iter().map(pick).sum::<u64>();
            counter(out, "unode_cache_hits", "Requests that the reply cache answered.", total(|stats| stats.hits))?;
            counter(out, "unode_cache_misses", "Lookups that went on to a handler.", total(|stats| stats.misses))?;
            gauge(out, "unode_cache_entries", "Stored replies.", total(|stats| stats.entries))?;
            gauge(out, "unode_cache_size_bytes", "What the reply cache holds.", total(|stats| stats.size))?;
        }

        let help = "Clients and requests that were turned away.";
        let mut family = out.encode_descriptor("unode_refusals", help, None, MetricType::Counter)?;
        for (cause, count) in metrics.refusals() {
            ConstCounter::new(count).encode(family.encode_family(&[("cause", cause)])?)?;
        }
        let restarts = metrics.worker_restarts.load(Relaxed);
        counter(out, "unode_worker_restarts", "Worker threads that died or were stuck.", restarts)?;
        let help = "How long a JavaScript thread's event loop has not answered.";
        let mut family = out.encode_descriptor("unode_thread_unresponsive_seconds", help, None, MetricType::Gauge)?;
        for thread in self.0.threads.all() {
            let seconds = ConstGauge::new(thread.unresponsive_for().as_secs_f64());
            seconds.encode(family.encode_family(&[("thread", thread.label)])?)?;
        }
        Ok(())
    }
}

fn gauge(out: &mut DescriptorEncoder, name: &str, help: &str, value: u64) -> fmt::Result {
    ConstGauge::new(value).encode(out.encode_descriptor(name, help, None, MetricType::Gauge)?)
}

/// The encoder adds `_total` to the name.
fn counter(out: &mut DescriptorEncoder, name: &str, help: &str, value: u64) -> fmt::Result {
    ConstCounter::new(value).encode(out.encode_descriptor(name, help, None, MetricType::Counter)?)
}

fn histogram(mut out: MetricEncoder, durations: &Histogram) -> fmt::Result {
    out.encode_histogram::<NoLabelSet>(durations.sum.as_secs_f64(), durations.count(), &durations.buckets(), None)
}
