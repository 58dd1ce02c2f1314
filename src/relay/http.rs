//! The HTTP client for relays and push services: every step has a deadline, and no redirect is followed.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, NextTimeout, TcpConnector};
use ureq::{Agent, Proxy};

use super::proxy;
use super::tls::TlsConnector;
use crate::config::url;
use crate::error::{Error, Result};

const STEP_LIMIT: Option<Duration> = Some(Duration::from_secs(3));
/// A quiet stream wakes this often, to see whether the computer has slept.
const READ_LIMIT: Duration = Duration::from_secs(5);
const BUFFER_BYTES: usize = 8 << 10;

pub fn agent(address: &str, fingerprint: Option<&[u8]>, proxy: Option<Proxy>) -> Agent {
    let config = Config::builder()
        .proxy(proxy)
        .user_agent(concat!("ccn/", env!("CARGO_PKG_VERSION")))
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_resolve(STEP_LIMIT)
        .timeout_connect(STEP_LIMIT)
        .timeout_recv_response(STEP_LIMIT)
        .timeout_per_write(STEP_LIMIT)
        .timeout_per_read(Some(READ_LIMIT))
        .input_buffer_size(BUFFER_BYTES)
        .output_buffer_size(BUFFER_BYTES)
        .build();
    let tls = TlsConnector::new(fingerprint.map(|hash| (url::host(address), hash.to_vec())));
    let connector = ConnectProxyConnector::default().chain(TcpConnector::default()).chain(tls);
    Agent::with_parts(config, connector, LiteralFirst(DefaultResolver::default()))
}

pub fn public_agent(address: &str) -> Result<Agent> {
    Ok(agent(address, None, proxy::for_url(address)?))
}

pub fn cannot_reach(address: &str, error: &ureq::Error) -> Error {
    let cause = match error {
        ureq::Error::Timeout(_) => "it did not answer in time".into(),
        ureq::Error::Io(error) => error.to_string(),
        other => other.to_string(),
    };
    let hint = if cause.contains("fingerprint") {
        "if the relay has a new certificate, pair again"
    } else if cause.contains("certificate") {
        "name a private authority in SSL_CERT_FILE, or pair with --fingerprint for a self-signed relay"
    } else {
        "check the address, the network and HTTPS_PROXY"
    };
    Error::new(format!("cannot reach {}: {cause}", url::origin(address))).hint(hint)
}

/// The default resolver starts a thread to keep its deadline, even for an address that needs no look-up.
#[derive(Debug)]
struct LiteralFirst(DefaultResolver);

impl Resolver for LiteralFirst {
    fn resolve(&self, uri: &Uri, config: &Config, limit: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let literal = uri.host().and_then(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().ok());
        let Some((address, port)) = literal.zip(uri.port_u16()) else { return self.0.resolve(uri, config, limit) };
        let mut found = self.empty();
        found.push(SocketAddr::new(address, port));
        Ok(found)
    }
}
