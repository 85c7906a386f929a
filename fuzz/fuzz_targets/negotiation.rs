//! A coding is chosen only if it is offered, and never once the client has refused it.
#![no_main]

use unode_rs::engine::content::compression::negotiation::{Accepted, Coding};

libfuzzer_sys::fuzz_target!(|input: ([bool; 4], &[u8])| {
    let (is_offered, line) = input;
    let offered = Coding::ALL.into_iter().filter(|coding| is_offered[*coding as usize]);
    let Some(chosen) = Accepted::parse([line]).choose(offered) else { return };
    assert!(is_offered[chosen as usize]);
    let refusal = format!("{};q=0", chosen.name());
    assert_ne!(Accepted::parse([line, refusal.as_bytes()]).choose(Coding::ALL), Some(chosen));
});
