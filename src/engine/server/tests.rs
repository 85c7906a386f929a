//! Whole connections over in-memory streams.
