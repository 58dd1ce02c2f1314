//! Signs, in the session's transcript, that a held turn has more to do.
//!
//! No event tells one `Stop` hook that another has blocked, or that something was queued meanwhile. The client does
//! write both down at once. The format is undocumented: where it differs, the hold simply runs its course.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::time::Duration;

use miniserde::{Deserialize, Serialize};

use super::event::Event;
use super::json::Json;

/// Time for another `Stop` hook to block, and for the client to write that down, before a turn is called finished.
pub const GRACE: Duration = Duration::from_millis(700);

/// Where the transcript ended when the turn stopped.
#[derive(Serialize, Deserialize, Clone)]
pub struct Bookmark {
    path: String,
    offset: u64,
}

impl Bookmark {
    pub fn at_end(event: &Event) -> Option<Self> {
        let path = event.text("transcript_path").into_owned();
        Some(Self { offset: fs::metadata(&path).ok()?.len(), path })
    }

    pub fn follow(&self) -> Option<Transcript> {
        let mut file = File::open(&self.path).ok()?;
        file.seek(SeekFrom::Start(self.offset)).ok()?;
        Some(Transcript { reader: BufReader::new(file), line: Vec::new() })
    }
}

pub struct Transcript {
    reader: BufReader<File>,
    line: Vec<u8>,
}

impl Transcript {
    /// Reads what was added since the last call.
    pub fn turn_goes_on(&mut self) -> bool {
        while self.reader.read_until(b'\n', &mut self.line).is_ok() && self.line.ends_with(b"\n") {
            if is_more_work(Json::new(&String::from_utf8_lossy(&std::mem::take(&mut self.line)))) {
                return true;
            }
        }
        false
    }
}

fn is_more_work(entry: Json) -> bool {
    let attachment = entry.get("attachment");
    match &*entry.get("type").text() {
        "queue-operation" => entry.get("operation").text() == "enqueue",
        "user" => entry.get("message").get("content").text().starts_with("Stop hook feedback"),
        "attachment" => {
            attachment.get("hookEvent").text() == "Stop"
                && matches!(&*attachment.get("type").text(), "hook_blocking_error" | "hook_additional_context")
        }
        _ => false,
    }
}
