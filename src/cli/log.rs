use super::console::{Ink, paint, say_json};
use super::{Call, Command, JSON};
use crate::clock;
use crate::error::Result;
use crate::home::Home;
use crate::journal::{self, Entry};
use crate::wait::reason::Reason;

pub const COMMAND: Command = Command {
    name: "log",
    usage: "[--last N]",
    summary: "Show what was asked, who answered, and why each wait ended",
    options: &[("--last N", "How many entries (default: 30, or all with --json)"), JSON],
    words: &[],
    examples: &["ccn log", "ccn log --json --last 1"],
    run,
};

fn run(call: &Call) -> Result<()> {
    call.no_words()?;
    let count = call.number("--last")?.unwrap_or(if call.has("--json") { u32::MAX } else { 30 });
    let entries = journal::latest(&Home::find()?, count as usize)?;
    if call.has("--json") {
        say_json(&entries);
    } else if entries.is_empty() {
        say!("Nothing has happened yet.");
    } else {
        say!("{}", entries.iter().map(describe).collect::<Vec<_>>().join("\n"));
    }
    Ok(())
}

fn describe(entry: &Entry) -> String {
    let joined = |parts: &[&str], between: &str| {
        parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(between)
    };
    let time = paint(Ink::Dim, &clock::local_date_and_minute(entry.time));
    let Some(reason) = Reason::from_word(&entry.reason) else {
        return format!("{time}  {}", joined(&[&entry.phone, &entry.reason, &entry.detail], ": "));
    };
    let outcome = joined(&[reason.sentence(), &entry.phone, &entry.detail], ": ");
    format!("{time}  {}\n{:18}{}: {outcome}", joined(&[&entry.project, &entry.subject], " · "), "", entry.reason)
}
