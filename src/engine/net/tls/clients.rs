//! Client certificates. rustls can let a client in without one, but not with one that fails;
//! node:tls's `rejectUnauthorized: false` does both.

use super::ClientPolicy;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore, SignatureScheme};
use std::sync::Arc;

#[derive(Debug)]
pub(super) struct Clients {
    /// `None` when no authority is trusted.
    verifier: Option<Arc<dyn ClientCertVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
    pub required: bool,
}

impl Clients {
    pub fn new(policy: ClientPolicy, provider: &Arc<CryptoProvider>) -> Result<Self, String> {
        let mut roots = RootCertStore::empty();
        for authority in policy.authorities {
            roots.add(authority.into()).map_err(|error| format!("A certificate in ca cannot be used: {error}"))?;
        }
        let verifier = (!roots.is_empty())
            .then(|| {
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .with_crls(policy.revocation_lists.into_iter().map(Into::into))
                    .only_check_end_entity_revocation()
                    .build()
            })
            .transpose()
            .map_err(|error| format!("A list in crl cannot be used: {error}"))?;
        Ok(Self { verifier, algorithms: provider.signature_verification_algorithms, required: policy.required })
    }

    fn verify(&self, leaf: &CertificateDer, issuers: &[CertificateDer], now: UnixTime) -> Result<(), Error> {
        let verifier = self.verifier.as_ref().ok_or(CertificateError::UnknownIssuer)?;
        verifier.verify_client_cert(leaf, issuers, now).map(drop)
    }

    /// Why a chain is not trusted, under OpenSSL's name for the reason.
    pub fn objection(&self, chain: &[CertificateDer]) -> Option<&'static str> {
        use CertificateError::*;
        let Some((leaf, issuers)) = chain.split_first() else { return Some("UNABLE_TO_GET_ISSUER_CERT") };
        Some(match self.verify(leaf, issuers, UnixTime::now()).err()? {
            Error::InvalidCertificate(Expired | ExpiredContext { .. }) => "CERT_HAS_EXPIRED",
            Error::InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => "CERT_NOT_YET_VALID",
            Error::InvalidCertificate(Revoked) => "CERT_REVOKED",
            Error::InvalidCertificate(UnknownRevocationStatus) => "UNABLE_TO_GET_CRL",
            Error::InvalidCertificate(UnknownIssuer) => "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
            Error::InvalidCertificate(BadSignature) => "CERT_SIGNATURE_FAILURE",
            Error::InvalidCertificate(InvalidPurpose | InvalidPurposeContext { .. }) => "INVALID_PURPOSE",
            _ => "CERT_REJECTED",
        })
    }
}

/// Either way the client must prove that it holds the certificate's key.
impl ClientCertVerifier for Clients {
    fn client_auth_mandatory(&self) -> bool {
        self.required
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.verifier.as_ref().map_or(&[], |verifier| verifier.root_hint_subjects())
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer,
        issuers: &[CertificateDer],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if self.required {
            self.verify(leaf, issuers, now)?;
        }
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
