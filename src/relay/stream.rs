//! Following topics on a relay that may drop the connection, lose a message or send one twice.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use miniserde::{Deserialize, json};
use ureq::http::Response;
use ureq::{Body, BodyReader};

use super::{Failure, Relay};
use crate::clock::Stopwatch;

const MAX_LINE_BYTES: u64 = 32 << 10;
/// Two missed keepalives.
const LONGEST_SILENCE: Duration = Duration::from_secs(100);
/// Longer than ntfy keeps a new message out of its cache.
const CACHE_DELAY: Duration = Duration::from_secs(2);
const REMEMBERED_IDS: usize = 512;

#[derive(Deserialize, Clone)]
pub struct Message {
    pub id: String,
    /// Unix seconds, by the relay's clock.
    pub time: u64,
    pub event: String,
    pub topic: Option<String>,
    pub message: Option<String>,
}

impl Message {
    pub fn topic(&self) -> &str {
        self.topic.as_deref().unwrap_or_default()
    }

    pub fn text(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }
}

/// A response's body, as one event a line.
pub struct Lines<R = BodyReader<'static>> {
    reader: BufReader<R>,
    patience: Duration,
}

impl Lines {
    pub(super) fn new(response: Response<Body>) -> Self {
        Lines::from_reader(response.into_body().into_reader())
    }

    pub(super) fn endless(response: Response<Body>) -> Self {
        Self { patience: LONGEST_SILENCE, ..Self::new(response) }
    }
}

impl<R: Read> Lines<R> {
    pub fn from_reader(reader: R) -> Self {
        Self { reader: BufReader::with_capacity(2048, reader), patience: Duration::ZERO }
    }

    /// `None` at the end. An error for silence, a broken connection, or a line that is no event.
    #[expect(clippy::result_unit_err, reason = "every cause has the same remedy: connect again")]
    pub fn next_message(&mut self) -> Result<Option<Message>, ()> {
        let (mut line, silence) = (Vec::new(), Stopwatch::start());
        loop {
            let room = MAX_LINE_BYTES - line.len() as u64;
            match (&mut self.reader).take(room).read_until(b'\n', &mut line) {
                Ok(_) if line.is_empty() => return Ok(None),
                Ok(_) => return json::from_str(&String::from_utf8_lossy(&line)).map(Some).map_err(drop),
                Err(error) if is_timeout(&error) && silence.elapsed() < self.patience => {}
                Err(_) => return Err(()),
            }
        }
    }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.get_ref().and_then(|inner| inner.downcast_ref()), Some(ureq::Error::Timeout(_)))
}

pub enum Heard {
    /// The stream is open, at this time by the relay's clock.
    Open {
        relay_time: u64,
        again: bool,
    },
    Message(Message),
    Trouble(Failure),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Only replies to something that is being published at the same time matter.
    Now,
    /// What was published in this span before matters too.
    Past(Duration),
}

/// Follows `topics` on a thread until the process ends. Each message is heard once.
pub fn follow(relay: Relay, topics: String, start: Start, hear: impl FnMut(Heard) + Send + 'static) {
    let reach = if let Start::Past(span) = start { span } else { Duration::from_secs(10) };
    let ear = Mutex::new(Ear { hear: Box::new(hear), seen: VecDeque::new() });
    let follower = Arc::new(Follower { relay, topics, reach, begun: Stopwatch::start(), ear });
    thread::spawn(move || {
        let (mut outages, mut again) = (0, false);
        loop {
            let (connected, newest) = (Stopwatch::start(), follower.newest_id());
            let failure = follower.listen(again, again || start != Start::Now);
            // Only a relay that drops at once, with nothing new said, is asked less and less often.
            if connected.elapsed() > Duration::from_secs(10) || follower.newest_id() != newest {
                outages = 0;
            }
            let pause = failure.next_pause(&mut outages);
            follower.tell(Heard::Trouble(failure));
            thread::sleep(pause);
            again = true;
        }
    });
}

struct Follower {
    relay: Relay,
    topics: String,
    reach: Duration,
    begun: Stopwatch,
    ear: Mutex<Ear>,
}

struct Ear {
    hear: Box<dyn FnMut(Heard) + Send>,
    seen: VecDeque<String>,
}

impl Follower {
    /// A span, unlike a time or an id, means the same whatever the relay's clock says or its cache has dropped.
    fn since(&self) -> String {
        format!("{}s", (self.reach + self.begun.elapsed()).as_secs() + 1)
    }

    fn newest_id(&self) -> Option<String> {
        self.ear.lock().ok()?.seen.back().cloned()
    }

    fn listen(self: &Arc<Self>, again: bool, may_have_missed: bool) -> Failure {
        let mut lines = match self.relay.open_stream(&self.topics, &self.since()) {
            Ok(lines) => lines,
            Err(failure) => return failure,
        };
        while let Ok(Some(message)) = lines.next_message() {
            if message.event == "open" {
                self.tell(Heard::Open { relay_time: message.time, again });
                if may_have_missed {
                    let follower = self.clone();
                    thread::spawn(move || follower.catch_up());
                }
            } else {
                self.tell(Heard::Message(message));
            }
        }
        Failure::Down(crate::error::Error::new(format!("the stream from {} broke off", self.relay.address.url)))
    }

    fn catch_up(&self) {
        thread::sleep(CACHE_DELAY);
        for message in self.relay.poll(&self.topics, &format!("since={}", self.since())).unwrap_or_default() {
            self.tell(Heard::Message(message));
        }
    }

    fn tell(&self, heard: Heard) {
        let Ok(mut ear) = self.ear.lock() else { return };
        if let Heard::Message(message) = &heard {
            if message.event != "message" || ear.seen.contains(&message.id) {
                return;
            }
            if ear.seen.len() == REMEMBERED_IDS {
                ear.seen.pop_front();
            }
            ear.seen.push_back(message.id.clone());
        }
        (ear.hear)(heard);
    }
}
