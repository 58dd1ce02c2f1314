//! The link in the QR code. Its fragment never leaves the phone's browser.

use std::fmt::{self, Display, Write};

use crate::config::url;
use crate::encoding::{Bytes, base64, from_base64, from_hex};
use crate::error::{Error, Result};

pub struct Link {
    /// Where the app is served, with no final slash.
    pub page: String,
    pub secret: Vec<u8>,
    pub computer: String,
    pub relay: String,
    pub fingerprint: Option<Bytes>,
}

impl Link {
    pub fn app_address(page: &str) -> String {
        if page.ends_with(".html") { page.into() } else { format!("{page}/") }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let wrong =
            || Error::wrong_call("that is not a whole pairing link").hint("copy all of it from `ccn pair`, in quotes");
        let (page, fragment) = text.trim().split_once('#').ok_or_else(wrong)?;
        let field =
            |name: &str| fragment.split('&').find_map(|pair| unescape(pair.strip_prefix(name)?.strip_prefix('=')?));
        if field("v").ok_or_else(wrong)? != "1" {
            return Err(Error::new("this link is from a newer ccn").hint("upgrade ccn here"));
        }
        let page = url::clean(page).ok_or_else(wrong)?;
        Ok(Self {
            secret: field("s")
                .and_then(|text| from_base64(&text))
                .filter(|secret| secret.len() >= 16)
                .ok_or_else(wrong)?,
            computer: field("n").unwrap_or_default(),
            relay: url::clean(&field("r").unwrap_or_else(|| page.clone())).ok_or_else(wrong)?,
            fingerprint: field("f").map(|text| from_base64(&text).map(Bytes).ok_or_else(wrong)).transpose()?,
            page,
        })
    }
}

impl Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}#v=1&s={}&n={}", Self::app_address(&self.page), base64(&self.secret), escape(&self.computer))?;
        if self.relay != self.page {
            write!(out, "&r={}", escape(&self.relay))?;
        }
        self.fingerprint.iter().try_for_each(|hash| write!(out, "&f={}", base64(&**hash)))
    }
}

fn escape(text: &str) -> String {
    text.bytes().fold(String::new(), |mut escaped, byte| {
        let is_plain = byte.is_ascii_alphanumeric() || b"-._~:/".contains(&byte);
        let _ = if is_plain { escaped.write_char(byte.into()) } else { write!(escaped, "%{byte:02X}") };
        escaped
    })
}

fn unescape(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.extend(from_hex(digits)?.iter().chain(rest.as_bytes()));
    }
    String::from_utf8(bytes).ok()
}
