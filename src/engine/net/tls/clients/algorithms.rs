//! The signatures that clients and their authorities may make: ring's, and ECDSA on P-521, which it lacks.

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use ring::digest::{self, SHA256, SHA384, SHA512, SHA512_OUTPUT_LEN};
use rustls::SignatureScheme;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id};
use std::sync::OnceLock;

#[derive(Debug)]
struct EcdsaP521(AlgorithmIdentifier, &'static digest::Algorithm);

static P521_SHA256: EcdsaP521 = EcdsaP521(alg_id::ECDSA_SHA256, &SHA256);
static P521_SHA384: EcdsaP521 = EcdsaP521(alg_id::ECDSA_SHA384, &SHA384);
static P521_SHA512: EcdsaP521 = EcdsaP521(alg_id::ECDSA_SHA512, &SHA512);

impl SignatureVerificationAlgorithm for EcdsaP521 {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(key).map_err(|_| InvalidSignature)?;
        let signature = Signature::from_der(signature).map_err(|_| InvalidSignature)?;
        let hash = digest::digest(self.1, message);
        // Leading zeros leave the number as it is, and the crate may refuse a short hash.
        let mut padded = [0; SHA512_OUTPUT_LEN];
        padded[SHA512_OUTPUT_LEN - hash.as_ref().len()..].copy_from_slice(hash.as_ref());
        key.verify_prehash(&padded, &signature).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0
    }
}

/// Every provider here has ring's algorithms, so the lists are made once.
pub(super) fn supported(provider: &CryptoProvider) -> WebPkiSupportedAlgorithms {
    static SUPPORTED: OnceLock<WebPkiSupportedAlgorithms> = OnceLock::new();
    *SUPPORTED.get_or_init(|| {
        let WebPkiSupportedAlgorithms { all, mapping } = provider.signature_verification_algorithms;
        // In TLS 1.2 a scheme stands for any curve. TLS 1.3 uses only the first of its list.
        let widened = mapping.iter().map(|&(scheme, known)| match scheme {
            SignatureScheme::ECDSA_NISTP256_SHA256 => (scheme, &*[known, &[&P521_SHA256]].concat().leak()),
            SignatureScheme::ECDSA_NISTP384_SHA384 => (scheme, &*[known, &[&P521_SHA384]].concat().leak()),
            _ => (scheme, known),
        });
        // Last, so that a client on another curve does not choose SHA-512.
        static LAST: [&dyn SignatureVerificationAlgorithm; 1] = [&P521_SHA512];
        WebPkiSupportedAlgorithms {
            all: [all, &[&P521_SHA256, &P521_SHA384, &P521_SHA512]].concat().leak(),
            mapping: widened.chain([(SignatureScheme::ECDSA_NISTP521_SHA512, &LAST[..])]).collect::<Vec<_>>().leak(),
        }
    })
}
