//! The open streams. None has a thread: a publisher writes to their sockets, which never block.
//!
//! One caretaker thread does the rest. It feeds readers that have fallen behind, sends keepalives, expires messages,
//! and looks at every socket once a second to find the closed ones, since std cannot wait on many sockets at once.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::mem;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use super::address::Address;
use super::event::Event;
use super::limits::{KEEPALIVE_INTERVAL, STALL_TIME, STREAMS};
use super::lock;
use super::response::Framing;
use super::seats::{Seat, Seats};
use super::store::{Cursor, Store};
use super::wire::Wire;
use crate::clock;

const FEED_INTERVAL: Duration = Duration::from_millis(5);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(60);
/// A long backlog goes in turns, so that it delays nobody else.
const BATCHES_PER_TURN: usize = 16;

type Shared = Arc<Mutex<Stream>>;

/// A stream's lock is taken before the store's, and neither while the index is locked.
pub struct Streams {
    store: Arc<Mutex<Store>>,
    seats: Arc<Seats>,
    index: Mutex<Index>,
    has_work: Condvar,
}

#[derive(Default)]
struct Index {
    all: Vec<Shared>,
    by_topic: HashMap<String, Vec<Shared>>,
    behind: Vec<Shared>,
}

struct Stream {
    wire: Wire,
    framing: Framing,
    cursor: Cursor,
    state: State,
    /// When the socket last took all that it was given.
    sent_at: Instant,
    keepalive_at: Instant,
    _seat: Seat,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Current,
    /// It has more to send, and only the caretaker feeds it.
    Behind,
    Ended,
}

impl Streams {
    pub fn new(store: Arc<Mutex<Store>>) -> Self {
        Self { store, seats: Seats::new(STREAMS), index: Mutex::default(), has_work: Condvar::new() }
    }

    pub fn seats(&self) -> &Arc<Seats> {
        &self.seats
    }

    /// Takes over a connection that has been sent its `open` event.
    pub fn add(&self, reader: Address, mut wire: Wire, framing: Framing, cursor: Cursor) -> io::Result<()> {
        wire.never_block()?;
        let (now, topics, seat) = (Instant::now(), cursor.topics.clone(), self.seats.take(reader, wire.socket()));
        let keepalive_at = now + KEEPALIVE_INTERVAL;
        let stream = Stream { wire, framing, cursor, state: State::Current, sent_at: now, keepalive_at, _seat: seat };
        let stream = Arc::new(Mutex::new(stream));

        let mut index = lock(&self.index);
        if index.all.is_empty() {
            self.has_work.notify_one();
        }
        index.all.push(Arc::clone(&stream));
        for topic in topics {
            index.by_topic.entry(topic).or_default().push(Arc::clone(&stream));
        }
        drop(index);
        self.feed(stream, State::Current, now);
        Ok(())
    }

    /// Sends what is new in `topic` to its readers.
    pub fn deliver(&self, topic: &str) {
        let readers = lock(&self.index).by_topic.get(topic).cloned().unwrap_or_default();
        let now = Instant::now();
        // The newest first: the older ones may be closed, and not swept yet.
        readers.into_iter().rev().for_each(|stream| self.feed(stream, State::Current, now));
    }

    fn feed(&self, shared: Shared, if_state: State, now: Instant) {
        let mut stream = lock(&shared);
        if stream.state == if_state {
            stream.state = stream.catch_up(&self.store, now);
            if stream.state == State::Behind {
                drop(stream);
                let mut index = lock(&self.index);
                index.behind.push(shared);
                if index.behind.len() == 1 {
                    self.has_work.notify_one();
                }
            }
        }
    }

    pub fn tend_for_ever(&self) {
        let (mut swept_at, mut expired_at) = (Instant::now(), Instant::now());
        loop {
            let index = lock(&self.index);
            let pause = match (index.behind.is_empty(), index.all.is_empty()) {
                (false, _) => FEED_INTERVAL,
                (true, false) => SWEEP_INTERVAL.saturating_sub(swept_at.elapsed()),
                (true, true) => EXPIRY_INTERVAL,
            };
            drop(self.has_work.wait_timeout(index, pause));

            let now = Instant::now();
            self.feed_those_behind(now);
            if now >= swept_at + SWEEP_INTERVAL {
                self.sweep(now);
                swept_at = now;
            }
            if now >= expired_at + EXPIRY_INTERVAL {
                lock(&self.store).expire(clock::unix_seconds());
                expired_at = now;
            }
        }
    }

