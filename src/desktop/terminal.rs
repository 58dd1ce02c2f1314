//! Alerts as escape sequences, for a terminal whose desktop is on another computer.
//!
//! Many terminals know several of these and would show each, so only one is sent.

use std::{env, process};

const BELL: &str = "\x07";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Dialect {
    Osc9,
    Osc99,
    Osc777,
    /// The most widely known sequence, and the bell for terminals that ignore it.
    Unknown,
}

/// Parts of the names that terminals give themselves, in lower case.
const TERMINALS: &[(&str, Dialect)] = &[
    ("kitty", Dialect::Osc99),
    ("ghostty", Dialect::Osc777),
    ("foot", Dialect::Osc777),
    ("rxvt", Dialect::Osc777),
    ("warp", Dialect::Osc777),
    ("iterm", Dialect::Osc9),
    ("wezterm", Dialect::Osc9),
    // These may swallow a sequence, but pass the bell on.
    ("tmux", Dialect::Unknown),
    ("screen", Dialect::Unknown),
];

/// The value for a hook's `terminalSequence`.
pub fn terminal_sequence(title: &str, body: &str) -> String {
    // ssh passes on TERM and usually LC_TERMINAL, but not TERM_PROGRAM.
    let names = ["TERM", "TERM_PROGRAM", "LC_TERMINAL"].map(|variable| env::var(variable).unwrap_or_default());
    sequence(dialect(&names), &one_line(title), &one_line(body))
}

fn dialect(names: &[String]) -> Dialect {
    let known = |name: String| TERMINALS.iter().find(|(part, _)| name.contains(part));
    names.iter().map(|name| name.to_ascii_lowercase()).find_map(known).map_or(Dialect::Unknown, |(_, dialect)| *dialect)
}

fn sequence(dialect: Dialect, title: &str, body: &str) -> String {
    match dialect {
        Dialect::Osc9 => {
            // A leading number would be taken for a ConEmu command.
            let prefix = if title.starts_with(|first: char| first.is_ascii_digit()) { "ccn: " } else { "" };
            let separator = if body.is_empty() { "" } else { ": " };
            format!("\x1b]9;{prefix}{title}{separator}{body}{BELL}")
        }
        Dialect::Osc99 => {
            let id = process::id();
            format!("\x1b]99;i={id}:d=0;{title}{BELL}\x1b]99;i={id}:d=1:p=body;{body}{BELL}")
        }
        Dialect::Osc777 => format!("\x1b]777;notify;{};{body}{BELL}", title.replace(';', ",")),
        Dialect::Unknown => sequence(Dialect::Osc9, title, body) + BELL,
    }
}

/// A control character would end the sequence. A line break stays visible, since it separates commands.
fn one_line(text: &str) -> String {
    text.replace('\n', " ↵ ").replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_terminal_decides() {
        let dialect = |names: [&str; 3]| dialect(&names.map(str::to_owned));
        assert_eq!(dialect(["xterm-kitty", "", ""]), Dialect::Osc99);
        assert_eq!(dialect(["xterm-256color", "WarpTerminal", ""]), Dialect::Osc777);
        assert_eq!(dialect(["xterm-256color", "", "iTerm2"]), Dialect::Osc9);
        assert_eq!(dialect(["tmux-256color", "tmux", "iTerm2"]), Dialect::Unknown);
        assert_eq!(dialect(["", "", ""]), Dialect::Unknown);
    }

    #[test]
    fn text_cannot_end_its_sequence_or_field() {
        assert_eq!(one_line("a\x07b\x1b\\c\u{9c}d\te\nf"), "a b \\c d e ↵ f");
        assert_eq!(sequence(Dialect::Osc777, "a;b", "c;d"), "\x1b]777;notify;a,b;c;d\x07");
        assert_eq!(sequence(Dialect::Osc9, "4;1", ""), "\x1b]9;ccn: 4;1\x07");
        assert_eq!(sequence(Dialect::Unknown, "a", "b"), "\x1b]9;a: b\x07\x07");
    }
}
