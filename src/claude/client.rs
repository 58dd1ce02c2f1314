//! What the client tells a hook through the environment.

use std::path::PathBuf;

use crate::error::Result;
use crate::home::{self, variable};

/// The variables that a detached process needs in order to watch the same client.
pub const ENVIRONMENT: &[&str] = &["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_ENTRYPOINT"];

/// The first release that runs a hook's `args` without a shell, as setup's entries need.
pub const OLDEST_SUPPORTED: Version = [2, 1, 139];
const FIRST_WITH_STOP_CONTEXT: Version = [2, 1, 163];
const USUAL_CONTINUATION_CAP: u32 = 8;

pub type Version = [u32; 3];

pub fn pid() -> Option<u32> {
    variable("CLAUDE_PID")?.parse().ok().filter(|pid| (1..=i32::MAX as u32).contains(pid))
}

pub fn config_folder() -> Result<PathBuf> {
    home::path_variable("CLAUDE_CONFIG_DIR").map_or_else(|| Ok(home::user_folder()?.join(".claude")), Ok)
}

/// Whether Claude Code ran this hook, and not a script or a person.
pub fn is_caller() -> bool {
    variable("CLAUDE_CODE_ENTRYPOINT").is_some()
}

/// `claude -p` and the SDK.
pub fn is_unattended() -> bool {
    match variable("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(attended) => attended == "0",
        None => variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk")),
    }
}

/// The first three numbers in `text`.
pub fn parse_version(text: &str) -> Option<Version> {
    let mut numbers = text.split(|each: char| !each.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    Some([numbers.next()?, numbers.next()?, numbers.next()?])
}

pub fn takes_stop_context() -> bool {
    let agent = variable("AI_AGENT").filter(|agent| agent.starts_with("claude"));
    agent.and_then(|agent| parse_version(&agent)).is_some_and(|version| version >= FIRST_WITH_STOP_CONTEXT)
}

/// Whether the client would still act on a follow-up, after this many in a row with no tool call.
pub fn takes_continuation_after(count: u32) -> bool {
    let cap = variable("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP").and_then(|cap| cap.parse().ok());
    cap == Some(0) || count < cap.unwrap_or(USUAL_CONTINUATION_CAP)
}
