//! Name constraints: the names that an authority may vouch for. What cannot be read or compared is refused.

use super::chain::{Objection, UNSPECIFIED, require};
use super::x509::{Certificate, Element, oid};

const EMAIL: u8 = 0x81;
const HOST: u8 = 0x82;
const DIRECTORY: u8 = 0xa4;
const URI: u8 = 0x86;
const ADDRESS: u8 = 0x87;

const PERMITTED: u8 = 0xa0;
const EXCLUDED: u8 = 0xa1;

/// Names times constraints, for one certificate and one authority.
const MAX_COMPARISONS: usize = 1 << 16;

/// The kind of a general name, and its content.
type Name<'a> = (u8, &'a [u8]);

pub fn check(chain: &[Certificate]) -> Result<(), Objection> {
    require(is_within_constraints(chain) == Some(true), UNSPECIFIED)
}

fn is_within_constraints(chain: &[Certificate]) -> Option<bool> {
    for (height, authority) in chain.iter().enumerate().skip(1) {
        let Some(fields) = authority.extensions.parse(oid::NAME_CONSTRAINTS, Element::children)? else { continue };
        let (permitted, excluded) = (subtrees(&fields, PERMITTED)?, subtrees(&fields, EXCLUDED)?);
        let bound =
            chain[..height].iter().enumerate().filter(|(depth, each)| *depth == 0 || each.issuer != each.subject);
        for (depth, certificate) in bound {
            let names = names_of(certificate, depth == 0)?;
            if names.len() * (permitted.len() + excluded.len()) > MAX_COMPARISONS {
                return None;
            }
            for name in names {
                if is_in_any(name, &permitted)? == Some(false) || is_in_any(name, &excluded)? == Some(true) {
                    return Some(false);
                }
            }
        }
    }
    Some(true)
}

fn subtrees<'a>(fields: &[Element<'a>], tag: u8) -> Option<Vec<Name<'a>>> {
    let Some(field) = fields.iter().find(|field| field.tag == tag) else { return Some(Vec::new()) };
    let base_of = |subtree: Element<'a>| match subtree.children()?[..] {
        [base] => Some((base.tag, base.content)),
        _ => None,
    };
    field.children()?.into_iter().map(base_of).collect()
}

fn names_of<'a>(certificate: &Certificate<'a>, is_client: bool) -> Option<Vec<Name<'a>>> {
    let alternatives = certificate.extensions.parse(oid::ALT_NAMES, Element::children)?.unwrap_or_default();
    let mut names: Vec<_> = alternatives.iter().map(|name| (name.tag, name.content)).collect();
    // A common name stands for a host where no host is named, if it looks like one.
    let counts_common_name = is_client && names.iter().all(|(kind, _)| *kind != HOST);
    let is_host = |text: &[u8]| {
        text.contains(&b'.') && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.\0".contains(byte))
    };
    for part in certificate.subject.children()? {
        for attribute in part.children()? {
            let [id, value] = attribute.children()?[..] else { return None };
            match id.content {
                oid::EMAIL_ADDRESS => names.push((EMAIL, value.content)),
                oid::COMMON_NAME if counts_common_name && is_host(value.content) => names.push((HOST, value.content)),
                _ => {}
            }
        }
    }
    if !certificate.subject.content.is_empty() {
        names.push((DIRECTORY, certificate.subject.whole));
    }
    Some(names)
}

/// `Some(None)` if no subtree is of the name's kind.
fn is_in_any((kind, name): Name, subtrees: &[Name]) -> Option<Option<bool>> {
    let mut found = None;
    for (_, base) in subtrees.iter().filter(|(other, _)| *other == kind) {
        found = Some(is_in(kind, name, base)? || found == Some(true));
    }
    Some(found)
}

fn is_in(kind: u8, name: &[u8], base: &[u8]) -> Option<bool> {
    let text = |bytes| str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).map(str::to_ascii_lowercase);
    // A leading dot stands for any subdomain.
    let is_at = |host: &str, base: &str| if base.starts_with('.') { host.ends_with(base) } else { host == base };
    Some(match kind {
        HOST => {
            let (host, base) = (text(name)?, text(base)?);
            base.is_empty() || is_at(&host, &base) || host.ends_with(&format!(".{base}"))
        }
        EMAIL => {
            let (address, base) = (text(name)?, text(base)?);
            let (_, host) = address.rsplit_once('@')?;
            address == base || is_at(host, base.strip_prefix('@').unwrap_or(&base))
        }
        URI => {
            let uri = text(name)?;
            let authority = uri.split_once("://")?.1.split(['/', '?', '#']).next()?;
            is_at(authority.rsplit('@').next()?.split(':').next()?, &text(base)?)
        }
        ADDRESS => {
            let (network, mask) = base.split_at(base.len() / 2);
            name.len() * 2 == base.len() && (0..name.len()).all(|at| (name[at] ^ network[at]) & mask[at] == 0)
        }
        DIRECTORY => attributes_of(name)?.starts_with(&attributes_of(base)?),
        _ => return None,
    })
}

/// In a form that is the same for every spelling: no case, spacing or type of string.
fn attributes_of(name: &[u8]) -> Option<Vec<(&[u8], String)>> {
    const BMP_STRING: u8 = 0x1e;
    let mut attributes = Vec::new();
    for part in Element::read(name)?.children()? {
        for attribute in part.children()? {
            let [id, value] = attribute.children()?[..] else { return None };
            let text = str::from_utf8(value.content).ok().filter(|_| value.tag != BMP_STRING)?;
            attributes
                .push((id.content, text.split_ascii_whitespace().collect::<Vec<_>>().join(" ").to_ascii_lowercase()));
        }
    }
    Some(attributes)
}
