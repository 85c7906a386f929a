//! Whether a client's chain leads to an authority, by the rules of node:tls, which are OpenSSL's.
//!
//! They are not webpki's: a chain must reach a self-signed certificate in `ca`, whose own dates and
//! limits count, and a client's certificate may be of version 1 or be an authority itself.

use super::constraints;
use super::revocation::RevocationList;
use super::x509::{Algorithms, Certificate, Time, oid};
use std::collections::HashMap;

/// The code that node:tls gives as `authorizationError`.
pub type Objection = &'static str;

/// Node's code for every reason that it has no name for.
pub const UNSPECIFIED: Objection = "UNSPECIFIED";

/// Of a chain, and of what a client sends. It bounds the signatures that one client has checked.
const MAX_CERTIFICATES: usize = 10;

const DIGITAL_SIGNATURE: u8 = 0x80;
const KEY_AGREEMENT: u8 = 0x08;
const CERTIFICATE_SIGNING: u8 = 0x04;
const NETSCAPE_CLIENT: u8 = 0x80;

/// Policies are understood in the sense that none is asked for.
const UNDERSTOOD: &[&[u8]] = &[
    oid::KEY_USAGE,
    oid::ALT_NAMES,
    oid::BASIC_CONSTRAINTS,
    oid::NAME_CONSTRAINTS,
    oid::DISTRIBUTION_POINTS,
    oid::EXTENDED_KEY_USAGE,
    oid::NETSCAPE_TYPE,
    oid::POLICIES,
    oid::POLICY_MAPPINGS,
    oid::POLICY_CONSTRAINTS,
    oid::INHIBIT_ANY_POLICY,
];

#[derive(Debug)]
pub struct Authorities {
    pub by_subject: HashMap<Vec<u8>, Vec<Vec<u8>>>,
    pub revocation_lists: Vec<RevocationList>,
    pub algorithms: Algorithms,
}

pub fn require(condition: bool, objection: Objection) -> Result<(), Objection> {
    if condition { Ok(()) } else { Err(objection) }
}

impl Authorities {
    /// `sent` begins with the client's own certificate.
    pub fn verify(&self, sent: &[&[u8]], now: Time) -> Result<(), Objection> {
        require(sent.len() <= MAX_CERTIFICATES, "CERT_CHAIN_TOO_LONG")?;
        let sent: Vec<_> = sent.iter().map(|der| Certificate::read(der)).collect::<Option<_>>().ok_or(UNSPECIFIED)?;
        let chain = self.build(&sent, now)?;
        // Of several faults OpenSSL reports the last that it finds, so this goes in the opposite order.
        constraints::check(&chain)?;
        for certificate in &chain {
            check_dates(certificate, now)?;
        }
        if !self.revocation_lists.is_empty() {
            for (depth, certificate) in chain.iter().enumerate().rev() {
                let issuer = chain.get(depth + 1).unwrap_or(certificate);
                RevocationList::check(&self.revocation_lists, certificate, issuer, now, self.algorithms)?;
            }
        }
        (0..chain.len()).rev().try_for_each(|depth| check_role(&chain, depth))
    }

    fn named(&self, subject: &[u8]) -> Vec<Certificate<'_>> {
        self.by_subject.get(subject).into_iter().flatten().filter_map(|der| Certificate::read(der)).collect()
    }

    /// From the client's certificate to a root in `ca`, each signed by the next.
    fn build<'a>(&'a self, sent: &[Certificate<'a>], now: Time) -> Result<Vec<Certificate<'a>>, Objection> {
        let mut last = sent.first().ok_or("UNABLE_TO_GET_ISSUER_CERT")?.clone();
        let mut chain = vec![last.clone()];
        let mut has_reached_ca = false;
        while !last.is_self_signed() {
            require(chain.len() < MAX_CERTIFICATES, "CERT_CHAIN_TOO_LONG")?;
            let fits = |each: &Certificate| last.names_as_issuer(each) && chain.iter().all(|used| used.der != each.der);
            let mut issuers: Vec<_> = self.named(last.issuer.whole).into_iter().filter(fits).collect();
            // Once in `ca`, a chain stays there.
            has_reached_ca |= !issuers.is_empty();
            if !has_reached_ca {
                issuers.extend(sent.iter().filter(|each| fits(each)).cloned());
            }
            if issuers.is_empty() {
                return Err(match chain.len() {
                    1 => "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
                    _ if has_reached_ca => "UNABLE_TO_GET_ISSUER_CERT",
                    _ => "UNABLE_TO_GET_ISSUER_CERT_LOCALLY",
                });
            }
            // An authority that was renewed may stand beside its expired self.
            issuers.sort_by_key(|each| check_dates(each, now).is_err());
            let signer = issuers.into_iter().find(|each| last.signed.is_signed_by(&each.key, self.algorithms));
            last = signer.ok_or("CERT_SIGNATURE_FAILURE")?;
            chain.push(last.clone());
        }
        let is_trusted = self.named(last.subject.whole).iter().any(|each| each.der == last.der);
        require(
            is_trusted,
            if chain.len() == 1 { "DEPTH_ZERO_SELF_SIGNED_CERT" } else { "SELF_SIGNED_CERT_IN_CHAIN" },
        )?;
        Ok(chain)
    }
}

fn check_dates(certificate: &Certificate, now: Time) -> Result<(), Objection> {
    require(now < certificate.not_after, "CERT_HAS_EXPIRED")?;
    require(now >= certificate.not_before, "CERT_NOT_YET_VALID")
}

/// Whether the certificate at `depth` may do what it does in this chain.
fn check_role(chain: &[Certificate], depth: usize) -> Result<(), Objection> {
    let certificate = &chain[depth];
    if depth == 0 {
        let is_client = certificate.netscape_type.is_none_or(|kinds| kinds & NETSCAPE_CLIENT != 0);
        require(is_client && certificate.allows(DIGITAL_SIGNATURE | KEY_AGREEMENT), "INVALID_PURPOSE")?;
    } else {
        require(certificate.allows(CERTIFICATE_SIGNING), UNSPECIFIED)?;
        // Only a root may do without basic constraints.
        let is_old_root = depth + 1 == chain.len() && (certificate.is_version_1 || certificate.key_usage.is_some());
        require(certificate.is_authority.unwrap_or(is_old_root), "INVALID_PURPOSE")?;
        let below = chain[1..depth].iter().filter(|each| each.issuer != each.subject).count();
        require(certificate.max_path_length.is_none_or(|most| below <= most as usize), "PATH_LENGTH_EXCEEDED")?;
    }
    let purposes = certificate.purposes.as_ref();
    require(purposes.is_none_or(|all| all.iter().any(|each| each.content == oid::CLIENT_AUTH)), "INVALID_PURPOSE")?;
    require(!certificate.extensions.has_critical_beyond(UNDERSTOOD), UNSPECIFIED)
}
