//! This terminal as a phone: the cards that are open, and answering one.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use miniserde::{Deserialize, Serialize, json};

use super::envelope::Opener;
use super::handset::Computer;
use super::message::{self, CardHeader, Closed, Payload, Reply};
use crate::clock::{self, Stopwatch};
use crate::encoding::Bytes;
use crate::error::{Error, Result};
use crate::files;
use crate::home::{Home, Stored};
use crate::prompt::{Answer, Card};
use crate::relay::Relay;
use crate::relay::stream::{self, Heard, Message, Start};

/// After how many seconds an unconfirmed answer is sent again, and last, given up.
const SCHEDULE: [u64; 3] = [3, 8, 30];
const OPENING_LIMIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Received {
    pub id: String,
    pub card: Card,
    hash: Bytes,
    source: usize,
    /// Unix seconds, by the relay's clock.
    expires: u64,
}

struct Source {
    computer: Computer,
    relay: Relay,
    opener: Opener,
    /// The relay's clock less ours, once its stream has opened.
    clock_offset: Option<i64>,
    is_removed: bool,
}

/// A relay may take a second to store a `closed`, and the next `ccn answer` must not find that card open.
#[derive(Serialize, Deserialize, Default)]
struct Answered {
    ids: Vec<String>,
}

pub struct Inbox {
    home: Home,
    sources: Vec<Source>,
    heard: Receiver<(usize, Heard)>,
    cards: Vec<Received>,
    closed: BTreeMap<String, Option<Closed>>,
    /// Computers that could not be reached at the start, while others could.
    pub problems: Vec<Error>,
}

impl Inbox {
    /// Returns once it holds all that the relays have stored.
    pub fn open(home: &Home) -> Result<Self> {
        let (sender, heard) = mpsc::channel();
        let closed = remember(home, None).into_iter().map(|id| (id, None)).collect();
        let mut inbox =
            Self { home: home.clone(), sources: Vec::new(), heard, cards: Vec::new(), closed, problems: Vec::new() };
        for computer in Computer::all(home)? {
            inbox.add(computer, sender.clone());
        }
        let opening = Stopwatch::start();
        let opened = |inbox: &Self| inbox.sources.iter().filter(|source| source.clock_offset.is_some()).count();
        while opened(&inbox) + inbox.problems.len() < inbox.sources.len() && opening.elapsed() < OPENING_LIMIT {
            inbox.wait(OPENING_LIMIT / 10)?;
        }
        inbox.wait(Duration::ZERO)?;
        if inbox.problems.len() == inbox.sources.len() { Err(inbox.problems.remove(0)) } else { Ok(inbox) }
    }

    fn add(&mut self, computer: Computer, sender: Sender<(usize, Heard)>) {
        let (index, relay) = (self.sources.len(), Relay::new(&self.home, &computer.relay));
        let topic = computer.channel.down_topic.clone();
        // A stream does not mark where its stored messages end, so those are polled for first.
        let stored = relay.poll(&topic, "since=all");
        let reach = Duration::from_secs(if stored.is_ok() { 5 } else { 86_400 });
        stream::follow(relay.clone(), topic, Start::Past(reach), move |heard| drop(sender.send((index, heard))));
        self.sources.push(Source { opener: computer.opener(), computer, relay, clock_offset: None, is_removed: false });
        match stored {
            Ok(messages) => messages.iter().for_each(|message| self.take(index, message)),
            Err(failure) => self.problems.push(failure.into()),
        }
    }

    /// Takes in what arrives within `limit`, and returns after the first thing that does.
    pub fn wait(&mut self, limit: Duration) -> Result<()> {
        if self.sources.iter().all(|source| source.is_removed) {
            let hint = "run `ccn pair` on the computer, then `ccn answer --pair LINK` here";
            return Err(Error::new("this terminal is not paired with any computer").hint(hint));
        }
        let arrived: Vec<_> = self.heard.recv_timeout(limit).into_iter().chain(self.heard.try_iter()).collect();
        for (index, heard) in arrived {
            match heard {
                Heard::Open { relay_time, .. } => {
                    self.sources[index].clock_offset = Some(relay_time as i64 - clock::unix_seconds() as i64);
                }
                Heard::Message(message) => self.take(index, &message),
                Heard::Trouble(_) => {}
            }
        }
        Ok(())
    }

    fn take(&mut self, index: usize, message: &Message) {
        let source = &mut self.sources[index];
        let Some(payload) = source.opener.open(message.text()).and_then(|bytes| String::from_utf8(bytes).ok()) else {
            return;
        };
        if let Some((header, card)) = payload.split_once('\n') {
            if let (Some(header), Ok(parsed)) = (CardHeader::decode(header), json::from_str(card)) {
                let expires = message.time.saturating_add(header.ttl);
                if self.cards.iter().all(|known| known.id != header.id) {
                    self.cards.push(Received {
                        id: header.id,
                        card: parsed,
                        hash: Bytes::sha256(card),
                        source: index,
                        expires,
                    });
                }
            }
        } else if let Some(closed) = Closed::decode(&payload) {
            self.cards.retain(|received| received.id != closed.id);
            self.closed.entry(closed.id.clone()).or_default().get_or_insert(closed);
        } else if message::is_type(&payload, message::REMOVED) {
            source.is_removed = true;
            let _ = source.computer.forget(&self.home);
        }
    }

    pub fn seconds_left(&self, received: &Received) -> u64 {
        let offset = self.sources[received.source].clock_offset.unwrap_or(0);
        received.expires.saturating_sub(clock::unix_seconds().saturating_add_signed(offset))
    }

    pub fn is_open(&self, received: &Received) -> bool {
        !self.closed.contains_key(&received.id)
            && !self.sources[received.source].is_removed
            && self.seconds_left(received) > 0
    }

    /// Oldest first, notices included.
    pub fn open_cards(&self) -> impl Iterator<Item = &Received> {
        self.cards.iter().filter(|received| self.is_open(received))
    }

    pub fn closing_of(&self, id: &str) -> Option<&Closed> {
        self.closed.get(id)?.as_ref()
    }

    /// Returns how the prompt ended, and whether this answer is what ended it.
    pub fn answer(&mut self, received: &Received, answer: Answer) -> Result<(Closed, bool)> {
        let (reply, stopwatch) = (Reply::new(&received.id, &received.hash, answer), Stopwatch::start());
        for until in &SCHEDULE {
            let Source { computer, relay, .. } = &self.sources[received.source];
            // An answer that the relay took without saying so may still be confirmed.
            let sent = computer.send(relay, &computer.channel.up_topic, &reply.encode());
            while let Some(left) = Duration::from_secs(*until).checked_sub(stopwatch.elapsed()) {
                self.wait(left)?;
                if let Some(closed) = self.closing_of(&received.id) {
                    remember(&self.home, Some(&received.id));
                    return Ok((closed.clone(), closed.nonce == reply.nonce));
                }
            }
            if Some(until) == SCHEDULE.last() {
                sent?;
            }
        }
        Err(Error::new("the computer did not confirm the answer")
            .hint("it may be asleep or offline; see `ccn log` there"))
    }
}

fn remember(home: &Home, id: Option<&str>) -> Vec<String> {
    files::revise(&home.path(Stored::Scratch).join("answered.json"), |answered: &mut Answered| {
        answered.ids.splice(..0, id.map(String::from));
        answered.ids.truncate(64);
        answered.ids.clone()
    })
}
