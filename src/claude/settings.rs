//! ccn's entries in the text of Claude Code's `settings.json`. Everything else in it stays as it is.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObjectProp, CstRootNode};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::event::{Name, QUESTION_TOOL};
use super::json::Json;
use crate::error::{Error, Result};

/// Tells setup's entries from hand-written ones, and from those of another program named `ccn`.
pub const MARK: &str = "--from-setup";
/// Above the longest hold and the longest standby.
const WAIT_TIMEOUT_SECONDS: u32 = 86_400;
const QUICK_TIMEOUT_SECONDS: u32 = 15;

/// The client skips the whole file for any of these.
const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, PartialEq)]
pub struct Hooks {
    /// The program's path. `None` looks it up on each machine, through a shell.
    pub program: Option<String>,
    pub pre_tool_use: bool,
}

impl Hooks {
    fn groups(&self) -> impl Iterator<Item = (&'static str, CstInputValue)> {
        let wanted = Name::ALL.into_iter().filter(|(name, _)| *name != Name::PreToolUse || self.pre_tool_use);
        wanted.map(|(name, text)| (text, self.group(name)))
    }

    fn group(&self, event: Name) -> CstInputValue {
        let mut handler = vec![("type", "command".into())];
        match &self.program {
            Some(path) => handler.extend([("command", path.as_str().into()), ("args", vec!["hook", MARK].into())]),
            None => handler.push(("command", portable_command(&format!("hook {MARK}")).into())),
        }
        if matches!(event, Name::PermissionRequest | Name::PreToolUse | Name::Stop) {
            // Any key does, but a letter stays behind as a draft that hides the dialog.
            let status = "Waiting for your phone; press → to take over";
            handler.extend([("timeout", WAIT_TIMEOUT_SECONDS.into()), ("statusMessage", status.into())]);
        } else if event != Name::SessionEnd {
            handler.push(("timeout", QUICK_TIMEOUT_SECONDS.into()));
        }
        let matcher = match event {
            Name::PreToolUse => Some(QUESTION_TOOL),
            Name::Notification => Some("permission_prompt|idle_prompt"),
            _ => None,
        };
        let matcher = matcher.map(|matcher| ("matcher", matcher.into()));
        object(matcher.into_iter().chain([("hooks", CstInputValue::Array(vec![object(handler)]))]))
    }

    /// What a valid file was set up with, if it has any entry of ours.
    pub fn found_in(text: &str) -> Option<Self> {
        let entries = entries(text);
        let handler = entries.first()?.handler;
        let program = (!handler.get("args").is_missing()).then(|| handler.get("command").text().into());
        Some(Self { program, pre_tool_use: entries.iter().any(|entry| entry.event.text() == "PreToolUse") })
    }

    /// Whether a valid file holds these entries, in any order, and no others of ours.
    pub fn are_in(&self, text: &str) -> bool {
        let sorted = |text: &str| {
            let mut fields = Vec::new();
            for Entry { event, matcher, handler } in entries(text) {
                fields.extend(handler.members().map(|(name, value)| [event, matcher, name, value].map(Json::compact)));
            }
            fields.sort();
            fields
        };
        self.add_to("").is_ok_and(|fresh| sorted(&fresh) == sorted(text))
    }

    pub fn add_to(&self, text: &str) -> Result<String> {
        let root = parse(if text.is_empty() { "{}\n" } else { text })?;
        let shaped = || Error::new("the file has an unexpected shape");
        let hooks =
            root.object_value_or_create().and_then(|top| top.object_value_or_create("hooks")).ok_or_else(shaped)?;
        for (event, group) in self.groups() {
            hooks.array_value_or_create(event).ok_or_else(shaped)?.append(group);
        }
        Ok(root.to_string())
    }
}

/// Does nothing where there is no ccn. A client that a desktop started may lack the usual folders in its `PATH`.
pub fn portable_command(arguments: &str) -> String {
    format!("p=$(PATH=\"$HOME/.local/bin:$PATH:$HOME/.cargo/bin\"; command -v ccn) && exec \"$p\" {arguments}; exit 0")
}

