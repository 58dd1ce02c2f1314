//! From an answer to the hook's output. The client silently ignores several forms that look right.

use super::event::{Event, Name};
use super::json::quote;
use super::{permission, question};
use crate::prompt::{Action, Answer};

/// `None` when the answer leaves the prompt to the terminal. The card must have offered `answer`.
pub fn output(event: &Event, answer: &Answer, client_takes_stop_context: bool) -> Option<String> {
    let input = event.json.get("tool_input");
    let deny = |what: &str, why: &str, more: &str| {
        let said =
            if answer.text.trim().is_empty() { String::new() } else { format!(" {why}: {}", answer.text.trim()) };
        format!("\"deny\",\"message\":{}{more}", quote(&format!("The user {what} from their paired phone.{said}")))
    };
    let approve_plan = |mode: &str| {
        // Without `updatedInput` the dialog stays. Without a mode, an earlier one such as accept edits returns.
        let mode = format!("{{\"type\":\"setMode\",\"mode\":\"{mode}\",\"destination\":\"session\"}}");
        format!("\"allow\",\"updatedInput\":{},\"updatedPermissions\":[{mode}]", input.compact())
    };
    let behavior = match answer.action {
        Action::Dismiss | Action::Terminal => return None,
        Action::FollowUp => return Some(follow_up(answer.text.trim(), client_takes_stop_context)),
        Action::Answer if event.name == Name::PreToolUse => {
            let input = question::answered(input, &answer.picked);
            return Some(specific("PreToolUse", &format!("\"permissionDecision\":\"allow\",\"updatedInput\":{input}")));
        }
        Action::Answer => format!("\"allow\",\"updatedInput\":{}", question::answered(input, &answer.picked)),
        // Echoing the input here would keep a tool under an `ask` rule from running.
        Action::Allow => "\"allow\"".into(),
        Action::Always => {
            let saved: Vec<_> = permission::suggestions(event).iter().map(|(each, _)| each.compact()).collect();
            format!("\"allow\",\"updatedPermissions\":[{}]", saved.join(","))
        }
        Action::Deny => deny("denied this", "Their reason", ""),
        Action::Stop => deny("denied this and stopped the turn", "Their reason", ",\"interrupt\":true"),
        Action::Revise => deny("asked you to keep planning", "Their feedback", ""),
        Action::Approve => approve_plan("default"),
        Action::ApproveEdits => approve_plan("acceptEdits"),
    };
    Some(specific("PermissionRequest", &format!("\"decision\":{{\"behavior\":{behavior}}}")))
}

fn follow_up(text: &str, as_context: bool) -> String {
    let text = quote(&format!(
        "The user sent this follow-up from their paired phone. It is their next instruction:\n\n{text}"
    ));
    if as_context {
        specific("Stop", &format!("\"additionalContext\":{text}"))
    } else {
        format!("{{\"decision\":\"block\",\"reason\":{text}}}")
    }
}

fn specific(event: &str, members: &str) -> String {
    format!("{{\"hookSpecificOutput\":{{\"hookEventName\":\"{event}\",{members}}}}}")
}

/// Output that decides nothing, and has the client write an escape sequence to its terminal.
pub fn terminal_sequence(sequence: &str) -> String {
    format!("{{\"terminalSequence\":{}}}", quote(sequence))
}
