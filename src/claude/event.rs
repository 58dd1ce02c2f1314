//! One hook event.

use std::borrow::Cow;

use super::json::Json;
use crate::error::{Error, Result};
use crate::files;

pub const MAX_BYTES: usize = 32 << 20;
pub const QUESTION_TOOL: &str = "AskUserQuestion";
pub const PLAN_TOOL: &str = "ExitPlanMode";

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Name {
    PermissionRequest,
    PreToolUse,
    Stop,
    StopFailure,
    Elicitation,
    Notification,
    PostToolUse,
    PostToolUseFailure,
    UserPromptSubmit,
    SessionStart,
    SessionEnd,
}

impl Name {
    pub const ALL: [(Self, &str); 11] = [
        (Self::PermissionRequest, "PermissionRequest"),
        (Self::PreToolUse, "PreToolUse"),
        (Self::Stop, "Stop"),
        (Self::StopFailure, "StopFailure"),
        (Self::Elicitation, "Elicitation"),
        (Self::Notification, "Notification"),
        (Self::PostToolUse, "PostToolUse"),
        (Self::PostToolUseFailure, "PostToolUseFailure"),
        (Self::UserPromptSubmit, "UserPromptSubmit"),
        (Self::SessionStart, "SessionStart"),
        (Self::SessionEnd, "SessionEnd"),
    ];
}

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub name: Name,
    pub json: Json<'a>,
}

impl<'a> Event<'a> {
    /// `None` for an event that ccn has no use for. It reads only as far as the name.
    pub fn skim(text: &'a str) -> Result<Option<Self>> {
        let json = Json::new(text);
        let name = json.get("hook_event_name").text();
        if name.is_empty() {
            return Err(Error::new("standard input is not a hook event: no JSON object with a hook_event_name"));
        }
        Ok(Name::ALL.iter().find(|(_, known)| *known == name).map(|&(name, _)| Self { name, json }))
    }

    pub fn text(&self, field: &str) -> Cow<'a, str> {
        self.json.get(field).text()
    }

    /// Names the conversation, in file names and on cards.
    pub fn session(&self) -> String {
        files::name_for(&self.text("session_id"))
    }

    /// Empty in the main conversation.
    pub fn agent(&self) -> String {
        self.text("agent_id").into()
    }

    /// Names a tool call across its events, since `PermissionRequest` has no `tool_use_id`. Empty with no tool.
    pub fn call(&self) -> String {
        let (tool, input) = (self.text("tool_name"), self.json.get("tool_input"));
        // Answering a question or a plan adds to its input.
        let unchanging = match &*tool {
            "" => return String::new(),
            QUESTION_TOOL => input.get("questions").items().map(|each| each.get("question").text()).collect(),
            PLAN_TOOL => String::new(),
            _ => input.compact(),
        };
        files::name_for(&format!("{tool}\n{unchanging}"))
    }

    /// Whether this tool's end means that a prompt is over. One that names no call is over after any of its agent's.
    pub fn finishes(&self, agent: &str, call: &str) -> bool {
        self.agent() == agent && (call.is_empty() || self.call() == call)
    }

    /// `UserPromptSubmit` also fires for a background task's result.
    pub fn is_typed(&self) -> bool {
        !self.text("prompt").starts_with("<task-notification>")
    }

    /// What is still going on when a turn stops.
    pub fn background(&self) -> Background {
        let is_over = |task: &Json| matches!(&*task.get("status").text(), "completed" | "failed" | "killed");
        let tasks: Vec<_> = self.json.get("background_tasks").items().filter(|task| !is_over(task)).collect();
        if tasks.iter().any(|task| task.get("type").text() == "subagent") {
            Background::Subagents
        } else if !tasks.is_empty() || self.json.get("session_crons").items().next().is_some() {
            Background::ShellsOrSchedules
        } else {
            Background::Nothing
        }
    }
}

#[derive(PartialEq)]
pub enum Background {
    Nothing,
    ShellsOrSchedules,
    Subagents,
}
