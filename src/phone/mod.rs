//! Phones: pairing them, sealing what passes between, and making them buzz.

pub mod buttons;
pub mod changes;
pub mod device;
pub mod doorbell;
pub mod envelope;
pub mod handset;
pub mod inbox;
pub mod keys;
pub mod message;
pub mod pairing;
pub mod push;
pub mod route;
