//! From an event to the card that shows it.

use std::path::Path;

use super::event::{Event, Name, PLAN_TOOL, QUESTION_TOOL};
use super::{permission, project, question};
use crate::config::keys::{self, Key};
use crate::prompt::{Action, Blocks, Card, Kind, Style};
use crate::text::{self, Strictness};

/// The setting that turns this event's prompts off. `None` when the event is no prompt.
pub fn switch(event: &Event) -> Option<&'static Key> {
    let is_question = || event.text("tool_name") == QUESTION_TOOL;
    match event.name {
        Name::PermissionRequest | Name::PreToolUse if is_question() => Some(keys::NOTIFY_ON_QUESTION),
        Name::PermissionRequest => Some(keys::NOTIFY_ON_PERMISSION),
        Name::Elicitation => Some(keys::NOTIFY_ON_QUESTION),
        Name::Stop => Some(keys::NOTIFY_ON_DONE),
        Name::StopFailure => Some(keys::NOTIFY_ON_ERROR),
        Name::Notification => match &*event.text("notification_type") {
            "permission_prompt" => Some(keys::NOTIFY_ON_PERMISSION),
            "idle_prompt" => Some(keys::NOTIFY_ON_DONE),
            _ => None,
        },
        _ => None,
    }
}

/// What cannot be answered from a phone becomes a notice. `thrifty` keeps a finished turn to one relay message.
pub fn card(event: &Event, computer: &str, thrifty: bool) -> Card {
    let input = event.json.get("tool_input");
    let card = match (event.name, &*event.text("tool_name")) {
        (Name::Stop, _) => finished_turn(&event.text("last_assistant_message"), thrifty),
        (Name::StopFailure, _) => failure(event),
        (Name::Elicitation, _) => {
            let title = format!("{} needs a form filled in at the terminal", event.text("mcp_server_name"));
            Card::notice(&title, &event.text("message"))
        }
        (Name::Notification, _) => Card::notice("Claude is waiting at the terminal", &event.text("message")),
        (_, QUESTION_TOOL) => question::card(input),
        (_, PLAN_TOOL) => plan(&input.get("plan").text()),
        _ => permission::card(event),
    };
    let cwd = event.text("cwd");
    Card {
        computer: computer.into(),
        project: project::name(Path::new(&*cwd)),
        branch: project::branch(Path::new(&*cwd)).unwrap_or_default(),
        agent: text::line(&event.text("agent_type"), 80),
        session: event.session(),
        ..card
    }
}

pub fn plan(markdown: &str) -> Card {
    let mut blocks = Blocks::new();
    blocks.add_whole(Style::Markdown, "", markdown);
    let can_be_judged = blocks.is_whole && !markdown.trim().is_empty();
    let approvals = if can_be_judged { &[Action::Approve, Action::ApproveEdits][..] } else { &[] };
    Card::new(Kind::Plan, "Plan ready", blocks.finish(), &[approvals, &[Action::Revise]].concat())
}

pub fn finished_turn(message: &str, thrifty: bool) -> Card {
    /// Claude tends to end on its question, so the end is kept when the middle must go.
    const ENDING_BYTES: usize = 700;
    let new_blocks = if thrifty { Blocks::within_one_message } else { Blocks::new };
    let mut blocks = new_blocks();
    blocks.add_whole(Style::Markdown, "", message);
    if !blocks.is_whole {
        let starts = || message.char_indices().rev().take_while(|(at, _)| message.len() - at <= ENDING_BYTES);
        let line_start = starts().filter(|(_, each)| *each == '\n').last();
        let (start, ending) = message.split_at(line_start.or(starts().last()).map_or(0, |(at, _)| at));
        blocks = new_blocks();
        let kept_back = text::fit(ending, Strictness::Prose, 2 * ENDING_BYTES).bytes;
        blocks.add_up_to(Style::Markdown, "", start, blocks.room_for(2) - kept_back);
        blocks.add(Style::Markdown, "", ending.trim_start());
    }
    Card::new(Kind::Done, "Claude finished", blocks.finish(), &[Action::FollowUp, Action::Dismiss])
}

fn failure(event: &Event) -> Card {
    let title = match &*event.text("error") {
        "rate_limit" => "Claude stopped at a usage limit",
        "billing_error" => "Claude stopped with a billing error",
        "authentication_failed" => "Claude stopped: it needs you to log in",
        _ => "Claude stopped with an error",
    };
    let causes = ["last_assistant_message", "error_details", "error"].map(|field| event.text(field));
    Card::notice(title, causes.iter().find(|cause| !cause.is_empty()).map_or("", |cause| cause))
}
