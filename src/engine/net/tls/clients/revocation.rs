//! Revocation lists. Once there is one, every certificate of a chain needs a current one from its issuer.

use super::chain::{Objection, UNSPECIFIED, require};
use super::x509::{Algorithms, Certificate, Element, Extensions, SEQUENCE, Signed, Time, oid};
use std::collections::HashSet;
use std::sync::OnceLock;

const LIST_SIGNING: u8 = 0x02;

#[derive(Debug)]
pub struct RevocationList {
    der: Vec<u8>,
    issuer: Vec<u8>,
    this_update: Time,
    next_update: Option<Time>,
    serials: HashSet<Vec<u8>>,
    scope: Scope,
    is_understood: bool,
    /// The key that it was found to be signed by. A long list takes a while to check.
    signer: OnceLock<Vec<u8>>,
}

/// The certificates of its issuer that a list speaks for.
#[derive(Debug, Default)]
struct Scope {
    /// If there are any, a certificate must name one as its distribution point.
    points: Vec<Vec<u8>>,
    omits_authorities: bool,
    omits_clients: bool,
}

/// The full names of a distribution point.
fn names_of(point: Element<'_>) -> Option<Vec<Element<'_>>> {
    point.child(0xa0)?.child(0xa0)?.children()
}

impl Scope {
    /// A list for some reasons only, or for other issuers, clears nobody.
    const NOBODY: Self = Self { points: Vec::new(), omits_authorities: true, omits_clients: true };

    fn read(element: Element) -> Option<Self> {
        let mut scope = Self::default();
        for field in element.children()? {
            match field.tag {
                0xa0 => scope.points = names_of(element)?.iter().map(|name| name.whole.to_vec()).collect(),
                _ if field.content == [0] => {}
                0x81 => scope.omits_authorities = true,
                0x82 => scope.omits_clients = true,
                _ => return Some(Self::NOBODY),
            }
        }
        Some(scope)
    }

    fn covers(&self, certificate: &Certificate) -> bool {
        let is_omitted =
            if certificate.is_authority == Some(true) { self.omits_authorities } else { self.omits_clients };
        let points = certificate.extensions.parse(oid::DISTRIBUTION_POINTS, Element::children).flatten();
        let mut names = points.into_iter().flatten().filter_map(names_of).flatten();
        !is_omitted && (self.points.is_empty() || names.any(|name| self.points.iter().any(|own| own == name.whole)))
    }
}

impl RevocationList {
    pub fn read(der: &[u8]) -> Option<Self> {
        let fields = Signed::read(der)?.body.children()?;
        let has_version = fields.first()?.tag != SEQUENCE;
        let [_, issuer, this_update, ref rest @ ..] = fields[usize::from(has_version)..] else { return None };
        let (mut next_update, mut serials, mut extensions) = (None, HashSet::new(), Extensions::default());
        let mut is_understood = true;
        for field in rest {
            match field.tag {
                SEQUENCE => {
                    for entry in field.children()? {
                        let parts = entry.children()?;
                        serials.insert(parts.first()?.content.to_vec());
                        if let Some(own) = parts.get(2) {
                            is_understood &= !Extensions::read(*own)?.has_critical_beyond(&[]);
                        }
                    }
                }
                0xa0 => extensions = Extensions::read(field.child(SEQUENCE)?)?,
                _ => next_update = Some(Time::read(*field)?),
            }
        }
        let scope = match extensions.parse(oid::DELTA_LIST, Some)? {
            Some(_) => Scope::NOBODY,
            None => extensions.parse(oid::LIST_SCOPE, Scope::read)?.unwrap_or_default(),
        };
        Some(Self {
            der: der.to_vec(),
            issuer: issuer.whole.to_vec(),
            this_update: Time::read(this_update)?,
            next_update,
            serials,
            scope,
            is_understood: is_understood && !extensions.has_critical_beyond(&[oid::LIST_SCOPE, oid::AUTHORITY_KEY_ID]),
            signer: OnceLock::new(),
        })
    }

    /// Goes by the issuer's newest list that is current.
    pub fn check(
        lists: &[Self],
        certificate: &Certificate,
        issuer: &Certificate,
        now: Time,
        algorithms: Algorithms,
    ) -> Result<(), Objection> {
        let named =
            lists.iter().filter(|list| list.issuer == certificate.issuer.whole && list.scope.covers(certificate));
        let rank =
            |list: &&Self| (list.is_signed_by(issuer, algorithms), list.check_dates(now).is_ok(), list.this_update);
        // Of equals, the first.
        let list = named.rev().max_by_key(rank).ok_or("UNABLE_TO_GET_CRL")?;
        require(!list.serials.contains(certificate.serial), "CERT_REVOKED")?;
        require(list.is_signed_by(issuer, algorithms), "CRL_SIGNATURE_FAILURE")?;
        list.check_dates(now)?;
        require(list.is_understood && issuer.allows(LIST_SIGNING), UNSPECIFIED)
    }

    fn check_dates(&self, now: Time) -> Result<(), Objection> {
        require(self.next_update.is_none_or(|next| now < next), "CRL_HAS_EXPIRED")?;
        require(now >= self.this_update, "CRL_NOT_YET_VALID")
    }

    fn is_signed_by(&self, issuer: &Certificate, algorithms: Algorithms) -> bool {
        if self.signer.get().is_some_and(|key| key == issuer.key.whole) {
            return true;
        }
        let is_signed = Signed::read(&self.der).is_some_and(|list| list.is_signed_by(&issuer.key, algorithms));
        if is_signed {
            _ = self.signer.set(issuer.key.whole.to_vec());
        }
        is_signed
    }
}
