//! What a handshake settled, as the facts that `lib/core/tls/session.js` reads.

use super::Context;
use rustls::pki_types::CertificateDer;
use rustls::{CipherSuite, ProtocolVersion};

/// Names and values. No value holds a line feed.
pub type Facts = Vec<(&'static str, Vec<u8>)>;

pub struct Session<'a> {
    pub version: ProtocolVersion,
    pub cipher: Option<CipherSuite>,
    pub protocol: Option<&'a [u8]>,
    pub server_name: Option<&'a str>,
    pub resumed: bool,
    pub chain: &'a [CertificateDer<'static>],
}

pub(super) fn to_hex(bytes: &[u8]) -> Vec<u8> {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]).collect()
}

impl Session<'_> {
    /// `None` if the client may not stay: a resumed session skips the verifier,
    /// and its certificate may have expired since.
    pub fn admit(&self, context: &Context) -> Option<Facts> {
        let mut facts = Facts::new();
        if let Some(clients) = &context.clients {
            match clients.objection(self.chain) {
                Some(_) if clients.required => return None,
                objection => facts.push(("trust", objection.unwrap_or("OK").into())),
            }
        }
        if let Some(leaf) = self.chain.first() {
            facts.push(("cert", to_hex(leaf)));
        }
        // It crosses with every request, so it is short. The protocol is one of ours, and rustls
        // has checked the name.
        let summary = format!(
            "{} {:x} {} {} {}",
            if self.version == ProtocolVersion::TLSv1_2 { 2 } else { 3 },
            self.cipher.map_or(0, u16::from),
            u8::from(self.resumed),
            String::from_utf8_lossy(self.protocol.unwrap_or_default()),
            self.server_name.unwrap_or_default(),
        );
        facts.push(("tls", summary.into()));
        Some(facts)
    }
}
