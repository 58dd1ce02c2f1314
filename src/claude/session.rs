//! What one event of a session must remember for the next, since each runs in a process of its own.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use miniserde::{Deserialize, Serialize};

use super::event::{Background, Event};
use crate::files;
use crate::home::{Home, Stored};
use crate::prompt::Card;

const FORGOTTEN_AFTER: Duration = Duration::from_secs(7 * 86_400);

#[derive(Serialize, Deserialize, Default)]
pub struct Memory {
    /// The running turn's `prompt_id`. A message that is submitted under the same id was queued.
    turn: Option<String>,
    has_queued_message: bool,
    /// Whether ccn answered the last `Stop` with a follow-up.
    pub followed_up: bool,
    /// How many times in a row the turn was continued with no tool call.
    pub continuations: u32,
    pub latest: Option<Latest>,
}

/// The newest prompt, until it is known to be over. Later events that report it again must not alert again.
#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Latest {
    pub call: String,
    pub agent: String,
    /// The name of the setting that turns its kind off.
    pub switch: String,
    pub ends_turn: bool,
    pub notice: Card,
    pub phone_is_told: bool,
    pub desk_is_told: bool,
    pub had_card: bool,
    /// The event that reported it, the client that sent that, and when its hook last acted, in Unix milliseconds.
    pub event: String,
    pub client: Option<u32>,
    pub touched_at: u64,
}

impl Latest {
    /// Whether `self` is the prompt that `earlier` was: `PermissionRequest` follows a `PreToolUse` that left it open,
    /// and two entries in the settings each run a hook for one event.
    pub fn repeats(&self, earlier: &Self) -> bool {
        let age = self.touched_at.abs_diff(earlier.touched_at);
        let is_in_time = if self.event == earlier.event {
            age < 1_000 && self.client.is_some() && self.client == earlier.client
        } else {
            age < 10_000 && earlier.event == "PreToolUse"
        };
        is_in_time
            && (&self.call, &self.agent, self.notice.subject())
                == (&earlier.call, &earlier.agent, earlier.notice.subject())
    }
}

/// Why a `Stop` is not the end of the work.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfinished {
    Subagents,
    QueuedMessage,
    OtherHook,
}

impl Memory {
    fn path(home: &Home, session: &str) -> PathBuf {
        home.path(Stored::Sessions).join(format!("{session}.json"))
    }

    pub fn update<T>(home: &Home, session: &str, change: impl FnOnce(&mut Self) -> T) -> T {
        files::revise(&Self::path(home, session), change)
    }

    pub fn forget(home: &Home, session: &str) {
        let _ = files::remove(&Self::path(home, session));
    }

    /// Clears up after clients that were killed.
    pub fn forget_old(home: &Home) {
        for path in files::records_in(&home.path(Stored::Sessions)) {
            let age = path.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > FORGOTTEN_AFTER) {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Returns whether it starts a turn, which means that no dialog of the last one is open.
    pub fn prompt_submitted(&mut self, event: &Event) -> bool {
        let turn = Some(event.text("prompt_id").into_owned()).filter(|id| !id.is_empty());
        self.has_queued_message = turn.is_some() && self.turn == turn;
        self.turn = turn;
        let starts_turn = !self.has_queued_message && event.is_typed();
        self.latest.take_if(|latest| latest.ends_turn || (starts_turn && latest.agent.is_empty()));
        starts_turn
    }

    /// Usually there is nothing to change, and then the event is not read past its first few fields.
    pub fn tool_finished(&mut self, event: &Event) {
        self.latest.take_if(|latest| event.finishes(&latest.agent, &latest.call));
        // A turn that starts from the queue has no `UserPromptSubmit` to give its id.
        let turn = Some(event.text("prompt_id").into());
        if (self.has_queued_message || self.continuations > 0 || self.turn != turn) && event.agent().is_empty() {
            // Queued messages go to the model with a tool's result.
            (self.has_queued_message, self.continuations, self.turn) = (false, 0, turn);
        }
    }

    pub fn turn_stopped(&mut self, event: &Event) -> Option<Unfinished> {
        let was_continued = event.json.get("stop_hook_active").is_true();
        let (was_queued, by_ccn) =
            (std::mem::take(&mut self.has_queued_message), std::mem::take(&mut self.followed_up));
        self.continuations = if was_continued { self.continuations + 1 } else { 0 };
        self.turn = None;
        let causes = [
            (event.background() == Background::Subagents, Unfinished::Subagents),
            (was_queued, Unfinished::QueuedMessage),
            (was_continued && !by_ccn, Unfinished::OtherHook),
        ];
        causes.into_iter().find_map(|(applies, cause)| applies.then_some(cause))
    }
}
