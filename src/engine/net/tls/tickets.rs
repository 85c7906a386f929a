//! Session tickets under a key that the program chose, so that servers which share it resume each other's sessions.
//!
//! A ticket is a nonce and then, sealed, the second of its issue and the session.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SystemRandom, generate};
use rustls::pki_types::UnixTime;
use rustls::server::ProducesTickets;

pub struct TicketKey {
    /// 32 bytes.
    pub secret: Vec<u8>,
    /// In seconds.
    pub lifetime: u32,
}

#[derive(Debug)]
pub(super) struct Tickets {
    key: LessSafeKey,
    lifetime: u32,
}

impl Tickets {
    pub fn new(TicketKey { secret, lifetime }: TicketKey) -> Result<Self, String> {
        let key = UnboundKey::new(&CHACHA20_POLY1305, &secret).map_err(|_| "A ticket key must have 32 bytes")?;
        Ok(Self { key: LessSafeKey::new(key), lifetime })
    }
}

impl ProducesTickets for Tickets {
    fn enabled(&self) -> bool {
        true
    }

    fn lifetime(&self) -> u32 {
        self.lifetime
    }

    fn encrypt(&self, session: &[u8]) -> Option<Vec<u8>> {
        let nonce: [u8; NONCE_LEN] = generate(&SystemRandom::new()).ok()?.expose();
        let mut sealed = [&UnixTime::now().as_secs().to_be_bytes(), session].concat();
        self.key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed).ok()?;
        Some([&nonce[..], &sealed].concat())
    }

    fn decrypt(&self, ticket: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = ticket.split_first_chunk()?;
        let mut sealed = sealed.to_vec();
        let opened = self.key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), &mut sealed).ok()?;
        let (issued, session) = opened.split_first_chunk()?;
        let age = UnixTime::now().as_secs().saturating_sub(u64::from_be_bytes(*issued));
        (age <= self.lifetime.into()).then(|| session.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tickets(byte: u8) -> Tickets {
        Tickets::new(TicketKey { secret: vec![byte; 32], lifetime: 60 }).unwrap()
    }

    #[test]
    fn only_the_same_key_opens_a_whole_ticket() {
        let ticket = tickets(1).encrypt(b"session").unwrap();
        assert_eq!(tickets(1).decrypt(&ticket).unwrap(), b"session");
        assert_eq!(tickets(2).decrypt(&ticket), None);
        assert!((0..ticket.len()).all(|length| tickets(1).decrypt(&ticket[..length]).is_none()));
    }
}
