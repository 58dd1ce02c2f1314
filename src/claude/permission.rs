//! A tool's request for permission: enough on the card to decide, and what "Always allow" would save.

use std::path::Path;

use super::event::Event;
use super::json::Json;
use crate::prompt::{Action, Blocks, Card, Kind, Style, diff};
use crate::text::{self, Strictness};

/// More of a file than this is not read on a phone, and each 3 KB is a message of the relay's quota.
const MAX_FILE_CHARS: usize = 70_000;
const MAX_ARGUMENTS: usize = 40;
const MAX_ALWAYS_BYTES: usize = 4_000;

pub fn card(event: &Event) -> Card {
    let mut form = Form { input: event.json.get("tool_input"), shown: Vec::new(), blocks: Blocks::new() };
    let title = form.describe(event);
    form.add_other_arguments();
    let always: Vec<_> = suggestions(event).into_iter().flat_map(|(_, sentences)| sentences).collect();
    let can_save = form.blocks.is_whole && (1..=MAX_ALWAYS_BYTES).contains(&always.concat().len());
    let actions =
        [(Action::Allow, form.blocks.is_whole), (Action::Always, can_save), (Action::Deny, true), (Action::Stop, true)];
    let actions: Vec<_> = actions.into_iter().filter_map(|(action, offered)| offered.then_some(action)).collect();
    let card = Card::new(Kind::Permission, &title, form.blocks.finish(), &actions);
    Card { always: if can_save { always } else { Vec::new() }, ..card }
}

/// Lays out a tool's input, and keeps track of what it has shown so that nothing is left out unseen.
struct Form<'a> {
    input: Json<'a>,
    shown: Vec<&'static str>,
    blocks: Blocks,
}

impl Form<'_> {
    /// Returns the card's title.
    fn describe(&mut self, event: &Event) -> String {
        match &*event.text("tool_name") {
            "Bash" | "PowerShell" => {
                self.add_exact("command", "");
                self.add_remark("description", "Description");
                self.blocks.add_up_to(Style::Text, "Folder", &event.text("cwd"), 1_000);
                // How long it may take is no reason to allow or deny it.
                self.shown.push("timeout");
                "Run a command".into()
            }
            "Edit" => {
                self.add_exact("file_path", "File");
                if let (Some(old), Some(new)) = (self.take("old_string"), self.take("new_string")) {
                    self.add_file_body(Style::Diff, "Change", &diff::between(&old, &new));
                }
                if self.input.get("replace_all").raw() == "false" {
                    self.shown.push("replace_all");
                }
                "Edit a file".into()
            }
            "Write" => {
                self.add_exact("file_path", "File");
                if !self.input.get("content").text().is_empty() {
                    let content = self.take("content").unwrap_or_default();
                    self.add_file_body(Style::Code, "Content", &content);
                }
                let exists = Path::new(&*self.input.get("file_path").text()).exists();
                if exists { "Overwrite a file" } else { "Create a file" }.into()
            }
            "Read" => {
                self.add_exact("file_path", "File");
                "Read a file".into()
            }
            "WebFetch" => {
                self.add_exact("url", "URL");
                self.add_remark("prompt", "Purpose");
                "Fetch a web page".into()
            }
            tool => format!("Use {}", tool_in_words(tool)),
        }
    }

    /// A string field. One of another type is left for [`Form::add_other_arguments`].
    fn take(&mut self, field: &'static str) -> Option<String> {
        let value = Some(self.input.get(field)).filter(|value| value.is_string())?;
        self.shown.push(field);
        Some(value.text().into())
    }

    fn add_exact(&mut self, field: &'static str, label: &str) {
        let text = self.take(field).unwrap_or_default();
        self.blocks.add_whole(Style::Code, label, &text);
    }

    fn add_remark(&mut self, field: &'static str, label: &str) {
        let text = self.take(field).unwrap_or_default();
        self.blocks.add_up_to(Style::Text, label, &text, 1_500);
    }

    /// Carriage returns are left out: marking one on every line of a Windows file would bury the change.
    fn add_file_body(&mut self, style: Style, label: &str, body: &str) {
        let body = body.replace("\r\n", "\n");
        let end = body.char_indices().nth(MAX_FILE_CHARS).map_or(body.len(), |(at, _)| at);
        let limit = text::fit(&body[..end], Strictness::Exact, self.blocks.room_for(1).saturating_sub(2_000)).bytes;
        self.blocks.add_up_to(style, label, &body, limit);
    }

    fn add_other_arguments(&mut self) {
        let is_new = |(name, _): &(Json, Json)| !self.shown.contains(&&*name.text());
        let others: Vec<_> = self.input.members().filter(is_new).take(MAX_ARGUMENTS + 1).collect();
        if others.len() > MAX_ARGUMENTS || !(self.input.is_missing() || self.input.raw().starts_with('{')) {
            return self.blocks.add_whole(Style::Code, "Arguments", &self.input.compact());
        }
        for (name, value) in others {
            let text = if value.text().is_empty() { value.compact().into() } else { value.text() };
            self.blocks.add_whole(Style::Code, &name.text(), &text);
        }
    }
}

