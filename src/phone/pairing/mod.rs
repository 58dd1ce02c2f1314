//! Pairing: a key exchange on a topic that a link's secret, or six digits, leads both sides to.

pub mod guest;
pub mod host;
pub mod link;

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::envelope::{Direction, Opener, Seal};
use super::keys::{self, Channel};
use super::message::Payload;
use crate::clock::Stopwatch;
use crate::error::{Error, Result};
use crate::relay::stream::{self, Heard, Start};
use crate::relay::{Failure, Relay};

pub const LIFE: Duration = Duration::from_secs(600);

/// The messages of one topic, to be waited for.
pub(super) struct Mail {
    heard: Receiver<Heard>,
    stopwatch: Stopwatch,
}

impl Mail {
    pub fn follow(relay: &Relay, topic: &str) -> Self {
        let (sender, heard) = mpsc::channel();
        stream::follow(relay.clone(), topic.into(), Start::Past(LIFE), move |each| drop(sender.send(each)));
        Self { heard, stopwatch: Stopwatch::start() }
    }

    /// Hands each message to `take` until it gives something. It also gets `None` many times a second, to look
    /// around. Returns `None` once `limit` has passed since the topic was first followed.
    pub fn until<T>(
        &self,
        limit: Duration,
        mut take: impl FnMut(Option<&str>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        while self.stopwatch.elapsed() < limit {
            let taken = match self.heard.recv_timeout(Duration::from_millis(50)) {
                Ok(Heard::Message(message)) => take(Some(message.text()))?,
                Ok(Heard::Trouble(Failure::Unauthorized(error))) => return Err(error),
                _ => take(None)?,
            };
            if taken.is_some() {
                return Ok(taken);
            }
        }
        Ok(None)
    }
}

struct Meeting {
    relay: Relay,
    secret: Vec<u8>,
    topic: String,
    ours: Seal,
    mail: Mail,
    from_computer: Opener,
    from_phone: Opener,
}

impl Meeting {
    fn attend(relay: &Relay, secret: &[u8], speaking: Direction) -> Self {
        let (channel, topic) = (Channel::derive(secret, &[]), keys::topic(secret, &[], "meeting topic"));
        Self {
            relay: relay.clone(),
            secret: secret.into(),
            mail: Mail::follow(relay, &topic),
            topic,
            ours: channel.seal(speaking),
            from_computer: channel.seal(Direction::Down).opener(),
            from_phone: channel.seal(Direction::Up).opener(),
        }
    }

    fn say(&self, payload: &impl Payload) -> Result<()> {
        self.relay.send_soon(|| self.ours.letters(&self.topic, payload.encode().as_bytes()))
    }
}

fn already_used() -> Error {
    Error::new("this link or code has been used already").hint("each works once: start pairing again")
}