    fn feed_those_behind(&self, now: Instant) {
        let behind = mem::take(&mut lock(&self.index).behind);
        behind.into_iter().for_each(|stream| self.feed(stream, State::Behind, now));
    }

    /// Sends the keepalives that are due, and closes the streams that have ended. Returns how many it closed.
    pub fn sweep(&self, now: Instant) -> usize {
        // Held to the end, so that no new stream can have the address of an ended one.
        let all = lock(&self.index).all.clone();
        let mut ended = Vec::new();
        for shared in &all {
            let mut stream = lock(shared);
            // A reader has nothing more to say, so any input is taken as its leaving.
            if stream.state == State::Ended || !stream.wire.is_silent() {
                stream.state = State::Ended;
                ended.push(Arc::as_ptr(shared));
            } else if stream.state == State::Current && now >= stream.keepalive_at {
                stream.send_keepalive(now);
                drop(stream);
                self.feed(Arc::clone(shared), State::Current, now);
            }
        }
        if !ended.is_empty() {
            ended.sort_unstable();
            let is_open = |stream: &Shared| ended.binary_search(&Arc::as_ptr(stream)).is_err();
            let mut index = lock(&self.index);
            index.all.retain(is_open);
            index.behind.retain(is_open);
            index.by_topic.retain(|_, readers| {
                readers.retain(is_open);
                !readers.is_empty()
            });
        }
        ended.len()
    }
}

impl Stream {
    fn catch_up(&mut self, store: &Mutex<Store>, now: Instant) -> State {
        // The first round sends only what an earlier turn left over.
        let mut batch = Vec::new();
        for round in 0.. {
            match self.wire.send(&batch) {
                Ok(()) => self.sent_at = now,
                Err(error) if error.kind() == ErrorKind::WouldBlock && now < self.sent_at + STALL_TIME => break,
                Err(_) => return State::Ended,
            }
            if round == BATCHES_PER_TURN {
                break;
            }
            let lines = lock(store).read(&mut self.cursor);
            if lines.is_empty() {
                return State::Current;
            }
            batch.clear();
            self.framing.append(&mut batch, &lines);
        }
        State::Behind
    }

    /// A failure shows at the next `catch_up`, which finds the same bytes unsent.
    fn send_keepalive(&mut self, now: Instant) {
        (self.sent_at, self.keepalive_at) = (now, now + KEEPALIVE_INTERVAL);
        let mut bytes = Vec::new();
        self.framing.append(&mut bytes, &Event::signal("keepalive", &self.cursor.topics).line);
        let _ = self.wire.send(&bytes);
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::{TcpListener, TcpStream};

    use super::super::route::{Query, Since};
    use super::*;

    fn one_stream() -> (Streams, Address, TcpStream) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        client.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let (socket, peer) = listener.accept().unwrap();
        let (streams, address) = (Streams::new(Arc::default()), Address::of(peer.ip()));
        let cursor = lock(&streams.store).cursor(Query { topics: vec!["a".into()], since: Since::None, id: None });
        streams.add(address, Wire::new(socket, STALL_TIME), Framing::Close, cursor).unwrap();
        (streams, address, client)
    }

    fn publish(streams: &Streams, address: Address, text: &str) {
        lock(&streams.store).add(address, "a", Event::message("a", text.as_bytes(), 0).unwrap());
        streams.deliver("a");
    }

    #[test]
    fn a_keepalive_goes_every_45_seconds() {
        let start = Instant::now();
        let (streams, address, client) = one_stream();
        streams.sweep(start + Duration::from_secs(44));
        publish(&streams, address, "between");
        streams.sweep(Instant::now() + Duration::from_secs(45));

        let mut lines = BufReader::new(client).lines().map(Result::unwrap);
        assert!(lines.next().unwrap().contains("between"));
        assert!(lines.next().unwrap().ends_with(r#""event":"keepalive","topic":"a"}"#));
    }

    #[test]
    fn a_reader_that_stays_stalled_is_closed() {
        let (streams, address, _client) = one_stream();
        (0..4000).for_each(|_| publish(&streams, address, &"x".repeat(4000)));
        assert_eq!(streams.sweep(Instant::now()), 0);
        // The system may grow the socket's buffer a few times before it is really full.
        let is_closed_after = |waits| {
            streams.feed_those_behind(Instant::now() + STALL_TIME * waits);
            streams.sweep(Instant::now()) == 1
        };
        assert!((1..50).any(is_closed_after));
        assert_eq!(streams.seats.largest_share(), 0);
    }
}
