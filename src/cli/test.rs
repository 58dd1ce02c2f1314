use super::ask::{TIMEOUT, ask_phones};
use super::{Call, Command};
use crate::claude::event::Event;
use crate::claude::prompt;
use crate::config::{Config, keys};
use crate::desktop;
use crate::error::Result;
use crate::home::Home;
use crate::phone::device::Device;
use crate::prompt::Card;

pub const COMMAND: Command = Command {
    name: "test",
    usage: "[question | permission | plan | done | desktop]",
    summary: "Send a sample prompt, and wait for the phone to answer it",
    options: &[TIMEOUT],
    words: &["question", "permission", "plan", "done", "desktop"],
    examples: &["ccn test", "ccn test permission"],
    run,
};

const QUESTION: &str = r#"{"hook_event_name":"PermissionRequest","tool_name":"AskUserQuestion","tool_input":{"questions":[
    {"header":"Test","question":"Did this reach you?","options":[
        {"label":"Yes","description":"The phone buzzed, or showed it"},
        {"label":"Only in the app","description":"There was no alert"}]}]}}"#;
const PERMISSION: &str = r#"{"hook_event_name":"PermissionRequest","tool_name":"Bash",
    "tool_input":{"command":"echo hello","description":"A test: nothing will run"}}"#;
const PLAN: &str = r##"{"hook_event_name":"PermissionRequest","tool_name":"ExitPlanMode",
    "tool_input":{"plan":"# A test plan\n\n1. Read this on the phone\n2. **Approve** it, or keep planning"}}"##;
const DONE: &str = r#"{"hook_event_name":"Stop","last_assistant_message":"This is a test. Send any reply."}"#;

fn run(call: &Call) -> Result<()> {
    let sample = match call.words()[..] {
        [] | ["question"] => QUESTION,
        ["permission"] => PERMISSION,
        ["plan"] => PLAN,
        ["done"] => DONE,
        ["desktop"] => return desktop_alert(),
        _ => return Err(call.wrong()),
    };
    let event = Event::skim(sample)?.expect("each sample is a prompt");
    let card = Card { project: "ccn test".into(), session: String::new(), ..prompt::card(&event, "", true) };
    if Device::any_paired(&Home::find()?) {
        say!("Sending a test to your phone. Answer it there.");
    }
    let (answer, phone) = ask_phones(call, card.clone(), None)?;
    say!("{phone} answered: {}", card.summary(&answer));
    Ok(())
}

fn desktop_alert() -> Result<()> {
    desktop::show("ccn", "Desktop alerts work.")?;
    say!("Sent a desktop alert. If none appeared, allow notifications in the system's settings.");
    if !Config::load(&Home::find()?).is_on(keys::DESKTOP_NOTIFICATIONS) {
        say!("desktop_notifications is off, so prompts will show none.");
    }
    Ok(())
}
