//! TLS, HTTP/2 and HTTP/3 as JavaScript sets them up. It has read the files and decoded the PEM.

use super::attachment::with_attachment;
use super::descriptors::into_descriptor;
use crate::engine::net::tls::{self, Answer, ClientPolicy, Identity, Material, Offer, TicketKey, Tls};
use crate::engine::proto::Transports;
use napi::bindgen_prelude::{Buffer, Uint8Array};
use napi::{Error, Result};
use napi_derive::napi;
use std::time::Duration;

#[napi(object, object_to_js = false)]
pub struct TlsIdentity {
    pub name: Option<String>,
    pub key: Uint8Array,
    pub chain: Vec<Uint8Array>,
}

#[napi(object, object_to_js = false)]
pub struct TlsClients {
    pub authorities: Vec<Uint8Array>,
    pub default_authorities: Vec<Uint8Array>,
    pub revocation_lists: Vec<Uint8Array>,
    pub required: bool,
}

#[napi(object, object_to_js = false)]
pub struct TlsTicketKey {
    pub secret: Uint8Array,
    pub lifetime: u32,
}

/// Keys, certificates and lists are DER.
#[napi(object, object_to_js = false)]
pub struct TlsMaterial {
    pub identities: Vec<TlsIdentity>,
    pub looks_up_names: bool,
    pub clients: Option<TlsClients>,
    pub tls12: bool,
    pub tls13: bool,
    pub cipher_suites: Option<Vec<u16>>,
    pub groups: Option<Vec<u16>>,
    pub prefers_own_order: bool,
    pub ticket_key: Option<TlsTicketKey>,
    pub handshake_timeout: u32,
}

#[napi(object, object_to_js = false)]
pub struct TransportOptions {
    pub tls: Option<TlsMaterial>,
    pub http2: bool,
    pub http3: bool,
}

fn copy(list: Vec<Uint8Array>) -> Vec<Vec<u8>> {
    list.iter().map(|der| der.to_vec()).collect()
}

impl From<TlsIdentity> for Identity {
    fn from(TlsIdentity { name, key, chain }: TlsIdentity) -> Self {
        Self { name, key: key.to_vec(), chain: copy(chain) }
    }
}

impl From<TlsMaterial> for Material {
    fn from(material: TlsMaterial) -> Self {
        Self {
            identities: material.identities.into_iter().map(Identity::from).collect(),
            looks_up_names: material.looks_up_names,
            clients: material.clients.map(|clients| ClientPolicy {
                authorities: copy(clients.authorities),
                default_authorities: copy(clients.default_authorities),
                revocation_lists: copy(clients.revocation_lists),
                required: clients.required,
            }),
            tls12: material.tls12,
            tls13: material.tls13,
            cipher_suites: material.cipher_suites,
            groups: material.groups,
            prefers_own_order: material.prefers_own_order,
            ticket_key: material
                .ticket_key
                .map(|key| TicketKey { secret: key.secret.to_vec(), lifetime: key.lifetime }),
            handshake_timeout: Some(Duration::from_millis(material.handshake_timeout.into()))
                .filter(|timeout| !timeout.is_zero()),
        }
    }
}

fn invalid_tls(reason: String) -> Error<String> {
    Error::new("UNODE_INVALID_TLS".into(), reason)
}

impl TransportOptions {
    pub(super) fn build(self) -> Result<Transports, String> {
        let offer = Offer { http2: self.http2, http3: self.http3 };
        let tls = self.tls.map(|material| Tls::new(material.into(), offer)).transpose().map_err(invalid_tls)?;
        Ok(Transports { cleartext_http2: self.http2 && tls.is_none(), tls, ..Transports::default() })
    }
}

/// Without a server at `attachment`, it only checks the material.
#[napi(catch_unwind)]
pub fn renew_tls(attachment: f64, material: TlsMaterial) -> Result<(), String> {
    let server = with_attachment(attachment, |attachment| attachment.server.clone());
    match server.as_ref().and_then(|server| server.state.config.transports.tls.as_ref()) {
        Some(tls) => tls.renew(material.into()),
        None => Tls::new(material.into(), Offer { http2: false, http3: false }).map(drop),
    }
    .map_err(invalid_tls)
}

fn answer_lookup(attachment: f64, lookup: u32, answer: Answer) {
    with_attachment(attachment, |attachment| {
        attachment.server.state.config.transports.tls.as_ref().map(|tls| tls.lookups.answer(lookup, answer))
    });
}

/// Answers `ServerName`. Without identities, the server's own are served.
#[napi(catch_unwind)]
pub fn serve_name(attachment: f64, lookup: u32, identities: Vec<TlsIdentity>) {
    answer_lookup(attachment, lookup, Answer::Serve(identities.into_iter().map(Identity::from).collect()));
}

/// Answers `ServerName` by closing the connection.
#[napi(catch_unwind)]
pub fn refuse_name(attachment: f64, lookup: u32) {
    answer_lookup(attachment, lookup, Answer::Refuse);
}

/// Answers `ServerName` by asking for the socket. `HandshakeReleased` follows.
#[napi(catch_unwind)]
pub fn release_name(attachment: f64, lookup: u32) {
    answer_lookup(attachment, lookup, Answer::Release);
}

/// Follows `HandshakeReleased`. The caller must close the descriptor.
#[napi(catch_unwind)]
pub fn take_released(attachment: f64, lookup: u32) -> Option<i32> {
    let take = |tls: &Tls| tls.lookups.take_socket(lookup);
    with_attachment(attachment, |each| each.server.state.config.transports.tls.as_ref().and_then(take))?
        .and_then(into_descriptor)
}

/// `exporter` is a connection's fact of that name. Nothing if TLS does not allow the arguments.
#[napi(catch_unwind)]
pub fn export_keying_material(
    exporter: Uint8Array,
    length: u32,
    label: String,
    context: Option<Uint8Array>,
) -> Option<Buffer> {
    tls::export_keying_material(&exporter, length.try_into().ok()?, &label, context.as_deref()).map(Buffer::from)
}
