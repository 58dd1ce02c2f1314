//! The log: what was asked, who answered, and why each wait ended. Two files of bounded size.

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};

use miniserde::{Deserialize, Serialize, json};

use crate::files::{self, Lock};
use crate::home::{Home, Stored};
use crate::{clock, text};

const MAX_FILE_BYTES: u64 = 256 << 10;

#[derive(Serialize, Deserialize, Default)]
pub struct Entry {
    /// Unix seconds.
    pub time: u64,
    /// The kind of prompt, or `error` or `phone`.
    pub kind: String,
    pub project: String,
    pub subject: String,
    /// A fixed word for why it ended.
    pub reason: String,
    pub phone: String,
    /// The answer, or the cause.
    pub detail: String,
}

/// Never fails: a log that cannot be written must not change what a hook does.
pub fn record(home: &Home, entry: Entry) {
    let entry = Entry { time: clock::unix_seconds(), detail: text::line(&entry.detail, 500), ..entry };
    let _ = append(home, &(files::versioned(&entry) + "\n"));
}

pub fn record_error(home: &Home, cause: impl Display) {
    record(
        home,
        Entry { kind: "error".into(), reason: "error".into(), detail: cause.to_string(), ..Default::default() },
    );
}

/// Something that a phone did, or that was done to it.
pub fn record_phone(home: &Home, phone: &str, reason: &str, detail: &str) {
    let [kind, phone, reason, detail] = ["phone", phone, reason, detail].map(String::from);
    record(home, Entry { kind, phone, reason, detail, ..Default::default() });
}

fn append(home: &Home, line: &str) -> io::Result<()> {
    let path = home.path(Stored::Log);
    let mut file = files::open_private(&path, OpenOptions::new().create(true).append(true))?;
    file.write_all(line.as_bytes())?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        // Looking again under the lock keeps two hooks from both moving the log aside.
        let _lock = Lock::named(home, "log");
        if fs::metadata(&path)?.len() > MAX_FILE_BYTES {
            fs::rename(&path, home.path(Stored::OlderLog))?;
        }
    }
    Ok(())
}

/// The last `count` entries, oldest first.
pub fn latest(home: &Home, count: usize) -> crate::error::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for place in [Stored::Log, Stored::OlderLog] {
        if entries.len() < count {
            let bytes = files::read(&home.path(place))?.unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            // A full disk can cut a line short, and the next entry then starts in the middle of it.
            let whole = text.lines().rev().filter_map(|line| json::from_str(&line[line.rfind("{\"v\":")?..]).ok());
            entries.extend(whole.take(count - entries.len()));
        }
    }
    entries.reverse();
    Ok(entries)
}
