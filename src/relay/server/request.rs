//! Reads an HTTP/1 request from bytes. No I/O, so that it can be fuzzed.

use httparse::Status;

use super::limits::{HEAD_BYTES, HEADERS, MESSAGE_BYTES};
pub use super::response::Refusal;

/// Room for a message that comes a byte to a chunk.
const CHUNKED_BYTES: usize = 7 * MESSAGE_BYTES;

/// What the relay needs of a request.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Request {
    pub method: String,
    pub target: String,
    /// HTTP/1.0 has no chunks, and nginx speaks it unless told otherwise.
    pub is_http_10: bool,
    pub keep_alive: bool,
    pub host: Option<String>,
    pub forwarded_for: Option<String>,
    pub if_none_match: Option<String>,
    pub body: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Parsed {
    /// The request took the first `length` bytes.
    Complete { request: Request, length: usize },
    /// More must be read. `awaits_continue` means that the client sends it only after a `100 Continue`.
    Partial { awaits_continue: bool },
}

/// Parses the request at the start of `bytes`. A caller that reads on while this is `Partial` holds at most 45 KB.
pub fn parse(bytes: &[u8]) -> Result<Parsed, Refusal> {
    let mut headers = [httparse::EMPTY_HEADER; HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let head_length = match head.parse(&bytes[..bytes.len().min(HEAD_BYTES)]) {
        Ok(Status::Complete(length)) => length,
        Ok(Status::Partial) if bytes.len() < HEAD_BYTES => return Ok(Parsed::Partial { awaits_continue: false }),
        Ok(Status::Partial) | Err(httparse::Error::TooManyHeaders) => return Err(Refusal::HeadTooLarge),
        Err(_) => return Err(Refusal::Malformed),
    };
    let values = |name: &'static str| {
        let named = head.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| String::from_utf8_lossy(header.value).into_owned())
    };
    let has =
        |name, token| values(name).any(|list| list.split(',').any(|item| item.trim().eq_ignore_ascii_case(token)));
    let is_http_10 = head.version == Some(0);

    let rest = &bytes[head_length..];
    let lengths: Vec<String> = values("content-length").collect();
    let encodings: Vec<String> = values("transfer-encoding").collect();
    let body = match (&lengths[..], &encodings[..]) {
        ([], []) => Some((Vec::new(), 0)),
        ([length], []) => sized_body(rest, length)?,
        ([], [encoding]) if encoding.eq_ignore_ascii_case("chunked") && !is_http_10 => chunked_body(rest)?,
        // A proxy in front might find the end of this body elsewhere than we do.
        _ => return Err(Refusal::Malformed),
    };
    let Some((body, body_length)) = body else {
        return Ok(Parsed::Partial {
            awaits_continue: rest.is_empty() && !is_http_10 && has("expect", "100-continue"),
        });
    };

    let request = Request {
        method: head.method.unwrap_or_default().to_owned(),
        target: head.path.unwrap_or_default().to_owned(),
        is_http_10,
        keep_alive: !is_http_10 && !has("connection", "close"),
        host: values("host").next(),
        forwarded_for: values("x-forwarded-for").next_back(),
        if_none_match: values("if-none-match").next(),
        body,
    };
    Ok(Parsed::Complete { request, length: head_length + body_length })
}

/// A body and the number of bytes that it took, or `None` if it has not all come.
type Body = Option<(Vec<u8>, usize)>;

fn sized_body(bytes: &[u8], length: &str) -> Result<Body, Refusal> {
    if length.is_empty() || !length.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Refusal::Malformed);
    }
    let length = length.parse().ok().filter(|&length| length <= MESSAGE_BYTES).ok_or(Refusal::NotAMessage)?;
    Ok(bytes.get(..length).map(|body| (body.to_vec(), length)))
}

fn chunked_body(bytes: &[u8]) -> Result<Body, Refusal> {
    let window = &bytes[..bytes.len().min(CHUNKED_BYTES)];
    let (mut body, mut position) = (Vec::new(), 0);
    while let Status::Complete((line_length, size)) =
        httparse::parse_chunk_size(&window[position..]).map_err(|_| Refusal::Malformed)?
    {
        let line = &window[position..position + line_length];
        // httparse takes an empty size for 0, and lets a bare line feed into an extension.
        if !line[0].is_ascii_hexdigit() || line[..line_length - 1].contains(&b'\n') {
            return Err(Refusal::Malformed);
        }
        if size > (MESSAGE_BYTES - body.len()) as u64 {
            return Err(Refusal::NotAMessage);
        }
        position += line_length;
        let Some(chunk) = window.get(position..position + size as usize + 2) else { break };
        body.extend_from_slice(chunk.strip_suffix(b"\r\n").ok_or(Refusal::Malformed)?);
        position += chunk.len();
        if size == 0 {
            return Ok(Some((body, position)));
        }
    }
    if bytes.len() < CHUNKED_BYTES { Ok(None) } else { Err(Refusal::NotAMessage) }
}

#[cfg(test)]
mod tests;