fn object(members: impl IntoIterator<Item = (&'static str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(members.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

struct Entry<'a> {
    event: Json<'a>,
    matcher: Json<'a>,
    handler: Json<'a>,
}

fn entries(text: &str) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for (event, groups) in Json::new(text).get("hooks").members() {
        for group in groups.items() {
            let ours = group.get("hooks").items().filter(|handler| is_ours(*handler));
            entries.extend(ours.map(|handler| Entry { event, matcher: group.get("matcher"), handler }));
        }
    }
    entries
}

fn is_ours(handler: Json) -> bool {
    handler.get("args").items().map(Json::text).eq(["hook", MARK])
        || handler.get("command").text().contains(&format!(" hook {MARK}"))
}

/// Takes out ccn's entries, and each container that held nothing else.
pub fn remove_from(text: &str) -> Result<String> {
    let root = parse(text)?;
    let Some(hooks) = root.object_value().and_then(|top| top.get("hooks")) else { return Ok(text.into()) };
    let events = hooks.object_value().map(|events| events.properties()).unwrap_or_default();
    if remove_where(events, empty_event, CstObjectProp::remove) {
        hooks.remove();
    }
    Ok(root.to_string())
}

fn empty_event(event: &CstObjectProp) -> bool {
    remove_where(event.array_value().map(|groups| groups.elements()).unwrap_or_default(), empty_group, CstNode::remove)
}

fn empty_group(group: &CstNode) -> bool {
    let handlers = group.as_object().and_then(|group| group.array_value("hooks")).map(|all| all.elements());
    remove_where(handlers.unwrap_or_default(), |handler| is_ours(Json::new(&handler.to_string())), CstNode::remove)
}

/// Returns whether there were children and none is left.
fn remove_where<T>(children: Vec<T>, should_go: impl Fn(&T) -> bool, remove: impl Fn(T)) -> bool {
    let count = children.len();
    children.into_iter().filter(should_go).map(remove).count() == count && count > 0
}

fn parse(text: &str) -> Result<CstRootNode> {
    check(text)?;
    CstRootNode::parse(text, &STRICT).map_err(|error| Error::new(error.to_string()))
}

/// Refuses, with its line and column, what the client would skip or what could be read in two ways.
pub fn check(text: &str) -> Result<()> {
    let refusal = |at: usize, cause: &str| {
        let before = text.get(..at).unwrap_or_default().trim_start_matches('\u{feff}');
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Error::new(format!("line {}, column {column}: {cause}", before.matches('\n').count() + 1))
    };
    let parsed = parse_to_ast(text, &CollectOptions::default(), &STRICT);
    let parsed = parsed.map_err(|error| refusal(error.range().start, &error.kind().to_string()))?;
    match parsed.value.as_ref().and_then(|top| wrong_shape(top).or_else(|| duplicate_key(top))) {
        Some((at, cause)) => Err(refusal(at, &cause)),
        // The parser takes any Unicode space between tokens, such as those in a snippet copied from a web page.
        None if parsed.value.is_some() && !Json::new(text).is_valid_object() => {
            let is_odd = |(at, each): &(usize, char)| {
                *at > 0 && !each.is_ascii() && (each.is_whitespace() || *each == '\u{feff}')
            };
            Err(refusal(
                text.char_indices().find(is_odd).map_or(0, |(at, _)| at),
                "JSON does not allow this kind of space",
            ))
        }
        None => Ok(()),
    }
}

fn wrong_shape(top: &Value) -> Option<(usize, String)> {
    let Value::Object(settings) = top else { return Some((top.start(), "the settings must be an object".into())) };
    let hooks = &settings.get("hooks")?.value;
    let Value::Object(events) = hooks else { return Some((hooks.start(), "\"hooks\" must be an object".into())) };
    let event = events.properties.iter().find(|event| event.value.as_array().is_none())?;
    Some((event.value.start(), format!("\"{}\" must be an array", event.name.as_str())))
}

fn duplicate_key(value: &Value) -> Option<(usize, String)> {
    match value {
        Value::Array(array) => array.elements.iter().find_map(duplicate_key),
        Value::Object(object) => {
            let mut seen = std::collections::BTreeSet::new();
            object.properties.iter().find_map(|member| match member.name.as_str() {
                name if seen.insert(name) => duplicate_key(&member.value),
                name => Some((member.start(), format!("the key \"{name}\" appears twice"))),
            })
        }
        _ => None,
    }
}
