//! Talking to the person at the terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use miniserde::Serialize;

use crate::error::Error;
use crate::home::variable;

/// Prints a line. A closed pipe, as under `| head`, is no failure.
macro_rules! say {
    ($($format:tt)*) => { $crate::cli::console::write_line(&format!($($format)*)) };
}

pub fn write_line(line: &str) {
    let _ = io::stdout().write_all(format!("{line}\n").as_bytes());
}

pub fn say_json(value: &dyn Serialize) {
    write_line(&miniserde::json::to_string(value));
}

/// For what is no part of a command's result.
pub fn remark(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn report(error: &Error) {
    remark(&format!("ccn: {error}"));
    error.hint.iter().for_each(|hint| remark(&format!("hint: {hint}")));
}

#[derive(Clone, Copy)]
pub enum Ink {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

pub fn is_coloured() -> bool {
    static COLOURED: LazyLock<bool> = LazyLock::new(|| {
        // Of Windows consoles, only those that set one of these are sure to take escape sequences.
        let is_able = variable("TERM").map_or(cfg!(unix) || variable("WT_SESSION").is_some(), |term| term != "dumb");
        is_able && variable("NO_COLOR").is_none() && io::stdout().is_terminal()
    });
    *COLOURED
}

pub fn paint(ink: Ink, text: &str) -> String {
    if is_coloured() { format!("\x1b[{}m{text}\x1b[0m", ink as u8) } else { text.into() }
}

/// Lines up all columns but the last.
pub fn table<const N: usize>(indent: &str, rows: &[[String; N]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{indent}{}", cells.trim_end())
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Standard input is read on a thread, so that a command can wait for a line and for a phone at once.
static LINES: LazyLock<Mutex<Receiver<String>>> = LazyLock::new(|| {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    Mutex::new(lines)
});

/// `Disconnected` at the end of input.
pub fn line_within(limit: Duration) -> Result<String, RecvTimeoutError> {
    let lines = LINES.lock().map_err(|_| RecvTimeoutError::Disconnected)?;
    lines.recv_timeout(limit).map(|line| line.trim().into())
}

pub fn show_prompt(prompt: &str) {
    let ending = if io::stdin().is_terminal() { " " } else { "\n" };
    let _ = write!(io::stdout(), "{}{ending}", paint(Ink::Bold, prompt)).and_then(|()| io::stdout().flush());
}

/// Empty at the end of input.
pub fn ask(prompt: &str) -> String {
    show_prompt(prompt);
    line_within(Duration::MAX).unwrap_or_default()
}

/// Only a plain yes is one.
pub fn agrees(question: &str) -> bool {
    matches!(ask(&format!("{question} [y/N]")).to_lowercase().as_str(), "y" | "yes")
}
