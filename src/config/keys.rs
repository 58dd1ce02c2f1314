//! The one table of settings. Parsing, `ccn config show`, the help and the phone's form all come from it.

use super::value::Kind::{self, Choice, Hours, Seconds, Span, Switch, Text, Url};
use crate::error::{Error, Result};
use crate::text;

pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub default: &'static str,
    pub phone_may_set: bool,
    pub label: &'static str,
    pub help: &'static str,
}

macro_rules! keys {
    ($($id:ident $name:literal, $kind:expr, $default:expr, $phone:literal, $label:literal, $help:literal;)*) => {
        $(pub const $id: &Key =
            &Key { name: $name, kind: $kind, default: $default, phone_may_set: $phone, label: $label, help: $help };)*
        pub const ALL: &[&Key] = &[$($id),*];
    };
}

keys! {
    NOTIFY_ON_QUESTION "notify_on_question", Switch, "on", true,
        "Questions", "Send Claude's questions";
    NOTIFY_ON_PERMISSION "notify_on_permission", Switch, "on", true,
        "Permissions and plans", "Send permission prompts and plans";
    NOTIFY_ON_DONE "notify_on_done", Switch, "on", true,
        "Finished turns", "Tell when Claude finishes a turn";
    NOTIFY_ON_ERROR "notify_on_error", Switch, "on", true,
        "Failures", "Tell when an error ends a turn";
    FOLLOW_UP "follow_up", Switch, "on", true,
        "Follow-ups", "Wait for a reply after a finished turn";
    DO_NOT_DISTURB "do_not_disturb", Span, "off", true,
        "Do not disturb", "Silence alerts, for good or for a while";
    QUIET_HOURS "quiet_hours", Hours, "off", true,
        "Quiet hours", "Silence alerts daily, by the computer's clock";
    NOTIFY_WHEN_PRESENT "notify_when_present", Switch, "off", true,
        "Alert when present", "Alert the phone even while you are typing";
    DESKTOP_NOTIFICATIONS "desktop_notifications", Switch, "on", true,
        "Desktop alerts", "Show alerts on the computer too";
    PRESENCE "presence", Choice(&["auto", "away", "present"]), "auto", true,
        "Presence", "Where you count as being when a wait starts";
    PRESENCE_THRESHOLD "presence_threshold_seconds", Seconds(10, 3600), "30", true,
        "Away after", "Time without input before you count as away";
    HOLD_CEILING "hold_ceiling_seconds", Seconds(30, 3600), "600", true,
        "Longest hold", "How long the terminal may be kept waiting";
    STANDBY "standby_seconds", Seconds(0, 86_000), "28800", true,
        "Longest standby", "How long an open dialog can be answered from afar";
    KEEP_AWAKE "keep_awake", Switch, "on", true,
        "Keep awake", "Prevent idle sleep while a card is out";
    COMPUTER_NAME "computer_name", Text, "", true,
        "Computer name", "What cards call this computer";
    UNATTENDED "unattended", Switch, "off", false,
        "Unattended runs", "Also wait and alert under claude -p and the SDK";
    RELAY_URL "relay_url", Url, "", false,
        "Relay", "The relay for new pairings";
    PAGE_URL "page_url", Url, env!("CCN_BUILD_PAGE_URL"), false,
        "App address", "Where the app is served, for new pairings";
}

/// The key as people type it: in any case, and with hyphens or spaces.
pub fn find(typed: &str) -> Result<&'static Key> {
    let name = as_name(typed);
    ALL.iter().copied().find(|key| key.name == name).ok_or_else(|| {
        let error = Error::new(format!("there is no setting \"{}\"", text::line(typed, 60)));
        error.hint(format!("did you mean {}?", nearest_name(typed)))
    })
}

pub fn nearest_name(typed: &str) -> &'static str {
    text::nearest(&as_name(typed), ALL.iter().map(|key| key.name))
}

fn as_name(typed: &str) -> String {
    typed.trim().to_ascii_lowercase().replace(['-', ' '], "_")
}

impl Key {
    pub fn variable(&self) -> String {
        format!("CCN_{}", self.name.to_ascii_uppercase())
    }

    /// The one spelling of `typed`. A span counts from `set_at`, in Unix seconds, and needs it.
    pub fn parse(&self, typed: &str, set_at: Option<u64>) -> Result<String> {
        self.kind.parse(typed, set_at).ok_or_else(|| {
            // An address may have been refused for the password in it.
            let shown = if self.kind == Url { "that".into() } else { format!("\"{}\"", text::line(typed, 60)) };
            Error::new(format!("{} cannot be {shown}: it takes {}", self.name, self.kind.accepts()))
        })
    }
}