fn tool_in_words(tool: &str) -> String {
    match tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
        Some((server, name)) => format!("{name} from the MCP server {server}"),
        None if tool.is_empty() => "a tool".into(),
        None => tool.into(),
    }
}

/// The client's suggestions that ccn can put into words, with those words. No other is ever saved.
pub fn suggestions<'a>(event: &Event<'a>) -> Vec<(Json<'a>, Vec<String>)> {
    let worded = |suggestion| Some((suggestion, in_words(suggestion)?));
    event.json.get("permission_suggestions").items().filter_map(worded).collect()
}

fn in_words(suggestion: Json) -> Option<Vec<String>> {
    let scope = match &*suggestion.get("destination").text() {
        "session" | "cliArg" => "for the rest of this session",
        "localSettings" => "in this project from now on",
        "projectSettings" => "in this project from now on, for everyone who shares its settings",
        "userSettings" => "in all your projects from now on",
        _ => return None,
    };
    let effects: Vec<String> = match &*suggestion.get("type").text() {
        "addRules" if suggestion.get("behavior").text() == "allow" => {
            suggestion.get("rules").items().map(|rule| format!("Allows {}", rule_in_words(rule))).collect()
        }
        "addDirectories" => {
            let folders = suggestion.get("directories").items();
            folders.map(|folder| format!("Lets Claude work in {}", folder.text())).collect()
        }
        "setMode" if suggestion.get("mode").text() == "acceptEdits" => {
            vec!["Switches to accept edits mode: Claude changes files without asking".into()]
        }
        _ => return None,
    };
    let sentence = |effect| text::fit(&format!("{effect}, {scope}."), Strictness::Exact, 2 * MAX_ALWAYS_BYTES).text;
    Some(effects.iter().map(sentence).collect::<Vec<_>>()).filter(|sentences| !sentences.is_empty())
}

fn rule_in_words(rule: Json) -> String {
    let (tool, content) = (rule.get("toolName").text(), rule.get("ruleContent").text());
    let start = content.strip_suffix(" *").or(content.strip_suffix(":*")).filter(|start| !start.contains('*'));
    match (&*tool, start) {
        _ if content.is_empty() => format!("every use of {}", tool_in_words(&tool)),
        ("Bash" | "PowerShell", Some(start)) => {
            format!("every command that starts with “{start}” (the rule {content})")
        }
        ("Bash" | "PowerShell", None) if content.contains('*') => format!("every command that matches “{content}”"),
        ("Bash" | "PowerShell", None) => format!("the command “{content}”"),
        ("WebFetch", _) => format!("fetching any page from {}", content.trim_start_matches("domain:")),
        _ => format!("{} for everything that matches “{content}”", tool_in_words(&tool)),
    }
}
