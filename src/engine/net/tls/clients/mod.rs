//! Client certificates. rustls can let a client in without one, but not with one that fails;
//! node:tls's `rejectUnauthorized: false` does both.

mod algorithms;
mod chain;
mod constraints;
mod revocation;
mod x509;

use super::ClientPolicy;
use chain::{Authorities, Objection, UNSPECIFIED};
use revocation::RevocationList;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, SignatureScheme};
use std::collections::HashMap;
use x509::{Certificate, Time};

#[derive(Debug)]
pub(super) struct Clients {
    authorities: Authorities,
    /// The authorities that a client is told of, to choose its certificate by.
    hints: Vec<DistinguishedName>,
    algorithms: WebPkiSupportedAlgorithms,
    pub required: bool,
}

impl Clients {
    pub fn new(policy: ClientPolicy, provider: &CryptoProvider) -> Result<Self, String> {
        let ClientPolicy { authorities, default_authorities, revocation_lists, required } = policy;
        let subject_of = |der: &[u8]| Certificate::read(der).map(|certificate| certificate.subject.whole.to_vec());
        let (mut by_subject, mut hints) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for der in authorities {
            let subject = subject_of(&der).ok_or("A certificate in ca cannot be used: it is not valid DER")?;
            hints.push(subject.clone().into());
            by_subject.entry(subject).or_default().push(der);
        }
        for (subject, der) in default_authorities.into_iter().filter_map(|der| Some((subject_of(&der)?, der))) {
            by_subject.entry(subject).or_default().push(der);
        }
        let revocation_lists = revocation_lists.iter().map(|der| RevocationList::read(der)).collect::<Option<_>>();
        let revocation_lists = revocation_lists.ok_or("A list in crl cannot be used: it is not valid DER")?;
        let algorithms = algorithms::supported(provider);
        let authorities = Authorities { by_subject, revocation_lists, algorithms: algorithms.all };
        Ok(Self { authorities, hints, algorithms, required })
    }

    fn verify<'a>(&self, chain: impl Iterator<Item = &'a [u8]>, now: UnixTime) -> Result<(), Objection> {
        self.authorities.verify(&chain.collect::<Vec<_>>(), Time::at(now).ok_or(UNSPECIFIED)?)
    }

    /// Why a chain is not trusted, under OpenSSL's name for the reason.
    pub fn objection(&self, chain: &[CertificateDer]) -> Option<&'static str> {
        self.verify(chain.iter().map(AsRef::as_ref), UnixTime::now()).err()
    }
}

/// It chooses the alert that the client is sent.
fn to_error(objection: Objection) -> CertificateError {
    match objection {
        "CERT_HAS_EXPIRED" => CertificateError::Expired,
        "CERT_NOT_YET_VALID" => CertificateError::NotValidYet,
        "CERT_REVOKED" => CertificateError::Revoked,
        "CERT_SIGNATURE_FAILURE" => CertificateError::BadSignature,
        "INVALID_PURPOSE" => CertificateError::InvalidPurpose,
        "UNABLE_TO_GET_CRL" => CertificateError::UnknownRevocationStatus,
        "CRL_HAS_EXPIRED" => CertificateError::ExpiredRevocationList,
        _ => CertificateError::UnknownIssuer,
    }
}

/// Either way the client must prove that it holds the certificate's key.
impl ClientCertVerifier for Clients {
    fn client_auth_mandatory(&self) -> bool {
        self.required
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &self.hints
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer,
        issuers: &[CertificateDer],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if self.required {
            self.verify([leaf.as_ref()].into_iter().chain(issuers.iter().map(AsRef::as_ref)), now).map_err(to_error)?;
        }
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = Certificate::read(certificate).ok_or(CertificateError::BadEncoding)?.key;
        // Here a scheme does not fix the curve, so it stands for several algorithms.
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let is_valid = schemes.flat_map(|(_, all)| *all).any(|each| key.verifies(*each, message, signed.signature()));
        is_valid.then(HandshakeSignatureValid::assertion).ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = Certificate::read(certificate).ok_or(CertificateError::BadEncoding)?.key;
        verify_tls13_signature_with_raw_key(message, &key.whole.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
