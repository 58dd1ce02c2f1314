//! How often each address may make a request.

use std::collections::HashMap;
use std::time::Instant;

use super::address::Address;
use super::limits::{REQUEST_BURST, REQUEST_INTERVAL};

const TIDY_AT: usize = 1024;

/// For each address, the time at which its allowance will be whole again.
#[derive(Default)]
pub struct Rates(HashMap<Address, Instant>);

impl Rates {
    pub fn allow(&mut self, address: Address, now: Instant) -> bool {
        // To stay in the table an address must outrun its allowance, so the relay's own speed bounds its size.
        if self.0.len() >= TIDY_AT && !self.0.contains_key(&address) {
            self.0.retain(|_, whole_at| *whole_at > now);
        }
        let whole_at = self.0.entry(address).or_insert(now);
        let after_this = (*whole_at).max(now) + REQUEST_INTERVAL;
        let allowed = after_this <= now + REQUEST_INTERVAL * REQUEST_BURST;
        if allowed {
            *whole_at = after_this;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn address(number: u32) -> Address {
        Address::of(Ipv4Addr::from_bits(number).into())
    }

    #[test]
    fn a_spent_burst_comes_back_one_request_at_a_time() {
        let (mut rates, now) = (Rates::default(), Instant::now());
        assert!((0..REQUEST_BURST).all(|_| rates.allow(address(1), now)));
        assert!(!rates.allow(address(1), now));
        assert!(rates.allow(address(2), now));
        assert!(rates.allow(address(1), now + REQUEST_INTERVAL));
        assert!(!rates.allow(address(1), now + REQUEST_INTERVAL));
    }

    #[test]
    fn passers_by_are_forgotten() {
        let (mut rates, start) = (Rates::default(), Instant::now());
        assert!((0..10_000).all(|number| rates.allow(address(number), start + REQUEST_INTERVAL * number)));
        assert!(rates.0.len() <= TIDY_AT);
    }
}
