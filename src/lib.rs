//! Offline photo translation.
