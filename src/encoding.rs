//! Bytes as text: base64url and hex.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Deref;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniserde::{Deserialize, Serialize, de, ser};

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub fn from_base64(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text).ok()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

pub fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    text.as_bytes().chunks(2).map(|pair| Some((digit(pair.first()?)? * 16 + digit(pair.get(1)?)?) as u8)).collect()
}

/// Bytes that JSON holds as base64url. It has no `Debug`, because most are keys.
#[derive(Clone, Default, PartialEq)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn sha256(data: impl AsRef<[u8]>) -> Self {
        ring::digest::digest(&ring::digest::SHA256, data.as_ref()).as_ref().into()
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Serialize for Bytes {
    fn begin(&self) -> ser::Fragment<'_> {
        ser::Fragment::Str(Cow::Owned(base64(&self.0)))
    }
}

miniserde::make_place!(Place);

impl de::Visitor for Place<Bytes> {
    fn string(&mut self, text: &str) -> miniserde::Result<()> {
        self.out = Some(Bytes(from_base64(text).ok_or(miniserde::Error)?));
        Ok(())
    }
}

impl Deserialize for Bytes {
    fn begin(out: &mut Option<Self>) -> &mut dyn de::Visitor {
        Place::new(out)
    }
}

/// The JSON object `fields` with one more member, `first`, in front.
pub fn json_with(first: &str, fields: &dyn Serialize) -> String {
    format!("{{{first},{}", &miniserde::json::to_string(fields)[1..])
}
