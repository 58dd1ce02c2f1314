//! Whom a connection or a request counts against.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address(IpAddr);

impl Address {
    /// A public IPv6 host can take any address in its /64, so that counts as one. A private /64 is a whole office.
    pub fn of(ip: IpAddr) -> Self {
        Self(match ip.to_canonical() {
            IpAddr::V6(ip) if !(ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local()) => {
                Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into()
            }
            ip => ip,
        })
    }

    /// The client of a proxy at this address. Only the last entry is the proxy's word: its client wrote the others.
    pub fn forwarding_for(self, header: Option<&str>) -> Self {
        let last = header.filter(|_| self.0.is_loopback()).and_then(|list| list.rsplit(',').next()).map(str::trim);
        last.and_then(|entry| entry.parse().or_else(|_| entry.parse().map(|with_port: SocketAddr| with_port.ip())).ok())
            .map_or(self, Self::of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        Address::of(text.parse().unwrap())
    }

    #[test]
    fn only_public_ipv6_is_grouped() {
        assert_eq!(address("2001:db8::1"), address("2001:db8::ffff:2"));
        assert_ne!(address("2001:db8::1"), address("2001:db8:0:1::1"));
        assert_ne!(address("fd00::1"), address("fd00::2"));
        assert_eq!(address("::ffff:192.0.2.1"), address("192.0.2.1"));
    }

    #[test]
    fn only_the_last_entry_from_a_loopback_proxy_counts() {
        let header = Some("192.0.2.1, 192.0.2.2:4711");
        assert_eq!(address("::1").forwarding_for(header), address("192.0.2.2"));
        assert_eq!(address("192.0.2.9").forwarding_for(header), address("192.0.2.9"));
        assert_eq!(address("127.0.0.1").forwarding_for(Some("unknown")), address("127.0.0.1"));
    }
}
