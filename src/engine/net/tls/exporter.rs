//! Keying material for the application (RFC 5705, and RFC 8446, section 7.5).
//!
//! JavaScript asks for it in one call, while the session is in a loop or has closed. So it is given
//! the session's secret to keep, sealed under a key that never leaves the engine.

use super::session::to_hex;
use super::tickets::{TicketKey, Tickets};
use parking_lot::Mutex;
use ring::rand::{SystemRandom, generate};
use rustls::crypto::ring::ALL_CIPHER_SUITES;
use rustls::crypto::tls13::OkmBlock;
use rustls::server::ProducesTickets;
use rustls::{CipherSuite, KeyLog, SupportedCipherSuite, Tls12CipherSuite, Tls13CipherSuite};
use std::sync::{LazyLock, OnceLock};

/// Where the random bytes are in a ServerHello's record: past its header, the message's, and the version.
const SERVER_RANDOM: std::ops::Range<usize> = 11..43;
/// TLS 1.2 derives its own keys under these.
const RESERVED_LABELS: [&str; 5] =
    ["client finished", "server finished", "master secret", "extended master secret", "key expansion"];

static SEAL: LazyLock<Option<Tickets>> = LazyLock::new(|| {
    let secret: [u8; 32] = generate(&SystemRandom::new()).ok()?.expose();
    Tickets::new(TicketKey { secret: secret.into(), lifetime: u32::MAX }).ok()
});

/// Hears one handshake.
#[derive(Default)]
pub(super) struct Secrets {
    /// The client's random bytes, and the secret.
    logged: Mutex<Vec<u8>>,
    server_random: OnceLock<Vec<u8>>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Secrets")
    }
}

impl KeyLog for Secrets {
    /// The second is the master secret of TLS 1.2.
    fn will_log(&self, label: &str) -> bool {
        matches!(label, "EXPORTER_SECRET" | "CLIENT_RANDOM")
    }

    fn log(&self, label: &str, client_random: &[u8], secret: &[u8]) {
        if self.will_log(label) {
            *self.logged.lock() = [client_random, secret].concat();
        }
    }
}

impl Secrets {
    /// rustls shows its random bytes only to the client.
    pub fn note_output(&self, records: &[u8]) {
        self.server_random.get_or_init(|| records.get(SERVER_RANDOM).unwrap_or_default().into());
    }

    /// In hexadecimal.
    pub fn seal(&self, suite: CipherSuite) -> Option<Vec<u8>> {
        let logged = std::mem::take(&mut *self.logged.lock());
        let (client_random, secret) = logged.split_at_checked(32)?;
        let whole = [&suite.to_array()[..], client_random, self.server_random.get()?, secret].concat();
        SEAL.as_ref()?.encrypt(&whole).map(|sealed| to_hex(&sealed))
    }
}

/// `None` for a length, label or context that the session's version does not allow.
pub fn export_keying_material(sealed: &[u8], length: u16, label: &str, context: Option<&[u8]>) -> Option<Vec<u8>> {
    let whole = SEAL.as_ref()?.decrypt(sealed)?;
    let (number, rest) = whole.split_first_chunk()?;
    let (randoms, secret) = rest.split_at_checked(64)?;
    let mut output = vec![0; length.into()];
    match ALL_CIPHER_SUITES.iter().find(|each| each.suite().to_array() == *number)? {
        SupportedCipherSuite::Tls12(suite) => export_tls12(suite, secret, randoms, label, context, &mut output),
        SupportedCipherSuite::Tls13(suite) => export_tls13(suite, secret, label, context, &mut output),
    }?;
    Some(output)
}

fn export_tls12(
    suite: &Tls12CipherSuite,
    secret: &[u8],
    randoms: &[u8],
    label: &str,
    context: Option<&[u8]>,
    output: &mut [u8],
) -> Option<()> {
    if RESERVED_LABELS.iter().any(|reserved| label.starts_with(reserved)) {
        return None;
    }
    let seed = match context {
        Some(context) => [randoms, &u16::try_from(context.len()).ok()?.to_be_bytes(), context].concat(),
        None => randoms.into(),
    };
    suite.prf_provider.for_secret(output, secret, label.as_bytes(), &seed);
    Some(())
}

fn export_tls13(
    suite: &Tls13CipherSuite,
    secret: &[u8],
    label: &str,
    context: Option<&[u8]>,
    output: &mut [u8],
) -> Option<()> {
    let expand = |secret: &[u8], label: &str, context: &[u8], output: &mut [u8]| {
        let (label, hash) = (format!("tls13 {label}"), suite.common.hash_provider.hash(context));
        let info: [&[u8]; 5] = [
            &(output.len() as u16).to_be_bytes(),
            &[u8::try_from(label.len()).ok()?],
            label.as_bytes(),
            &[hash.as_ref().len() as u8],
            hash.as_ref(),
        ];
        suite.hkdf_provider.expander_for_okm(&OkmBlock::new(secret)).expand_slice(&info, output).ok()
    };
    let mut derived = vec![0; secret.len()];
    expand(secret, label, &[], &mut derived)?;
    expand(&derived, "exporter", context.unwrap_or_default(), output)
}
