//! The fields of certificates and revocation lists that decide about a client.
//!
//! Unlike webpki, this reads version 1 of both, which `openssl` still writes.

use der::asn1::{AnyRef, BitStringRef};
use der::{DateTime, Decode, Reader, SliceReader};
use rustls::pki_types::{SignatureVerificationAlgorithm, UnixTime};

pub const SEQUENCE: u8 = 0x30;
const BOOLEAN: u8 = 0x01;
const INTEGER: u8 = 0x02;
const UTC_TIME: u8 = 0x17;
const GENERALIZED_TIME: u8 = 0x18;

/// Object identifiers, as they are encoded.
pub mod oid {
    pub const COMMON_NAME: &[u8] = &[0x55, 4, 3];
    pub const EMAIL_ADDRESS: &[u8] = &[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 9, 1];
    pub const SUBJECT_KEY_ID: &[u8] = &[0x55, 0x1d, 14];
    pub const KEY_USAGE: &[u8] = &[0x55, 0x1d, 15];
    pub const ALT_NAMES: &[u8] = &[0x55, 0x1d, 17];
    pub const BASIC_CONSTRAINTS: &[u8] = &[0x55, 0x1d, 19];
    pub const DELTA_LIST: &[u8] = &[0x55, 0x1d, 27];
    pub const LIST_SCOPE: &[u8] = &[0x55, 0x1d, 28];
    pub const NAME_CONSTRAINTS: &[u8] = &[0x55, 0x1d, 30];
    pub const DISTRIBUTION_POINTS: &[u8] = &[0x55, 0x1d, 31];
    pub const POLICIES: &[u8] = &[0x55, 0x1d, 32];
    pub const POLICY_MAPPINGS: &[u8] = &[0x55, 0x1d, 33];
    pub const AUTHORITY_KEY_ID: &[u8] = &[0x55, 0x1d, 35];
    pub const POLICY_CONSTRAINTS: &[u8] = &[0x55, 0x1d, 36];
    pub const EXTENDED_KEY_USAGE: &[u8] = &[0x55, 0x1d, 37];
    pub const INHIBIT_ANY_POLICY: &[u8] = &[0x55, 0x1d, 54];
    pub const NETSCAPE_TYPE: &[u8] = &[0x60, 0x86, 0x48, 1, 0x86, 0xf8, 0x42, 1, 1];
    pub const CLIENT_AUTH: &[u8] = &[0x2b, 6, 1, 5, 5, 7, 3, 2];
}

/// One value of DER.
#[derive(Clone, Copy, PartialEq)]
pub struct Element<'a> {
    pub tag: u8,
    pub content: &'a [u8],
    pub whole: &'a [u8],
}

impl<'a> Element<'a> {
    pub fn read(whole: &'a [u8]) -> Option<Self> {
        Some(Self { tag: *whole.first()?, content: AnyRef::from_der(whole).ok()?.value(), whole })
    }

    pub fn children(self) -> Option<Vec<Self>> {
        let mut reader = SliceReader::new(self.content).ok()?;
        let mut children = Vec::new();
        while !reader.is_finished() {
            children.push(Self::read(reader.tlv_bytes().ok()?)?);
        }
        Some(children)
    }

    pub fn child(self, tag: u8) -> Option<Self> {
        self.children()?.into_iter().find(|child| child.tag == tag)
    }

    fn bits(self) -> Option<&'a [u8]> {
        Some(BitStringRef::from_der(self.whole).ok()?.raw_bytes())
    }

    fn is_true(self) -> bool {
        self.tag == BOOLEAN && self.content != [0]
    }
}

/// The digits of `YYYYMMDDhhmmss`. Certificates hold dates from before 1970, which `der` refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    pub fn at(moment: UnixTime) -> Option<Self> {
        let date = DateTime::from_unix_duration(std::time::Duration::from_secs(moment.as_secs())).ok()?;
        let rest = [date.month(), date.day(), date.hour(), date.minutes(), date.seconds()];
        Some(Self(rest.into_iter().fold(date.year().into(), |digits, part| digits * 100 + u64::from(part))))
    }

    pub fn read(element: Element) -> Option<Self> {
        let text = str::from_utf8(element.content.strip_suffix(b"Z")?).ok()?;
        let digits: u64 = text.parse().ok()?;
        let century = match (element.tag, text.len()) {
            (GENERALIZED_TIME, 14) => 0,
            (UTC_TIME, 12) if text < "50" => 20,
            (UTC_TIME, 12) => 19,
            _ => return None,
        };
        Some(Self(century * 10u64.pow(12) + digits))
    }
}

#[derive(Clone, Copy)]
pub struct PublicKey<'a> {
    pub whole: &'a [u8],
    algorithm: &'a [u8],
    bits: &'a [u8],
}

impl PublicKey<'_> {
    pub fn verifies(&self, algorithm: &dyn SignatureVerificationAlgorithm, message: &[u8], signature: &[u8]) -> bool {
        *algorithm.public_key_alg_id() == *self.algorithm
            && algorithm.verify_signature(self.bits, message, signature).is_ok()
    }
}

pub type Algorithms = &'static [&'static dyn SignatureVerificationAlgorithm];

/// The frame of a certificate or a list.
#[derive(Clone, Copy)]
pub struct Signed<'a> {
    pub body: Element<'a>,
    algorithm: &'a [u8],
    signature: &'a [u8],
}

