//! The addresses of relays and of the app.

use std::net::IpAddr;

use ureq::http::Uri;

/// The address with no final slash, if it is one that secrets may be sent to.
pub fn clean(typed: &str) -> Option<String> {
    let typed = if typed.contains("://") { typed.into() } else { format!("https://{typed}") };
    let uri: Uri = typed.parse().ok()?;
    let (scheme, authority) = (uri.scheme_str()?.to_ascii_lowercase(), uri.authority()?.as_str().to_ascii_lowercase());
    let private = scheme == "https" || (scheme == "http" && is_loopback(&typed));
    let plain = !typed.contains(['@', '?', '#']) && !host(&typed).is_empty();
    (private && plain).then(|| format!("{scheme}://{authority}{}", uri.path().trim_end_matches('/')))
}

/// The host in lower case, with no brackets. Empty if there is none.
pub fn host(url: &str) -> String {
    let uri = url.parse::<Uri>().unwrap_or_default();
    uri.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase()
}

pub fn is_loopback(url: &str) -> bool {
    let host = host(url);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}

/// The scheme, host and port.
pub fn origin(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or(url, |(end, _)| &url[..end])
}
