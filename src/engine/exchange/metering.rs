//! What a monitor is told of an exchange. Without one, each of these is a single test.

use super::Exchange;
use crate::engine::channel::protocol::AbortCause;
use crate::engine::metrics::{Cause, Labels, RouteLabel};
use crate::engine::runtime::{self, Instant};
use http::{Method, StatusCode};

#[derive(Clone, Copy)]
pub(super) struct Sample {
    arrived: Instant,
    labels: Labels,
}

impl Exchange {
    pub fn begin_sample(&self, method: &Method) {
        if self.registry.metrics.is_some() {
            self.sample.set(Some(Sample { arrived: runtime::now(), labels: Labels::new(method) }));
        }
    }

    fn label(&self, change: impl FnOnce(&mut Labels)) {
        if let Some(mut sample) = self.sample.get() {
            change(&mut sample.labels);
            self.sample.set(Some(sample));
        }
    }

    pub fn label_route(&self, route: impl FnOnce() -> RouteLabel) {
        self.label(|labels| labels.route = route());
    }

    pub fn label_status(&self, status: StatusCode) {
        self.label(|labels| labels.status = Some(status));
    }

    pub(super) fn end_sample(&self) {
        if let (Some(metrics), Some(sample)) = (&self.registry.metrics, self.sample.get()) {
            metrics.count_request(sample.labels, sample.arrived.elapsed());
        }
    }

    #[cold]
    pub fn count_refusal(&self, cause: Cause) {
        self.registry.metrics.as_ref().inspect(|metrics| metrics.shared.count_refusal(cause));
    }

    pub(super) fn count_abort(&self, cause: AbortCause) {
        self.count_refusal(match cause {
            AbortCause::MalformedBody => Cause::MalformedBody,
            AbortCause::StalledBody => Cause::StalledBody,
            AbortCause::Unattended => Cause::ThreadGone,
            AbortCause::HandlerTimeout => Cause::HandlerTimeout,
            AbortCause::ClientLeft => return,
        });
    }
}
