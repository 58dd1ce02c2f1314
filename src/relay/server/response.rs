//! Writes HTTP responses, and words each refusal as ntfy's JSON errors are shaped.

use super::request::Request;

pub const JSON: &str = "Content-Type: application/json\r\n";
/// Any page may use the API: it holds only ciphertext, and takes no cookies.
const API_HEADERS: &str = "Access-Control-Allow-Origin: *\r\nCache-Control: no-store\r\n";
/// `*` does not cover `Authorization`, which a proxy in front may ask for.
pub const PREFLIGHT: &str = "Access-Control-Allow-Methods: GET, PUT, POST\r\n\
    Access-Control-Allow-Headers: *, Authorization\r\n\
    Access-Control-Allow-Private-Network: true\r\n\
    Access-Control-Max-Age: 86400\r\n";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Refusal {
    Malformed,
    NeedsHttps,
    BadSince,
    NotAMessage,
    TooManyTopics,
    NotFound,
    TooSlow,
    TooManyRequests,
    TooManyStreams,
    HeadTooLarge,
}

impl Refusal {
    /// The code starts with the HTTP status, and is ntfy's where ntfy has one.
    fn code_and_text(self) -> (u16, &'static str) {
        match self {
            Self::Malformed => (40000, "invalid request: not well-formed HTTP/1.1"),
            Self::NeedsHttps => (40000, "invalid request: this relay speaks HTTPS, so use an https:// address"),
            Self::BadSince => (40008, "invalid since parameter"),
            Self::NotAMessage => (40014, "invalid request: a message is at most 4095 bytes of UTF-8 text"),
            Self::TooManyTopics => (40000, "invalid request: too many topics"),
            Self::NotFound => (40401, "page not found"),
            Self::TooSlow => (40801, "the request took too long to arrive"),
            Self::TooManyRequests => (42901, "limit reached: too many requests"),
            Self::TooManyStreams => (42903, "limit reached: too many active subscriptions"),
            Self::HeadTooLarge => (43101, "the request's headers are too large"),
        }
    }

    pub(super) fn response(self) -> Response {
        let (code, text) = self.code_and_text();
        let status = code / 100;
        Response::api(status, JSON, format!("{{\"code\":{code},\"http\":{status},\"error\":\"{text}\"}}\n"))
    }
}

pub struct Response {
    pub status: u16,
    /// Whole lines, each with its CRLF.
    pub headers: String,
    pub body: Vec<u8>,
}

impl Response {
    pub fn api(status: u16, headers: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: format!("{API_HEADERS}{headers}"), body: body.into() }
    }

    /// For plain HTTP on the TLS port. A browser follows the redirect, and keeps the link's fragment.
    pub fn use_https(request: &Request) -> Self {
        let mut response = Refusal::NeedsHttps.response();
        let is_host = |host: &&str| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte));
        if let Some(host) = request.host.as_deref().filter(is_host)
            && request.method == "GET"
            && request.target.starts_with('/')
        {
            response.status = 307;
            response.headers += &format!("Location: https://{host}{}\r\n", request.target);
        }
        response
    }

    pub fn to_bytes(&self, request: &Request) -> Vec<u8> {
        let length =
            if self.status == 304 { String::new() } else { format!("Content-Length: {}\r\n", self.body.len()) };
        let mut bytes = head(self.status, &[&self.headers, &length], request.keep_alive);
        if request.method != "HEAD" {
            bytes.extend_from_slice(&self.body);
        }
        bytes
    }
}

/// How a response of unknown length marks its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Chunks,
    Close,
}

impl Framing {
    pub fn of(request: &Request) -> Self {
        if request.is_http_10 { Self::Close } else { Self::Chunks }
    }

    /// The head of a response that lists events. nginx would hold them back without `X-Accel-Buffering`.
    pub fn head(self, keep_alive: bool) -> Vec<u8> {
        let events = "Content-Type: application/x-ndjson; charset=utf-8\r\nX-Accel-Buffering: no\r\n";
        let chunks = if self == Self::Chunks { "Transfer-Encoding: chunked\r\n" } else { "" };
        head(200, &[API_HEADERS, events, chunks], keep_alive)
    }

    /// An empty `text` ends the response.
    pub fn append(self, bytes: &mut Vec<u8>, text: &str) {
        let (before, after) = match self {
            Self::Chunks => (format!("{:x}\r\n", text.len()), "\r\n"),
            Self::Close => (String::new(), ""),
        };
        bytes.reserve(before.len() + text.len() + after.len());
        for part in [&before, text, after] {
            bytes.extend_from_slice(part.as_bytes());
        }
    }
}

fn head(status: u16, headers: &[&str], keep_alive: bool) -> Vec<u8> {
    let reason = match status {
        200 => "OK",
        304 => "Not Modified",
        307 => "Temporary Redirect",
        400 => "Bad Request",
        404 => "Not Found",
        408 => "Request Timeout",
        429 => "Too Many Requests",
        431 => "Request Header Fields Too Large",
        _ => "",
    };
    let close = if keep_alive { "" } else { "Connection: close\r\n" };
    format!("HTTP/1.1 {status} {reason}\r\nX-Content-Type-Options: nosniff\r\n{}{close}\r\n", headers.concat()).into()
}
