//! Text from Claude or a phone, made safe to show: nothing in it is hidden, and it fits.

use std::fmt::Write;

/// How much may stay unmarked.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// Keeps the joiners and selectors that emoji and several scripts need.
    Prose,
    /// For what gets approved: every character that looks like nothing, or like a space, is marked.
    Exact,
}

fn is_hidden(character: char, strictness: Strictness) -> bool {
    match character {
        '\n' | '\t' | ' '..='~' => false,
        '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}' => strictness == Strictness::Exact,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{2800}' => true,
        '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => true,
        '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffc}' => true,
        '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}' => true,
        _ => character.is_control() || (strictness == Strictness::Exact && character.is_whitespace()),
    }
}

/// The start of some text, with hidden characters marked.
pub struct Fitted {
    pub text: String,
    /// What `text` takes up inside a JSON string.
    pub bytes: usize,
    /// How many characters did not fit.
    pub cut: usize,
}

pub fn fit(source: &str, strictness: Strictness, room: usize) -> Fitted {
    let mut fitted = Fitted { text: String::with_capacity(source.len().min(room)), bytes: 0, cut: 0 };
    for (index, character) in source.char_indices() {
        let before = fitted.text.len();
        if character == '\r' && strictness == Strictness::Prose && source[index..].starts_with("\r\n") {
            continue;
        } else if is_hidden(character, strictness) {
            let _ = write!(fitted.text, "⟨U+{:04X}⟩", u32::from(character));
        } else {
            fitted.text.push(character);
        }
        let bytes = fitted.text.len() - before + usize::from(matches!(character, '"' | '\\' | '\n' | '\t'));
        if fitted.bytes + bytes > room {
            fitted.text.truncate(before);
            fitted.cut = source[index..].chars().count();
            break;
        }
        fitted.bytes += bytes;
    }
    fitted
}

/// Prose of at most `room` bytes, which ends in an ellipsis if it was cut.
pub fn excerpt(source: &str, room: usize) -> String {
    let fitted = fit(source, Strictness::Prose, room);
    if fitted.cut == 0 { fitted.text } else { fit(source, Strictness::Prose, room.saturating_sub(3)).text + "…" }
}

/// An [`excerpt`] on one line.
pub fn line(source: &str, room: usize) -> String {
    excerpt(source.trim(), room).replace(['\n', '\t'], " ")
}

/// The name that a typing mistake, or the start of a name, most likely meant.
pub fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> &'a str {
    let typed = &typed.as_bytes()[..typed.len().min(64)];
    let score = |name: &&str| (!name.as_bytes().starts_with(typed), edit_distance(typed, name.as_bytes()));
    names.min_by_key(score).unwrap_or_default()
}

fn edit_distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for letter in from {
        let mut diagonal = row[0];
        row[0] += 1;
        for (column, other) in to.iter().enumerate() {
            let best = (diagonal + usize::from(letter != other)).min(row[column] + 1).min(row[column + 1] + 1);
            diagonal = std::mem::replace(&mut row[column + 1], best);
        }
    }
    row[to.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_marked() {
        let exact = |text| fit(text, Strictness::Exact, 1000).text;
        assert_eq!(exact("rm \u{202e}txt\r\x1b[2K\u{a0}\u{200d}"), "rm ⟨U+202E⟩txt⟨U+000D⟩⟨U+001B⟩[2K⟨U+00A0⟩⟨U+200D⟩");
        assert_eq!(exact("sort <in.txt >out.txt\n\tC:\\new 日本"), "sort <in.txt >out.txt\n\tC:\\new 日本");
        assert_eq!(excerpt("👩‍💻 ❤️\r\nè\u{2066}", 100), "👩‍💻 ❤️\nè⟨U+2066⟩");
    }

    #[test]
    fn room_is_counted_as_json_would() {
        let fitted = fit("\"日本\"語", Strictness::Exact, 10);
        assert_eq!((fitted.text.as_str(), fitted.bytes, fitted.cut), ("\"日本\"", 10, 1));
        assert_eq!(line("one\ntwo three", 11), "one two…");
    }
}
