//! TLS: the context that a server's next handshake uses, and the handshake itself.
//!
//! A connection keeps the context that it began with, so renewing one drops nothing.

mod clients;
mod context;
mod exporter;
mod handshake;
mod hello;
mod lookups;
mod names;
mod session;
mod stream;
mod tickets;

pub use context::{ClientPolicy, Context, Identity, Material};
pub use exporter::export_keying_material;
pub use handshake::{Established, Terms, accept};
pub use hello::Hello;
pub use lookups::{Answer, Lookups};
pub use session::{Facts, Session};
pub use tickets::TicketKey;

use parking_lot::RwLock;
use std::sync::Arc;

pub struct Tls {
    context: RwLock<Arc<Context>>,
    offer: Offer,
    pub lookups: Lookups,
}

/// The protocols beside HTTP/1 that handshakes agree to.
#[derive(Clone, Copy)]
pub struct Offer {
    pub http2: bool,
    pub http3: bool,
}

impl Tls {
    /// The error says what is wrong with the material.
    pub fn new(material: Material, offer: Offer) -> Result<Self, String> {
        Ok(Self { context: RwLock::new(Arc::new(Context::new(material, offer)?)), offer, lookups: Lookups::default() })
    }

    /// Sessions from before cannot be resumed, since they were admitted under the old rules.
    pub fn renew(&self, material: Material) -> Result<(), String> {
        let context = Arc::new(Context::new(material, self.offer)?);
        *self.context.write() = context;
        Ok(())
    }

    pub fn context(&self) -> Arc<Context> {
        self.context.read().clone()
    }
}
