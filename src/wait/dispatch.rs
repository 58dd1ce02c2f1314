//! What each hook event does.

use std::io;

use super::errand::Errand;
use super::reason::Reason;
use super::registry::{self, Record};
use super::{notification, prompted};
use crate::claude::event::{Event, Name};
use crate::claude::session::Memory;
use crate::claude::{client, prompt};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::phone::changes;

pub type Print<'a> = &'a mut dyn FnMut(&str) -> io::Result<()>;

/// Handles one event, and prints at most once. Returns what became of the prompt, if the event was one.
pub fn handle(home: &Home, input: &str, print: Print) -> Result<Option<Reason>> {
    let Some(event) = Event::skim(input)? else { return Ok(None) };
    let session = event.session();
    let end = |reason, is_over: &dyn Fn(&Record) -> bool| {
        registry::end_where(home, reason, |wait| wait.session == session && is_over(wait));
    };
    match event.name {
        Name::PostToolUse | Name::PostToolUseFailure => {
            Memory::update(home, &session, |memory| memory.tool_finished(&event));
            end(Reason::Terminal, &|wait| event.finishes(&wait.agent, &wait.call));
        }
        Name::UserPromptSubmit => {
            let starts_turn = Memory::update(home, &session, |memory| memory.prompt_submitted(&event));
            let reason = if event.is_typed() { Reason::Terminal } else { Reason::TurnGoesOn };
            end(reason, &|wait| wait.ends_turn || (starts_turn && wait.agent.is_empty()));
            look_for_changes(home);
        }
        Name::SessionStart => {
            registry::live(home);
            Memory::forget_old(home);
            look_for_changes(home);
        }
        Name::SessionEnd => {
            end(Reason::SessionEnded, &|_| true);
            Memory::forget(home, &session);
        }
        // A `Stop` that is waiting already is this same one, from a second entry in the settings.
        Name::Stop | Name::StopFailure => end(Reason::Terminal, &|wait| wait.agent.is_empty() && wait.event != "Stop"),
        _ => {}
    }
    let Some(switch) = prompt::switch(&event) else { return Ok(None) };
    if !event.json.is_valid_object() {
        return Err(Error::new("standard input is not valid JSON"));
    }
    let handle = if event.name == Name::Notification { notification::handle } else { prompted::handle };
    let handled = handle(home, &event, switch, print);
    let is_over =
        matches!(handled, Ok(Reason::Answered | Reason::AnsweredUnsure | Reason::Terminal | Reason::Repeated));
    if !is_over && matches!(event.name, Name::PermissionRequest | Name::Elicitation) {
        registry::note_other_dialog(home, &session);
    }
    handled.map(Some)
}

fn look_for_changes(home: &Home) {
    if !client::is_unattended() && changes::claim_routine_look(home) {
        Errand { pick_up_changes: true, ..Errand::default() }.send(home);
    }
}
