//! Serves the app's files.

use super::response::{Refusal, Response};
use crate::encoding::{Bytes, base64};

/// The page carries its own policy, but `frame-ancestors` works only as a header. `no-cache` makes a browser ask
/// each time, so it never mixes the files of two versions.
const HEADERS: &str = "Cache-Control: no-cache\r\n\
    Content-Security-Policy: frame-ancestors 'none'\r\n\
    X-Frame-Options: DENY\r\n\
    Cross-Origin-Opener-Policy: same-origin\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Referrer-Policy: no-referrer\r\n";

pub struct Assets(Vec<Asset>);

struct Asset {
    name: &'static str,
    bytes: &'static [u8],
    etag: String,
}

impl Assets {
    pub fn new(files: &[(&'static str, &'static [u8])]) -> Self {
        let etag = |bytes| format!("\"{}\"", base64(&Bytes::sha256(bytes)[..12]));
        Self(files.iter().map(|&(name, bytes)| Asset { name, bytes, etag: etag(bytes) }).collect())
    }

    pub fn response(&self, name: &str, if_none_match: Option<&str>) -> Result<Response, Refusal> {
        let Asset { bytes, etag, .. } = self.0.iter().find(|asset| asset.name == name).ok_or(Refusal::NotFound)?;
        let headers = format!("Content-Type: {}\r\nETag: {etag}\r\n{HEADERS}", content_type(name));
        // A proxy that compresses puts `W/` before the tag.
        Ok(if if_none_match.is_some_and(|tags| tags.contains(etag)) {
            Response { status: 304, headers, body: Vec::new() }
        } else {
            Response { status: 200, headers, body: bytes.to_vec() }
        })
    }
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("webmanifest") => "application/manifest+json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}
