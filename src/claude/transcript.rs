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

/// Another hook can block before this one has started, so the end of what is there already is read too.
const LOOK_BACK_BYTES: u64 = 64 << 10;

/// Where the transcript ended when the turn stopped.
#[derive(Serialize, Deserialize, Clone)]
pub struct Bookmark {
    path: String,
    end: u64,
    look_back: u64,
}

impl Bookmark {
    pub fn at_end(event: &Event) -> Option<Self> {
        let path = event.text("transcript_path").into_owned();
        let end = fs::metadata(&path).ok()?.len();
        // In a turn that was continued, the last thing written may still be the feedback that continued it.
        let look_back = if event.json.get("stop_hook_active").is_true() { 0 } else { end.min(LOOK_BACK_BYTES) };
        Some(Self { path, end, look_back })
    }

    pub fn follow(&self) -> Option<Transcript> {
        let mut file = File::open(&self.path).ok()?;
        file.seek(SeekFrom::Start(self.end - self.look_back)).ok()?;
        let reader = BufReader::new(file);
        Some(Transcript { reader, line: Vec::new(), old_bytes: self.look_back, is_blocked: false, is_queued: false })
    }
}

pub struct Transcript {
    reader: BufReader<File>,
    line: Vec<u8>,
    /// How much is left to read of what was there before the turn stopped.
    old_bytes: u64,
    is_blocked: bool,
    is_queued: bool,
}

impl Transcript {
    /// Reads what was added since the last call.
    pub fn turn_goes_on(&mut self) -> bool {
        while self.reader.read_until(b'\n', &mut self.line).is_ok() && self.line.ends_with(b"\n") {
            let line = std::mem::take(&mut self.line);
            self.take_in(Json::new(&String::from_utf8_lossy(&line)));
            self.old_bytes = self.old_bytes.saturating_sub(line.len() as u64);
        }
        self.is_blocked || self.is_queued
    }

    fn take_in(&mut self, entry: Json) {
        match &*entry.get("type").text() {
            "queue-operation" if self.old_bytes == 0 => self.is_queued = entry.get("operation").text() == "enqueue",
            "assistant" => self.is_blocked = false,
            "user" => self.is_blocked = entry.get("message").get("content").text().starts_with("Stop hook feedback"),
            "attachment" => {
                let attachment = entry.get("attachment");
                self.is_blocked |= attachment.get("hookEvent").text() == "Stop"
                    && matches!(&*attachment.get("type").text(), "hook_blocking_error" | "hook_additional_context");
            }
            _ => {}
        }
    }
}
