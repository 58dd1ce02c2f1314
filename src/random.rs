//! The system's random numbers.

use ring::rand::{SecureRandom, SystemRandom};

use crate::encoding::hex;

/// Panics when the system has no entropy to give: nothing that ccn does is safe without it.
pub fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the system gives random numbers");
    bytes
}

/// A name that nobody can guess.
pub fn id() -> String {
    hex(&bytes::<16>())
}
