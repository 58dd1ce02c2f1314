//! Relays: the client for any of them, and the built-in server.

mod backoff;
pub mod built_in;
mod client;
mod failure;
pub mod http;
pub mod proxy;
pub mod server;
pub mod stream;
mod tls;

use miniserde::{Deserialize, Serialize};

pub use self::backoff::Backoff;
pub use self::client::{Letter, Relay};
pub use self::failure::{Failure, Patience};
use crate::encoding::{Bytes, from_hex, hex};

pub const PUBLIC_URL: &str = "https://ntfy.sh";

/// All that it takes to reach a relay.
#[derive(Serialize, Deserialize, Clone, PartialEq, Default)]
pub struct Address {
    pub url: String,
    /// The hash of the one certificate to trust.
    pub fingerprint: Option<Bytes>,
    pub token: Option<String>,
    /// Whether this computer runs it, and so can start it.
    pub built_in: bool,
}

impl Address {
    pub fn at(url: &str) -> Self {
        Self { url: url.into(), ..Default::default() }
    }
}

/// `AB:CD:…`, as browsers show it.
pub fn fingerprint_text(fingerprint: &[u8]) -> String {
    fingerprint.chunks(1).map(|byte| hex(byte).to_uppercase()).collect::<Vec<_>>().join(":")
}

pub fn parse_fingerprint(text: &str) -> Option<Bytes> {
    from_hex(&text.replace([':', ' '], "")).filter(|bytes| bytes.len() == 32).map(Bytes)
}
