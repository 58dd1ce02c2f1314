//! The stored messages, and who pays for them.
//!
//! A message counts against the address that published it. A publisher is never refused: room is made at its own
//! expense, or at that of whoever holds more.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::address::Address;
use super::event::Event;
use super::limits::{MESSAGE_SECONDS, STORED_BYTES, TOPICS};
use super::route::{Query, Since};

/// What a message costs beside its line, in the tables below and in the allocator.
const OVERHEAD_BYTES: usize = 256;
/// A reader takes about this much at a time: one TLS record.
const BATCH_BYTES: usize = 12 * 1024;

#[derive(Default)]
pub struct Store {
    /// Each topic's messages by serial number, which orders them across topics too.
    topics: HashMap<String, BTreeMap<u64, Event>>,
    last_serial: u64,
    shares: HashMap<Address, Share>,
    bytes: usize,
    /// A topic counts once for each address that has messages in it.
    holdings: usize,
}

/// What one address has stored, by topic.
#[derive(Default)]
struct Share {
    bytes: usize,
    holdings: HashMap<String, Holding>,
}

#[derive(Default)]
struct Holding {
    bytes: usize,
    serials: VecDeque<u64>,
}

/// A reader's place. Readers have no queue of their own, so a slow one costs no memory.
pub struct Cursor {
    pub topics: Vec<String>,
    /// For each topic, the first serial number not read yet.
    next: Vec<u64>,
    only_id: Option<String>,
}

impl Store {
    pub fn add(&mut self, publisher: Address, topic: &str, message: Event) {
        let cost = cost(&message);
        self.last_serial += 1;
        self.topics.entry(topic.to_owned()).or_default().insert(self.last_serial, message);
        let share = self.shares.entry(publisher).or_default();
        let holding = share.holdings.entry(topic.to_owned()).or_default();
        self.holdings += usize::from(holding.serials.is_empty());
        holding.serials.push_back(self.last_serial);
        holding.bytes += cost;
        share.bytes += cost;
        self.bytes += cost;

        while let Some((address, topic)) = self.excess(publisher) {
            self.remove_oldest(address, &topic);
        }
    }

    /// Where a message must go from, if a limit is passed. Too many bytes cost the fullest topic, so that a flood
    /// eats itself even when it shares an address with a phone. Too many topics cost the one longest unused.
    fn excess(&self, publisher: Address) -> Option<(Address, String)> {
        let fullest = |(address, share): (&Address, &Share)| {
            Some((*address, share.holdings.iter().max_by_key(|(_, holding)| holding.bytes)?.0.clone()))
        };
        let stalest = |(address, share): (&Address, &Share)| {
            Some((*address, share.holdings.iter().min_by_key(|(_, holding)| holding.serials.back())?.0.clone()))
        };
        let own = self.shares.get_key_value(&publisher)?;
        if own.1.holdings.len() > TOPICS.per_address {
            stalest(own)
        } else if own.1.bytes > STORED_BYTES.per_address {
            fullest(own)
        } else if self.holdings > TOPICS.in_all {
            stalest(self.shares.iter().max_by_key(|&(address, share)| (share.holdings.len(), *address != publisher))?)
        } else if self.bytes > STORED_BYTES.in_all {
            fullest(self.shares.iter().max_by_key(|&(address, share)| (share.bytes, *address != publisher))?)
        } else {
            None
        }
    }

    fn remove_oldest(&mut self, address: Address, topic: &str) -> Option<()> {
        let share = self.shares.get_mut(&address)?;
        let holding = share.holdings.get_mut(topic)?;
        let messages = self.topics.get_mut(topic)?;
        let cost = cost(&messages.remove(&holding.serials.pop_front()?)?);
        holding.bytes -= cost;
        share.bytes -= cost;
        self.bytes -= cost;
        if messages.is_empty() {
            self.topics.remove(topic);
        }
        if holding.serials.is_empty() {
            share.holdings.remove(topic);
            self.holdings -= 1;
        } else if holding.serials.len() < holding.serials.capacity() / 4 {
            holding.serials.shrink_to_fit();
        }
        if share.holdings.is_empty() {
            self.shares.remove(&address);
        } else if share.holdings.len() < share.holdings.capacity() / 4 {
            share.holdings.shrink_to_fit();
        }
        Some(())
    }

