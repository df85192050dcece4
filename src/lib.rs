//! Offline photo translation.

pub mod picture;
