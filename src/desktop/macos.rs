//! Notification Centre, through `osascript`.

use std::process::Command;
use std::time::Duration;

use super::Notifier;
use crate::child::text_within;
use crate::error::Result;

pub const NOTIFIER: Notifier = Notifier { show, check };

const OSASCRIPT: &str = "/usr/bin/osascript";
const PATIENCE: Duration = Duration::from_secs(10);
const SCRIPT: &str = "on run argv\ndisplay notification (item 3 of argv) with title (item 2 of argv)\nend run";

fn show(title: &str, body: &str) -> Result<()> {
    // The fixed first argument ends the options, so a title may start with a dash.
    text_within(Command::new(OSASCRIPT).args(["-e", SCRIPT, "ccn", title, body]), PATIENCE).map(drop)
}

fn check() -> Result<String> {
    text_within(Command::new(OSASCRIPT).args(["-e", "return"]), PATIENCE)?;
    // Without that permission osascript shows nothing and still succeeds.
    Ok("osascript (allow Script Editor in System Settings > Notifications)".to_owned())
}
