//! The JSON lines that readers get.

use super::limits::MESSAGE_SECONDS;
use super::response::Refusal;
use crate::{clock, random};

pub const ID_LENGTH: usize = 12;

pub struct Event {
    pub id: [u8; ID_LENGTH],
    pub time: u64,
    /// With its line feed.
    pub line: Box<str>,
}

impl Event {
    /// As in ntfy, white space around the text is dropped, and an empty message says "triggered".
    pub fn message(topic: &str, body: &[u8], time: u64) -> Result<Self, Refusal> {
        let text = str::from_utf8(body).map_err(|_| Refusal::NotAMessage)?.trim();
        let text = miniserde::json::to_string(if text.is_empty() { "triggered" } else { text });
        let expires = time + MESSAGE_SECONDS;
        Ok(Self::new(time, format_args!(r#""expires":{expires},"event":"message","topic":"{topic}","message":{text}"#)))
    }

    /// An `open` or a `keepalive`.
    pub fn signal(kind: &str, topics: &[String]) -> Self {
        Self::new(clock::unix_seconds(), format_args!(r#""event":"{kind}","topic":"{}""#, topics.join(",")))
    }

    fn new(time: u64, fields: std::fmt::Arguments) -> Self {
        const SYMBOLS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
        let id = random::bytes().map(|byte| SYMBOLS[usize::from(byte) % SYMBOLS.len()]);
        let line = format!("{{\"id\":\"{}\",\"time\":{time},{fields}}}\n", String::from_utf8_lossy(&id));
        // A copy of the exact size. Shrinking in place would leave a gap beside every stored message.
        Self { id, time, line: line.as_str().into() }
    }
}
