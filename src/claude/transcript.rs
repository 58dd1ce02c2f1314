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

/// Another hook can block before this one has started, so the end of what is there already is read too. The client
/// may write its records of the request, over 50 KB, after the block.
const LOOK_BACK_BYTES: u64 = 256 << 10;

/// Where the transcript ended when the turn stopped.
#[derive(Serialize, Deserialize, Clone)]
pub struct Bookmark {
    path: String,
    end: u64,
    look_back: u64,
}

impl Bookmark {
    pub fn at_end(event: &Event) -> Option<Self> {
        let path = Some(event.text("transcript_path").into_owned()).filter(|path| !path.is_empty())?;
        // The client writes in batches, so a short first turn can stop before there is a file.
        let end = fs::metadata(&path).map_or(0, |found| found.len());
        // In a turn that was continued, the last thing written may still be the feedback that continued it.
        let look_back = if event.json.get("stop_hook_active").is_true() { 0 } else { end.min(LOOK_BACK_BYTES) };
        Some(Self { path, end, look_back })
    }

    pub fn follow(&self) -> Transcript<'_> {
        let old_bytes = self.look_back;
        Transcript { bookmark: self, reader: None, line: Vec::new(), old_bytes, is_blocked: false, is_queued: false }
    }

    fn open(&self) -> Option<BufReader<File>> {
        let mut file = File::open(&self.path).ok()?;
        file.seek(SeekFrom::Start(self.end - self.look_back)).ok()?;
        Some(BufReader::new(file))
    }
}

pub struct Transcript<'a> {
    bookmark: &'a Bookmark,
    /// `None` until the file exists.
    reader: Option<BufReader<File>>,
    line: Vec<u8>,
    /// How much is left to read of what was there before the turn stopped.
    old_bytes: u64,
    is_blocked: bool,
    is_queued: bool,
}

impl Transcript<'_> {
    /// Reads what was added since the last call.
    pub fn turn_goes_on(&mut self) -> bool {
        self.reader = self.reader.take().or_else(|| self.bookmark.open());
        while let Some(line) = self.next_whole_line() {
            self.take_in(Json::new(&String::from_utf8_lossy(&line)));
            self.old_bytes = self.old_bytes.saturating_sub(line.len() as u64);
        }
        self.is_blocked || self.is_queued
    }

    fn next_whole_line(&mut self) -> Option<Vec<u8>> {
        self.reader.as_mut()?.read_until(b'\n', &mut self.line).ok()?;
        self.line.ends_with(b"\n").then(|| std::mem::take(&mut self.line))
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
