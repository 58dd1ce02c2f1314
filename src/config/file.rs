//! The config file's syntax: `key = value` lines and `#` comments.

use std::ops::Range;

use super::keys::{self, Key};
use super::value::Kind;
use crate::error::{Error, Result};

const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
const HEADER: &str = "# Settings for ccn. `ccn config show` lists them all.\nformat = 1\n";

pub struct Setting<'a> {
    pub key: &'static Key,
    pub value: &'a str,
    /// Where the value stands in the line, quotes included.
    place: Range<usize>,
}

/// The file's lines, each with its ending.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = rest.find(['\r', '\n']).map_or(rest.len(), |at| at + 1 + usize::from(rest[at..].starts_with("\r\n")));
        let line;
        (line, rest) = rest.split_at(end);
        Some(line).filter(|line| !line.is_empty())
    })
}

/// `None` for a line that sets nothing.
pub fn parse_line(line: &str) -> Result<Option<Setting<'_>>> {
    if line.contains('\0') {
        return Err(Error::new("this is not UTF-8 text").hint("save the file as UTF-8"));
    }
    let content = line.trim_start_matches('\u{feff}').trim();
    if content.is_empty() || content.starts_with('#') {
        return Ok(None);
    }
    let (name, rest) = line.split_once('=').ok_or_else(|| Error::new("expected \"key = value\""))?;
    let name = name.trim_start_matches('\u{feff}').trim();
    if name.eq_ignore_ascii_case("format") {
        let known = split_value(rest.trim(), Kind::Switch).0 == "1";
        return if known { Ok(None) } else { Err(Error::new("this ccn knows only format 1").hint("upgrade ccn")) };
    }
    let key = keys::find(name)?;
    let start = line.len() - rest.trim_start_matches(|each: char| each.is_whitespace() && !"\r\n".contains(each)).len();
    let (value, length) = split_value(&line[start..], key.kind);
    Ok(Some(Setting { key, value, place: start..start + length }))
}

/// The key that a bad line most likely meant, if it is readable enough to tell.
pub fn key_meant(line: &str) -> Option<&'static Key> {
    let (name, _) = line.split_once('=').filter(|_| !line.contains('\0'))?;
    keys::find(keys::nearest_name(name)).ok()
}

/// The value at the start of `text`, and how many bytes it takes up.
fn split_value(text: &str, kind: Kind) -> (&str, usize) {
    let is_end = |rest: &str| rest.trim().is_empty() || rest.trim_start().starts_with('#');
    for (open, close) in QUOTES {
        let Some(inner) = text.strip_prefix(open) else { continue };
        if let Some((end, _)) = inner.match_indices(close).find(|(at, mark)| is_end(&inner[at + mark.len()..])) {
            return (&inner[..end], open.len_utf8() + end + close.len_utf8());
        }
    }
    // In a name, as in `C#`, only a `#` after a space starts a comment.
    let is_comment = |at: &usize| kind != Kind::Text || *at == 0 || text[..*at].ends_with(char::is_whitespace);
    let value = text[..text.match_indices('#').map(|(at, _)| at).find(is_comment).unwrap_or(text.len())].trim_end();
    (value, value.len())
}

/// The file with `key` set, or taken out. Everything else stays as it was.
pub fn edit(text: Option<&str>, key: &Key, value: Option<&str>) -> String {
    let text = text.unwrap_or(HEADER);
    let (mark, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
    let value = value.map(|value| quoted(value, key.kind));
    let (mut edited, mut found) = (String::from(mark), false);
    for line in lines(text) {
        match (parse_line(line), &value) {
            (Ok(Some(old)), Some(value)) if old.key.name == key.name => {
                let (before, after) = (&line[..old.place.start], &line[old.place.end..]);
                edited.extend([before, value, if after.starts_with('#') { " " } else { "" }, after]);
                found = true;
            }
            (Ok(Some(old)), None) if old.key.name == key.name => {}
            _ => edited.push_str(line),
        }
    }
    if let Some(value) = value.filter(|_| !found) {
        let ending = ["\r\n", "\n", "\r"].into_iter().find(|ending| text.contains(ending)).unwrap_or("\n");
        let separator = if text.is_empty() || text.ends_with(ending) { "" } else { ending };
        edited.extend([separator, key.name, " = ", &value, ending]);
    }
    edited
}

fn quoted(value: &str, kind: Kind) -> String {
    let spellings = QUOTES.iter().map(|(open, close)| format!("{open}{value}{close}"));
    // A bare value that opens with a quote could be closed by one in the comment after it.
    let bare = Some(value.to_owned()).filter(|_| !QUOTES.iter().any(|(open, _)| value.starts_with(*open)));
    let mut spellings = bare.into_iter().chain(spellings);
    spellings.find(|spelling| split_value(spelling, kind).0 == value).unwrap_or_else(|| value.into())
}
