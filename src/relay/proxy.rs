//! Which proxy an address goes through.
//!
//! ureq's own reading of the environment would send loopback through a proxy, and would connect directly when the
//! proxy is one that it cannot use.

use std::net::IpAddr;

use ureq::{Proxy, ProxyProtocol};

use crate::config::url;
use crate::error::{Error, Result};
use crate::home::variable;

/// The variables that a connection depends on.
pub const ENVIRONMENT: &[&str] =
    &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"];

pub fn for_url(address: &str) -> Result<Option<Proxy>> {
    let named = ENVIRONMENT[..4].iter().find_map(|name| Some((name, variable(name)?)));
    let exceptions = variable("no_proxy").or_else(|| variable("NO_PROXY")).unwrap_or_default();
    let Some((name, value)) = named.filter(|_| !url::is_loopback(address) && !is_excepted(address, &exceptions)) else {
        return Ok(None);
    };
    let usable = |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
    // The value may hold a password, so it stays out of the message.
    let refusal = || Error::new(format!("cannot use the proxy in {name}")).hint("name an http:// or https:// proxy");
    Proxy::new(value.trim()).ok().filter(usable).map(Some).ok_or_else(refusal)
}

/// As curl reads the list: a name covers its subdomains, and an address may have a prefix length.
fn is_excepted(address: &str, exceptions: &str) -> bool {
    let host = url::host(address);
    let port = address.parse::<ureq::http::Uri>().ok().and_then(|uri| uri.port_u16()).unwrap_or(443);
    exceptions.split([',', ' ']).filter(|entry| !entry.is_empty()).any(|entry| {
        let entry = entry.to_ascii_lowercase();
        let name = entry.strip_suffix(&format!(":{port}")).filter(|name| name.ends_with(']') || !name.contains(':'));
        let name = name.unwrap_or(&entry).trim_matches(['*', '.', '[', ']']);
        entry == "*" || host == name || host.ends_with(&format!(".{name}")) || is_in_network(&host, name) == Some(true)
    })
}

fn is_in_network(host: &str, network: &str) -> Option<bool> {
    let (base, length) = network.split_once('/')?;
    let (host, base, width): (u128, u128, u32) = match (host.parse().ok()?, base.parse().ok()?) {
        (IpAddr::V4(host), IpAddr::V4(base)) => (host.to_bits().into(), base.to_bits().into(), 32),
        (IpAddr::V6(host), IpAddr::V6(base)) => (host.to_bits(), base.to_bits(), 128),
        _ => return None,
    };
    Some((host ^ base).checked_shr(width.checked_sub(length.parse().ok()?)?).unwrap_or(0) == 0)
}

#[cfg(test)]
mod tests {
    use super::is_excepted;

    #[test]
    fn exceptions_read_as_in_curl() {
        for list in ["corp.test", "a.test, .corp.test", "*.CORP.test", "relay.corp.test:8443", "*"] {
            assert!(is_excepted("https://relay.corp.test:8443", list), "{list}");
        }
        for list in ["", "orp.test", "relay.corp.test:443", "10.0.0.0/8"] {
            assert!(!is_excepted("https://relay.corp.test:8443", list), "{list}");
        }
        assert!(is_excepted("https://10.2.3.4", "10.0.0.0/8") && !is_excepted("https://11.2.3.4", "10.0.0.0/8"));
        assert!(is_excepted("https://[fd00::1]", "fd00::/8"));
    }
}