impl<'a> Signed<'a> {
    pub fn read(der: &'a [u8]) -> Option<Self> {
        let [body, algorithm, signature] = Element::read(der)?.children()?[..] else { return None };
        Some(Self { body, algorithm: algorithm.content, signature: signature.bits()? })
    }

    pub fn is_signed_by(&self, key: &PublicKey, algorithms: Algorithms) -> bool {
        let mut named = algorithms.iter().filter(|each| *each.signature_alg_id() == *self.algorithm);
        named.any(|algorithm| key.verifies(*algorithm, self.body.whole, self.signature))
    }
}

#[derive(Clone, Copy)]
struct Extension<'a> {
    id: &'a [u8],
    is_critical: bool,
    value: &'a [u8],
}

#[derive(Clone, Default)]
pub struct Extensions<'a>(Vec<Extension<'a>>);

impl<'a> Extensions<'a> {
    /// `None` if one is repeated, since readers would disagree about which counts.
    pub fn read(list: Element<'a>) -> Option<Self> {
        let read = |element: Element<'a>| match element.children()?[..] {
            [id, value] => Some(Extension { id: id.content, is_critical: false, value: value.content }),
            [id, flag, value] => Some(Extension { id: id.content, is_critical: flag.is_true(), value: value.content }),
            _ => None,
        };
        let mut all: Vec<_> = list.children()?.into_iter().map(read).collect::<Option<_>>()?;
        all.sort_by_key(|each| each.id);
        all.windows(2).all(|pair| pair[0].id != pair[1].id).then_some(Self(all))
    }

    /// `None` if it is damaged, and `Some(None)` if it is absent.
    pub fn parse<T>(&self, id: &[u8], read: impl FnOnce(Element<'a>) -> Option<T>) -> Option<Option<T>> {
        match self.0.iter().find(|each| each.id == id) {
            Some(extension) => read(Element::read(extension.value)?).map(Some),
            None => Some(None),
        }
    }

    pub fn has_critical_beyond(&self, known: &[&[u8]]) -> bool {
        self.0.iter().any(|each| each.is_critical && !known.contains(&each.id))
    }
}

#[derive(Clone)]
pub struct Certificate<'a> {
    pub der: &'a [u8],
    pub signed: Signed<'a>,
    pub is_version_1: bool,
    pub serial: &'a [u8],
    pub issuer: Element<'a>,
    pub subject: Element<'a>,
    pub not_before: Time,
    pub not_after: Time,
    pub key: PublicKey<'a>,
    pub extensions: Extensions<'a>,
    /// `None` without basic constraints.
    pub is_authority: Option<bool>,
    pub max_path_length: Option<u32>,
    /// The first byte of each set of flags.
    pub key_usage: Option<u8>,
    pub netscape_type: Option<u8>,
    pub purposes: Option<Vec<Element<'a>>>,
    key_id: Option<&'a [u8]>,
    issuer_key_id: Option<&'a [u8]>,
}

impl<'a> Certificate<'a> {
    pub fn read(der: &'a [u8]) -> Option<Self> {
        let signed = Signed::read(der)?;
        let fields = signed.body.children()?;
        let is_version_1 = fields.first()?.tag == INTEGER;
        let [serial, algorithm, issuer, validity, subject, key, ref rest @ ..] = fields[usize::from(!is_version_1)..]
        else {
            return None;
        };
        let [not_before, not_after] = validity.children()?[..] else { return None };
        let [key_algorithm, key_bits] = key.children()?[..] else { return None };
        let extensions = match rest.iter().find(|field| field.tag == 0xa3) {
            Some(field) => Extensions::read(field.child(SEQUENCE)?)?,
            None => Extensions::default(),
        };
        let constraints = extensions.parse(oid::BASIC_CONSTRAINTS, Element::children)?;
        let max_path_length = match constraints.iter().flatten().find(|field| field.tag == INTEGER) {
            Some(length) => Some(u32::from_der(length.whole).ok()?),
            None => None,
        };
        let flags = |element: Element| Some(element.bits()?.first().copied().unwrap_or(0));
        (algorithm.content == signed.algorithm).then_some(Self {
            der,
            signed,
            is_version_1,
            serial: serial.content,
            issuer,
            subject,
            not_before: Time::read(not_before)?,
            not_after: Time::read(not_after)?,
            key: PublicKey { whole: key.whole, algorithm: key_algorithm.content, bits: key_bits.bits()? },
            is_authority: constraints.map(|fields| fields.into_iter().any(Element::is_true)),
            max_path_length,
            key_usage: extensions.parse(oid::KEY_USAGE, flags)?,
            netscape_type: extensions.parse(oid::NETSCAPE_TYPE, flags)?,
            purposes: extensions.parse(oid::EXTENDED_KEY_USAGE, Element::children)?,
            key_id: extensions.parse(oid::SUBJECT_KEY_ID, |id| Some(id.content))?,
            issuer_key_id: extensions
                .parse(oid::AUTHORITY_KEY_ID, |id| Some(id.child(0x80)))?
                .flatten()
                .map(|id| id.content),
            extensions,
        })
    }

    /// By name alone: the signature is not looked at.
    pub fn names_as_issuer(&self, other: &Self) -> bool {
        self.issuer == other.subject && self.issuer_key_id.zip(other.key_id).is_none_or(|(wanted, id)| wanted == id)
    }

    pub fn is_self_signed(&self) -> bool {
        self.names_as_issuer(self)
    }

    /// Whether its key may be used in one of these ways.
    pub fn allows(&self, usages: u8) -> bool {
        self.key_usage.is_none_or(|allowed| allowed & usages != 0)
    }
}
