//! The loop, and who leads it.

pub mod offload;
pub mod table;
pub mod task;
