//! Keys, certificates and rules, made into what rustls needs for a handshake.

use super::Offer;
use super::clients::Clients;
use super::names::Names;
use super::tickets::{TicketKey, Tickets};
use rustls::ServerConfig;
use rustls::crypto::ring::{self, Ticketer};
use rustls::version::{TLS12, TLS13};
use std::sync::Arc;
use std::time::Duration;

/// A key in PKCS #8 and its chain, leaf first, all in DER. The caller has checked that they match.
pub struct Identity {
    /// The host that it serves, in lower case, where `*` stands for any part of a label. `None` for the default.
    pub name: Option<String>,
    pub key: Vec<u8>,
    pub chain: Vec<Vec<u8>>,
}

/// How clients are asked for a certificate.
pub struct ClientPolicy {
    pub authorities: Vec<Vec<u8>>,
    /// Trusted too, but not named to clients.
    pub default_authorities: Vec<Vec<u8>>,
    pub revocation_lists: Vec<Vec<u8>>,
    /// Otherwise any client is let in, and its requests say whether it was verified.
    pub required: bool,
}

pub struct Material {
    /// Of those whose names match, the first is served.
    pub identities: Vec<Identity>,
    /// JavaScript is asked about each server name first.
    pub looks_up_names: bool,
    pub clients: Option<ClientPolicy>,
    pub tls12: bool,
    pub tls13: bool,
    /// By their numbers, in order of preference. `None` for all that there are.
    pub cipher_suites: Option<Vec<u16>>,
    pub groups: Option<Vec<u16>>,
    pub prefers_own_order: bool,
    /// Without one, keys are random and replaced every few hours.
    pub ticket_key: Option<TicketKey>,
    pub handshake_timeout: Option<Duration>,
}

fn narrowed<T: Copy>(all: &[T], wanted: Option<Vec<u16>>, number_of: impl Fn(&T) -> u16) -> Vec<T> {
    let Some(wanted) = wanted else { return all.to_vec() };
    wanted.into_iter().filter_map(|number| all.iter().find(|each| number_of(each) == number).copied()).collect()
}

pub struct Context {
    pub config: Arc<ServerConfig>,
    pub(super) clients: Option<Arc<Clients>>,
    pub looks_up_names: bool,
    pub handshake_timeout: Option<Duration>,
}

impl Context {
    pub(super) fn new(material: Material, offer: Offer) -> Result<Self, String> {
        let Material { identities, clients, tls12, tls13, looks_up_names, handshake_timeout, .. } = material;
        if offer.http3 && !tls13 {
            return Err("http3 needs TLSv1.3, which maxVersion rules out".into());
        }
        if offer.http3 && looks_up_names {
            return Err("http3 cannot wait for an SNICallback. Give the certificates in sni".into());
        }
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds for every target")]
        let mut provider = ring::default_provider();
        provider.cipher_suites = narrowed(&provider.cipher_suites, material.cipher_suites, |each| each.suite().into());
        provider.kx_groups = narrowed(&provider.kx_groups, material.groups, |each| each.name().into());
        let provider = Arc::new(provider);
        let names = Names::new(identities, &provider)?;
        let clients = clients.map(|policy| Clients::new(policy, &provider)).transpose()?.map(Arc::new);
        let versions: Vec<_> = tls13.then_some(&TLS13).into_iter().chain(tls12.then_some(&TLS12)).collect();
        let builder = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&versions)
            .map_err(|_| "minVersion and maxVersion leave neither TLSv1.2 nor TLSv1.3")?;
        let mut config = match &clients {
            Some(clients) => builder.with_client_cert_verifier(clients.clone()),
            None => builder.with_no_client_auth(),
        }
        .with_cert_resolver(Arc::new(names));
        config.ignore_client_order = material.prefers_own_order;
        config.ticketer = match material.ticket_key {
            Some(key) => Arc::new(Tickets::new(key)?),
            None => Ticketer::new().map_err(|error| error.to_string())?,
        };
        config.alpn_protocols =
            offer.http2.then_some("h2").into_iter().chain(["http/1.1", "http/1.0"]).map(Vec::from).collect();
        Ok(Self { config: Arc::new(config), clients, looks_up_names, handshake_timeout })
    }
}
