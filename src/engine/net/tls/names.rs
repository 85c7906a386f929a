//! The choice of a certificate: by the exact server name, then by a wildcard, then the default.

use super::Identity;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use std::collections::HashMap;
use std::sync::Arc;

const KEY_KINDS: &str = "RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519";

/// Each name has one key of each kind that it offers, in order of preference.
#[derive(Debug, Default)]
pub(super) struct Names {
    named: HashMap<String, Vec<Arc<CertifiedKey>>>,
    default: Vec<Arc<CertifiedKey>>,
}

impl Names {
    pub fn new(identities: Vec<Identity>, provider: &CryptoProvider) -> Result<Self, String> {
        let mut names = Self::default();
        for Identity { name, key, chain } in identities {
            let key = provider.key_provider.load_private_key(PrivateKeyDer::Pkcs8(key.into())).map_err(|_| {
                let owner = name.as_ref().map(|name| format!(" for {name}")).unwrap_or_default();
                format!("The key{owner} is of a kind that is not supported. It must be {KEY_KINDS}")
            })?;
            let keys = match name {
                Some(name) => names.named.entry(name).or_default(),
                None => &mut names.default,
            };
            keys.push(Arc::new(CertifiedKey::new(chain.into_iter().map(Into::into).collect(), key)));
        }
        Ok(names)
    }

    fn keys_for(&self, name: &str) -> Option<&Vec<Arc<CertifiedKey>>> {
        self.named.get(name).or_else(|| self.named.get(&format!("*.{}", name.split_once('.')?.1)))
    }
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
