//! Every limit of the relay. docs/relay.md lists them for its operator.

use std::time::Duration;

/// When all of it is in use, the address that has the most gives some up. So nobody can crowd out a smaller user.
#[derive(Clone, Copy)]
pub struct Quota {
    pub per_address: usize,
    pub in_all: usize,
}

/// Connections that are not streams. Each has a thread.
pub const CONNECTIONS: Quota = Quota { per_address: 1024, in_all: 2048 };
pub const STREAMS: Quota = Quota { per_address: 1024, in_all: 8192 };
pub const TOPICS: Quota = Quota { per_address: 2048, in_all: 16_384 };
pub const STORED_BYTES: Quota = Quota { per_address: 16 << 20, in_all: 64 << 20 };

pub const REQUEST_BURST: u32 = 20_000;
/// An address earns one more request each time that this passes.
pub const REQUEST_INTERVAL: Duration = Duration::from_millis(5);

pub const HEAD_BYTES: usize = 16 * 1024;
pub const HEADERS: usize = 100;
pub const MESSAGE_BYTES: usize = 4095;
pub const TOPIC_NAME_BYTES: usize = 64;
pub const TOPICS_PER_READ: usize = 100;

/// For the whole of a request, with the TLS handshake before it, and again for the whole of its response.
pub const TRANSFER_TIME: Duration = Duration::from_secs(10);
pub const IDLE_TIME: Duration = Duration::from_secs(120);
/// How long a stream's reader may leave its socket full.
pub const STALL_TIME: Duration = Duration::from_secs(10);
pub const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(45);
pub const MESSAGE_SECONDS: u64 = 12 * 60 * 60;
