//! The waits that are going on, as files, so that other hooks can end them and `ccn status` can list them.
//!
//! A wait's record is a line of JSON, to which marks are appended. It holds a lock beside it while it lives.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use miniserde::{Deserialize, Serialize, json};

use super::errand::Errand;
use super::reason::Reason;
use crate::error::{Context, Result};
use crate::files::{self, Lock};
use crate::home::{Home, Stored};
use crate::phone::message::{Closed, Outcome};

const CARDED: &str = "carded";
const SHARED: &str = "shared";

#[derive(Serialize, Deserialize, Default, Clone)]
pub struct Record {
    pub id: String,
    /// The hook event. Empty for a reminder, and for `ccn ask`.
    pub event: String,
    pub client: Option<u32>,
    pub session: String,
    pub agent: String,
    pub call: String,
    pub ends_turn: bool,
    pub project: String,
    pub subject: String,
    /// Unix seconds.
    pub since: u64,
}

impl Record {
    pub fn has_main_dialog(&self) -> bool {
        self.event == "PermissionRequest" && self.agent.is_empty()
    }

    /// Two entries in the settings both run ccn for one event.
    fn is_twin_of(&self, other: &Self) -> bool {
        let identity = |record: &Self| (record.client, record.event.clone(), record.agent.clone(), record.call.clone());
        self.client.is_some() && !self.event.is_empty() && identity(self) == identity(other)
    }
}

fn record_path(home: &Home, id: &str) -> PathBuf {
    home.path(Stored::Waits).join(format!("{id}.json"))
}

fn lock_path(record: &Path) -> PathBuf {
    record.with_extension("lock")
}

fn mark(record: &Path, mark: &str) {
    let _ = OpenOptions::new()
        .append(true)
        .open(record)
        .and_then(|mut file| file.write_all(format!("{mark}\n").as_bytes()));
}

pub fn is_live(home: &Home, id: &str) -> bool {
    Lock::is_held(&lock_path(&record_path(home, id)))
}

/// The waits that nothing has ended yet. The card of one that was killed is withdrawn on the way.
pub fn live(home: &Home) -> Vec<Record> {
    let examine = |path: PathBuf| {
        let text = fs::read_to_string(&path).ok()?;
        let record = json::from_str::<Record>(text.lines().next().unwrap_or_default()).ok();
        if Lock::is_held(&lock_path(&path)) {
            return record.filter(|_| text.lines().all(|line| Reason::from_word(line).is_none()));
        }
        // A wait that ends in order removes its record first, so whoever removes it here has found a dead one.
        fs::remove_file(&path).ok()?;
        let _ = fs::remove_file(lock_path(&path));
        if let Some(record) = record.filter(|_| text.lines().any(|line| line == CARDED)) {
            Errand { close: Some(Closed::unanswered(&record.id, Outcome::Cancelled)), ..Default::default() }.send(home);
        }
        None
    };
    files::records_in(&home.path(Stored::Waits)).into_iter().filter_map(examine).collect()
}

pub fn end_where(home: &Home, reason: Reason, is_over: impl Fn(&Record) -> bool) {
    for record in live(home).iter().filter(|record| is_over(record)) {
        mark(&record_path(home, &record.id), reason.word());
    }
}

/// Tells a session's standbys that a dialog with no hook behind it has joined theirs.
pub fn note_other_dialog(home: &Home, session: &str) {
    for record in live(home).iter().filter(|record| record.session == session && record.has_main_dialog()) {
        mark(&record_path(home, &record.id), SHARED);
    }
}

pub struct Registration {
    path: PathBuf,
    marks: File,
    _alive: Lock,
}

pub enum Mark {
    Over(Reason),
    DialogShared,
}

impl Registration {
    /// `None` when another hook is waiting for the very same prompt.
    pub fn enter(home: &Home, record: &Record) -> Result<Option<Self>> {
        let _turn = Lock::named(home, "waits")?;
        let others = if record.client.is_some() { live(home) } else { Vec::new() };
        let others: Vec<_> = others.into_iter().filter(|other| other.session == record.session).collect();
        if others.iter().any(|other| other.is_twin_of(record)) {
            return Ok(None);
        }
        let path = record_path(home, &record.id);
        let alive = Lock::at(&lock_path(&path), File::lock)?;
        let created = files::open_private(&path, OpenOptions::new().create_new(true).read(true).write(true));
        let mut registration =
            Self { marks: created.cannot(format_args!("write {}", path.display()))?, path, _alive: alive };
        let written = registration.marks.write_all((files::versioned(record) + "\n").as_bytes());
        written.cannot(format_args!("write {}", registration.path.display()))?;
        for other in others.iter().filter(|other| record.has_main_dialog() && other.has_main_dialog()) {
            mark(&record_path(home, &other.id), SHARED);
            mark(&registration.path, SHARED);
        }
        Ok(Some(registration))
    }

    pub fn note_card_sent(&self) {
        mark(&self.path, CARDED);
    }

    /// What other hooks have added since the last call.
    pub fn new_marks(&mut self) -> Vec<Mark> {
        let mut text = String::new();
        let _ = (&self.marks).take(4096).read_to_string(&mut text);
        let read =
            |line| if line == SHARED { Some(Mark::DialogShared) } else { Reason::from_word(line).map(Mark::Over) };
        text.lines().filter_map(read).collect()
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        let _ = fs::remove_file(lock_path(&self.path));
    }
}