    pub fn expire(&mut self, now: u64) {
        let mut expired = Vec::new();
        for (&address, share) in &self.shares {
            for (topic, holding) in &share.holdings {
                let is_old = |serial: &&u64| self.topics[topic][serial].time + MESSAGE_SECONDS <= now;
                expired.extend(holding.serials.iter().take_while(is_old).map(|_| (address, topic.clone())));
            }
        }
        for (address, topic) in expired {
            self.remove_oldest(address, &topic);
        }
    }

    pub fn cursor(&self, Query { topics, since, id }: Query) -> Cursor {
        let stored = |topic: &String| self.topics.get(topic).into_iter().flatten();
        let after_id = match &since {
            Since::Id(id) => topics.iter().flat_map(stored).rfind(|(_, message)| message.id == id.as_bytes()),
            _ => None,
        };
        let start = |topic| {
            let first = match since {
                Since::Id(_) => return after_id.map_or(0, |(serial, _)| serial + 1),
                Since::None => None,
                Since::Latest => stored(topic).next_back(),
                Since::Time(time) => stored(topic).rev().take_while(|(_, message)| message.time >= time).last(),
            };
            first.map_or(self.last_serial + 1, |(&serial, _)| serial)
        };
        Cursor { next: topics.iter().map(start).collect(), topics, only_id: id }
    }

    /// The cursor's next few messages, in the order of their arrival. Empty when it has read them all.
    pub fn read(&self, cursor: &mut Cursor) -> String {
        let wanted = |message: &Event| cursor.only_id.as_ref().is_none_or(|id| message.id == id.as_bytes());
        let mut unread: Vec<_> = (cursor.topics.iter().zip(&mut cursor.next))
            .filter_map(|(topic, next)| {
                let messages = self.topics.get(topic)?.range(*next..).filter(|(_, message)| wanted(message));
                Some((messages.peekable(), next))
            })
            .collect();

        let mut lines = String::new();
        while lines.len() < BATCH_BYTES {
            let heads = unread.iter_mut().filter_map(|(messages, next)| Some((*messages.peek()?.0, messages, next)));
            let Some((serial, messages, next)) = heads.min_by_key(|(serial, ..)| *serial) else {
                // What the filter passed over need not be looked at again.
                unread.into_iter().for_each(|(_, next)| *next = self.last_serial + 1);
                break;
            };
            lines.extend(messages.next().map(|(_, message)| &*message.line));
            **next = serial + 1;
        }
        lines
    }
}

fn cost(message: &Event) -> usize {
    message.line.len() + OVERHEAD_BYTES
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use nanorand::{Rng, WyRand};

    use super::*;

    fn add(store: &mut Store, address: u32, topic: &str, text: &str, time: u64) {
        let message = Event::message(topic, text.as_bytes(), time).unwrap();
        store.add(Address::of(Ipv4Addr::from_bits(address).into()), topic, message);
    }

    fn stored(store: &Store, topic: &str) -> String {
        store.read(&mut store.cursor(Query { topics: vec![topic.into()], since: Since::Time(0), id: None }))
    }

    #[test]
    fn a_message_is_kept_twelve_hours() {
        let mut store = Store::default();
        add(&mut store, 1, "a", "early", 0);
        add(&mut store, 1, "a", "late", 1);
        store.expire(12 * 3600 - 1);
        assert!(stored(&store, "a").contains("early"));
        store.expire(12 * 3600);
        assert!(!stored(&store, "a").contains("early") && stored(&store, "a").contains("late"));
    }

    #[test]
    fn floods_stay_within_the_limits_and_spare_a_small_user() {
        let (mut store, mut random) = (Store::default(), WyRand::new_seed(7));
        add(&mut store, 0, "phone", "card", 0);
        let large = "x".repeat(4000);
        for _ in 0..25_000 {
            let flooder = random.generate_range(1..=6);
            add(&mut store, flooder, ["phone", "a", "b"][random.generate_range(0..3)], &large, 0);
            assert!(store.bytes <= STORED_BYTES.in_all);
        }
        for topic in 0..TOPICS.in_all + 500 {
            add(&mut store, random.generate_range(10..40), &topic.to_string(), "x", 0);
            assert!(store.topics.len() <= TOPICS.in_all);
        }
        assert!(stored(&store, "phone").contains("card"));

        store.expire(MESSAGE_SECONDS);
        assert_eq!((store.bytes, store.holdings, store.topics.len(), store.shares.len()), (0, 0, 0, 0));
    }
}
