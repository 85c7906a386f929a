//! A body that is sent many times, with each compressed form that has been asked for.

use super::Coding;
use super::encoder::{Effort, compress};
use bytes::Bytes;
use std::sync::OnceLock;

type Listener = Box<dyn Fn() + Send + Sync>;

pub struct Forms {
    pub plain: Bytes,
    /// `None` inside means that the coding gains nothing.
    packed: [OnceLock<Option<Bytes>>; 4],
    on_growth: Option<Listener>,
}

impl Forms {
    /// `on_growth` is called after a form is added.
    pub fn new(plain: Bytes, on_growth: Option<Listener>) -> Self {
        Self { plain, packed: Default::default(), on_growth }
    }

    /// The bytes held, in all forms.
    pub fn weight(&self) -> usize {
        self.plain.len() + self.packed.iter().filter_map(|form| form.get()?.as_ref()).map(Bytes::len).sum::<usize>()
    }

    pub(super) fn known(&self, coding: Coding) -> Option<Option<Bytes>> {
        self.packed[coding as usize].get().cloned()
    }

    /// Blocks. Threads that want the same form at once share one compression.
    pub(super) fn make(&self, coding: Coding) -> Option<Bytes> {
        let form = self.packed[coding as usize].get_or_init(|| compress(&self.plain, coding, Effort::Thorough));
        if let Some(on_growth) = &self.on_growth {
            on_growth();
        }
        form.clone()
    }
}
