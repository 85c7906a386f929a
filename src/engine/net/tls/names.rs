//! The choice of a certificate: that of the first name that matches the server name, or else the default.

use super::Identity;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use std::collections::HashMap;
use std::sync::Arc;

const KEY_KINDS: &str = "RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519";

/// One key of each kind that a name offers, in order of preference.
type Keys = Vec<Arc<CertifiedKey>>;

#[derive(Debug, Default)]
pub(super) struct Names {
    /// With the rank of each name.
    named: HashMap<String, (usize, Keys)>,
    /// The names that a look-up cannot find: those with a `*` that is not the whole first label.
    patterns: Vec<String>,
    default: Keys,
}

impl Names {
    pub fn new(identities: Vec<Identity>, provider: &CryptoProvider) -> Result<Self, String> {
        let mut names = Self::default();
        for (rank, Identity { name, key, chain }) in identities.into_iter().enumerate() {
            let key = provider.key_provider.load_private_key(PrivateKeyDer::Pkcs8(key.into())).map_err(|_| {
                let owner = name.as_ref().map(|name| format!(" for {name}")).unwrap_or_default();
                format!("The key{owner} is of a kind that is not supported. It must be {KEY_KINDS}")
            })?;
            let keys = match name {
                Some(name) => &mut names.named.entry(name).or_insert((rank, Vec::new())).1,
                None => &mut names.default,
            };
            keys.push(Arc::new(CertifiedKey::new(chain.into_iter().map(Into::into).collect(), key)));
        }
        let is_pattern = |name: &&String| name.strip_prefix("*.").unwrap_or(name).contains('*');
        names.patterns = names.named.keys().filter(is_pattern).cloned().collect();
        Ok(names)
    }

    fn keys_for(&self, name: &str) -> Option<&Keys> {
        let wildcard = name.split_once('.').map(|(_, domain)| format!("*.{domain}"));
        let patterns = self.patterns.iter().filter(|pattern| matches(pattern, name));
        let candidates = patterns.chain(&wildcard).map(String::as_str).chain([name]);
        candidates.filter_map(|each| self.named.get(each)).min_by_key(|(rank, _)| rank).map(|(_, keys)| keys)
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.split('.').count() == name.split('.').count()
        && pattern.split('.').zip(name.split('.')).all(|(pattern, label)| matches_label(pattern, label))
}

fn matches_label(pattern: &str, label: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == label };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let between = label.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

impl ResolvesServerCert for Names {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        // rustls gives the name in lower case.
        let named = hello.server_name().and_then(|name| self.keys_for(name.trim_end_matches('.')));
        let keys = named.unwrap_or(&self.default);
        // rustls has left out the schemes that no shared cipher suite can use.
        let usable = keys.iter().find(|each| each.key.choose_scheme(hello.signature_schemes()).is_some());
        usable.or(keys.first()).cloned()
    }
}
