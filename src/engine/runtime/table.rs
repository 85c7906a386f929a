//! Handles, and the tables that they index. A stale handle finds nothing.

const SLOT_BITS: u32 = 20;
const KIND_BITS: u32 = 2;
const LOOP_BITS: u32 = 8;
const GENERATION_BITS: u32 = 23;
const KIND_SHIFT: u32 = SLOT_BITS;
const LOOP_SHIFT: u32 = KIND_SHIFT + KIND_BITS;
const GENERATION_SHIFT: u32 = LOOP_SHIFT + LOOP_BITS;

pub const MAX_LOOPS: usize = 1 << LOOP_BITS;

/// Keeps the handles of different tables apart.
#[derive(Clone, Copy)]
pub enum Kind {
    Exchange,
    Connection,
    Attachment,
    WebSocket,
}

/// Slot, kind, loop and generation in 53 bits, so that a JavaScript number holds it exactly.
/// The default value is never issued.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle(u64);

impl Handle {
    pub fn from_number(number: f64) -> Self {
        Self(number as u64)
    }

    pub fn number(self) -> f64 {
        self.0 as f64
    }

    /// The index of the loop whose table issued it.
    pub fn loop_index(self) -> usize {
        (self.0 >> LOOP_SHIFT) as usize % MAX_LOOPS
    }

    /// A handle of another kind that lives as long as this one.
    pub fn with_kind(self, kind: Kind) -> Self {
        Self(self.0 & !(((1 << KIND_BITS) - 1) << KIND_SHIFT) | (kind as u64) << KIND_SHIFT)
    }

    fn slot(self) -> usize {
        self.0 as usize % (1 << SLOT_BITS)
    }

    fn next_generation(self) -> Self {
        let generation = (self.0 >> GENERATION_SHIFT) % ((1 << GENERATION_BITS) - 1) + 1;
        Self(self.0 % (1 << GENERATION_SHIFT) + (generation << GENERATION_SHIFT))
    }
}

pub struct Table<T> {
    origin: u64,
    slots: Vec<(Handle, Option<T>)>,
    free: Vec<usize>,
}

impl<T> Table<T> {
    pub const fn new(kind: Kind, loop_index: usize) -> Self {
        let origin = (kind as u64) << KIND_SHIFT | (loop_index as u64) << LOOP_SHIFT;
        Self { origin, slots: Vec::new(), free: Vec::new() }
    }

    /// Stores what `make` builds from its own handle. `None` when the table is full.
    pub fn insert(&mut self, make: impl FnOnce(Handle) -> T) -> Option<&T> {
        let slot = match self.free.pop() {
            Some(slot) => slot,
            None if self.slots.len() == 1 << SLOT_BITS => return None,
            None => {
                let slot = self.slots.len();
                self.slots.push((Handle(self.origin | slot as u64), None));
                slot
            }
        };
        let (handle, value) = &mut self.slots[slot];
        *handle = handle.next_generation();
        Some(value.insert(make(*handle)))
    }

    pub fn get(&self, handle: Handle) -> Option<&T> {
        self.slots.get(handle.slot()).filter(|(own, _)| *own == handle)?.1.as_ref()
    }

    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        let entry = self.slots.get_mut(handle.slot()).filter(|(own, _)| *own == handle)?;
        let value = entry.1.take()?;
        self.free.push(handle.slot());
        Some(value)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.slots.iter().filter_map(|(_, value)| value.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stale_handle_never_reaches_the_next_value_in_its_slot() {
        let mut table = Table::new(Kind::Exchange, 3);
        let first = *table.insert(|handle| handle).unwrap();
        table.remove(first);
        let second = *table.insert(|handle| handle).unwrap();
        assert_eq!((first.slot(), second.loop_index()), (second.slot(), 3));
        assert_eq!((table.get(first), table.get(second)), (None, Some(&second)));
        assert_eq!(table.remove(first), None);
    }

    #[test]
    fn the_largest_handle_survives_javascript_and_wraps_past_zero() {
        let largest = Handle((1 << 53) - 1);
        assert_eq!(Handle::from_number(largest.number()), largest);
        assert_eq!(largest.next_generation().0 >> GENERATION_SHIFT, 1);
    }
}
