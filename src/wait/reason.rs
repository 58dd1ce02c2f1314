//! Why a prompt was not waited for, or why its wait ended.

use crate::journal::Entry;
use crate::phone::message::Outcome;
use crate::prompt::Card;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Reason {
    Answered,
    AnsweredUnsure,
    HandedBack,
    Dismissed,
    Terminal,
    Keyboard,
    Ceiling,
    StandbyOver,
    Interrupted,
    ClientGone,
    SessionEnded,
    TurnGoesOn,
    Unreachable,
    QuotaSpent,
    Present,
    PresenceUnknown,
    Reminded,
    NoPhone,
    AlertOnly,
    TurnedOff,
    Unattended,
    Repeated,
}

impl Reason {
    /// The log's word for it, a sentence, and what a phone that has the card is told.
    pub const ALL: [(Self, &str, &str, Outcome); 22] = [
        (Self::Answered, "answered", "a phone answered", Outcome::Taken),
        (
            Self::AnsweredUnsure,
            "answered_unsure",
            "a phone answered, but the terminal may have been first",
            Outcome::Unsure,
        ),
        (Self::HandedBack, "handed_back", "a phone left it to the terminal", Outcome::HandedBack),
        (Self::Dismissed, "dismissed", "a phone dismissed it", Outcome::Dismissed),
        (Self::Terminal, "terminal", "it was answered at the terminal", Outcome::Terminal),
        (Self::Keyboard, "keyboard", "you came back to the computer", Outcome::Keyboard),
        (Self::Ceiling, "ceiling", "the time for a hold ran out", Outcome::Expired),
        (Self::StandbyOver, "standby_over", "the time for a standby ran out", Outcome::Expired),
        (Self::Interrupted, "interrupted", "it was declined or interrupted at the terminal", Outcome::Cancelled),
        (Self::ClientGone, "client_gone", "Claude Code exited", Outcome::Cancelled),
        (Self::SessionEnded, "session_ended", "the session ended", Outcome::Cancelled),
        (Self::TurnGoesOn, "turn_goes_on", "Claude has more to do", Outcome::Cancelled),
        (Self::Unreachable, "unreachable", "the relay could not be reached", Outcome::Cancelled),
        (Self::QuotaSpent, "quota_spent", "the relay's daily quota is spent", Outcome::Cancelled),
        (Self::Present, "present", "you were at the computer", Outcome::Keyboard),
        (
            Self::PresenceUnknown,
            "presence_unknown",
            "ccn cannot tell whether you are there, so it only alerts",
            Outcome::Cancelled,
        ),
        (Self::Reminded, "reminded", "you left it unanswered, so the phone was alerted", Outcome::Cancelled),
        (Self::NoPhone, "no_phone", "no phone is paired", Outcome::Cancelled),
        (Self::AlertOnly, "alert_only", "no paired phone can answer it, so there is only an alert", Outcome::Cancelled),
        (Self::TurnedOff, "turned_off", "this kind of prompt is turned off", Outcome::Cancelled),
        (Self::Unattended, "unattended", "the run is unattended", Outcome::Cancelled),
        (Self::Repeated, "repeated", "another hook has handled it", Outcome::Cancelled),
    ];

    pub fn word(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn sentence(self) -> &'static str {
        Self::ALL[self as usize].2
    }

    pub fn outcome(self) -> Outcome {
        Self::ALL[self as usize].3
    }

    pub fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().find(|row| row.1 == word).map(|row| row.0)
    }

    pub fn log_entry(self, card: &Card) -> Entry {
        let (kind, project) = (card.kind.name(), card.project.clone());
        Entry { kind, project, subject: card.subject(), reason: self.word().into(), ..Entry::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::Reason;

    #[test]
    fn the_table_is_in_order_and_in_the_manual() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/prompts.md")).unwrap();
        for (place, (reason, word, ..)) in Reason::ALL.into_iter().enumerate() {
            assert_eq!(reason as usize, place);
            assert!(manual.contains(&format!("`{word}`")), "{word}");
        }
    }
}
