//! Shares a limited number of sockets among addresses. A newcomer always gets a seat, at the expense of whoever has
//! the most, so holding connections open keeps nobody else out.

use std::collections::{BTreeMap, HashMap};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use super::address::Address;
use super::limits::Quota;
use super::lock;

pub struct Seats {
    quota: Quota,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// Each address's sockets by ticket, and so by age.
    shares: HashMap<Address, BTreeMap<u64, Arc<TcpStream>>>,
    taken: usize,
    last_ticket: u64,
}

/// Given back when dropped.
pub struct Seat {
    seats: Arc<Seats>,
    address: Address,
    ticket: u64,
}

impl Seats {
    pub fn new(quota: Quota) -> Arc<Self> {
        Arc::new(Self { quota, table: Mutex::default() })
    }

    pub fn take(self: &Arc<Self>, address: Address, socket: &Arc<TcpStream>) -> Seat {
        let mut table = lock(&self.table);
        table.last_ticket += 1;
        table.taken += 1;
        let ticket = table.last_ticket;
        table.shares.entry(address).or_default().insert(ticket, Arc::clone(socket));
        if table.share_of(address) > self.quota.per_address {
            table.evict_oldest(address);
        } else if table.taken > self.quota.in_all {
            table.evict_from_largest_share();
        }
        Seat { seats: Arc::clone(self), address, ticket }
    }

    pub fn has_room_for(&self, address: Address) -> bool {
        lock(&self.table).share_of(address) < self.quota.per_address
    }

    pub fn largest_share(&self) -> usize {
        lock(&self.table).shares.values().map(BTreeMap::len).max().unwrap_or(0)
    }

    pub fn evict_one(&self) {
        lock(&self.table).evict_from_largest_share();
    }
}

impl Table {
    fn share_of(&self, address: Address) -> usize {
        self.shares.get(&address).map_or(0, BTreeMap::len)
    }

    fn oldest_of(&self, address: Address) -> Option<u64> {
        self.shares.get(&address)?.keys().next().copied()
    }

    fn evict_from_largest_share(&mut self) {
        let rank = |share: &BTreeMap<u64, _>| (share.len(), std::cmp::Reverse(share.keys().next().copied()));
        if let Some((&address, _)) = self.shares.iter().max_by_key(|(_, share)| rank(share)) {
            self.evict_oldest(address);
        }
    }

    /// The socket's owner sees it end, and closes it.
    fn evict_oldest(&mut self, address: Address) {
        if let Some(socket) = self.oldest_of(address).and_then(|ticket| self.vacate(address, ticket)) {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }

    fn vacate(&mut self, address: Address, ticket: u64) -> Option<Arc<TcpStream>> {
        let share = self.shares.get_mut(&address)?;
        let socket = share.remove(&ticket)?;
        if share.is_empty() {
            self.shares.remove(&address);
        }
        self.taken -= 1;
        Some(socket)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        lock(&self.seats.table).vacate(self.address, self.ticket);
    }
}
