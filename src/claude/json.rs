//! A view of JSON text that copies nothing.
//!
//! A parsed tree will not do here. Parts of an event must be echoed exactly as they came, a field of an unexpected
//! type must cost only that field, and a 10 MB event must be dismissed after its first few members.

use std::borrow::Cow;

use miniserde::Deserialize;

/// One value. A missing one is empty, so look-ups can be chained.
#[derive(Clone, Copy, Default)]
pub struct Json<'a>(&'a str);

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

impl<'a> Json<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text.trim_start_matches('\u{feff}').trim_matches(SPACE))
    }

    /// The other methods skim, and notice only the faults that are in their way.
    pub fn is_valid_object(self) -> bool {
        #[derive(Deserialize)]
        struct AnyObject {}
        miniserde::json::from_str::<AnyObject>(&without_lone_surrogates(self.0)).is_ok()
    }

    /// The text as it was received.
    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_missing(self) -> bool {
        matches!(self.0, "" | "null")
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    /// A string's text. Empty for anything else.
    pub fn text(self) -> Cow<'a, str> {
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => plain.into(),
            Some(_) => miniserde::json::from_str::<String>(&without_lone_surrogates(self.0)).unwrap_or_default().into(),
            None => "".into(),
        }
    }

    pub fn get(self, name: &str) -> Self {
        self.members().find_map(|(key, value)| (key.text() == name).then_some(value)).unwrap_or_default()
    }

    /// An object's names and values, in order.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut values = Values(self.0.strip_prefix('{').unwrap_or_default());
        std::iter::from_fn(move || Some((values.next()?, values.next()?)))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        Values(self.0.strip_prefix('[').unwrap_or_default())
    }

    /// The text as it was received, less the space between its tokens.
    pub fn compact(self) -> String {
        let (mut compact, mut rest) = (String::with_capacity(self.0.len()), self.0);
        while !rest.is_empty() {
            let (outside, quoted) = rest.split_at(rest.find('"').unwrap_or(rest.len()));
            let (string, after) = quoted.split_at(string_length(quoted).unwrap_or(quoted.len()));
            compact.extend(outside.split(SPACE).chain([string]));
            rest = after;
        }
        compact
    }
}

/// The values inside a container, an object's names among them.
struct Values<'a>(&'a str);

impl<'a> Iterator for Values<'a> {
    type Item = Json<'a>;

    fn next(&mut self) -> Option<Json<'a>> {
        let text = self.0.trim_start_matches(|each| SPACE.contains(&each) || each == ',' || each == ':');
        let length = match text.as_bytes().first()? {
            b'}' | b']' => return None,
            b'"' => string_length(text)?,
            b'{' | b'[' => container_length(text)?,
            _ => text.find(|each| SPACE.contains(&each) || ",}]".contains(each))?,
        };
        self.0 = &text[length..];
        Some(Json(&text[..length]))
    }
}

fn string_length(text: &str) -> Option<usize> {
    let is_escaped = |at: usize| text.as_bytes()[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    text.match_indices('"').skip(1).find(|(at, _)| !is_escaped(*at)).map(|(at, _)| at + 1)
}

fn container_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0usize, 0);
    loop {
        match text.as_bytes().get(at)? {
            b'"' => at += string_length(&text[at..])? - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// JavaScript writes half of a surrogate pair for a string that was cut in mid-emoji. No Rust string can hold that.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut at) = (Cow::Borrowed(text), 0);
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\')) {
        at += found;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

pub fn quote(text: &str) -> String {
    miniserde::json::to_string(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_members_past_awkward_values() {
        let json = Json::new(r#" { "a" : [ {"}": "]\\"}, 1e3 ], "b\u0041": "x\"y" , "c":true } "#);
        assert!(json.is_valid_object());
        assert_eq!(json.get("a").compact(), r#"[{"}":"]\\"},1e3]"#);
        assert_eq!(json.get("bA").text(), "x\"y");
        assert!(json.get("c").is_true() && json.get("d").get("e").is_missing());
    }

    #[test]
    fn a_lone_surrogate_costs_one_character() {
        let json = Json::new(r#"{"a":"\ud83d\ude00 \ud83d \ude00 \\ud83d"}"#);
        assert!(json.is_valid_object());
        assert_eq!(json.get("a").text(), "😀 \u{fffd} \u{fffd} \\ud83d");
    }
}
