//! Stands in for `inline.rs` on the systems where the I/O thread always leads.

use crate::engine::runtime::{LeaderPolicy, Sharing};
use crate::engine::server::Attachment;
use napi::Env;
use napi::bindgen_prelude::Function;
use std::rc::Rc;

pub fn sharing(_has_spare_core: bool, _policy: LeaderPolicy) -> Option<Sharing> {
    None
}

pub enum Inline {}

impl Inline {
    pub fn start(_env: &Env, _attachment: &Rc<Attachment>, _on_turn: &Function<(), ()>) -> Option<Rc<Self>> {
        None
    }
}
