//! A body that is sent many times, with each compressed form that has been asked for.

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

    /// `coding` is below 4.
    pub fn known(&self, coding: usize) -> Option<Option<Bytes>> {
        self.packed[coding].get().cloned()
    }

    /// Blocks. Threads that want the same form at once share one compression.
    pub fn make(&self, coding: usize, compress: impl FnOnce(&Bytes) -> Option<Bytes>) -> Option<Bytes> {
        let form = self.packed[coding].get_or_init(|| compress(&self.plain));
        if let Some(on_growth) = &self.on_growth {
            on_growth();
        }
        form.clone()
    }
}
