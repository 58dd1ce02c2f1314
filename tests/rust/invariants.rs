//! What must hold of each parser, whatever it is given. The property tests and the fuzzer both run these.

use ccn::claude::event::{Event, Name};
use ccn::claude::json::Json;
use ccn::claude::settings::{self, Hooks};
use ccn::claude::{decision, prompt};
use ccn::config::{file, keys};
use ccn::encoding::Bytes;
use ccn::phone::envelope::{Direction, MAX_PARTS, PART_BYTES, Seal};
use ccn::phone::pairing::link::Link;
use ccn::prompt::{Action, Answer, Kind, Picked, diff};
use ccn::relay::server::request;
use ccn::relay::stream::Lines;
use miniserde::json::{self, Value};

/// What the `card` header takes of a payload.
const HEADER_BYTES: usize = 100;

pub fn hook_input(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    skimming_agrees_with_parsing(&text);
    let Ok(Some(event)) = Event::skim(&text) else { return };
    let _ = (event.call(), event.agent(), event.background());
    if prompt::switch(&event).is_none() || !event.json.is_valid_object() {
        return;
    }
    let card = prompt::card(&event, "laptop", true);
    let sent = json::to_string(&card);
    let is_small = matches!(card.kind, Kind::Done | Kind::Notice);
    assert!(sent.len() + HEADER_BYTES <= PART_BYTES * if is_small { 1 } else { MAX_PARTS }, "{} bytes", sent.len());
    assert!(json::to_string(&card.to_notice()).len() + HEADER_BYTES <= PART_BYTES);
    assert!(
        !sent.contains(['\u{202e}', '\u{200b}', '\u{9b}']) && !sent.replace("\\\\", "").contains("\\u001b"),
        "{sent}"
    );
    let pick = |options: usize| Picked { picks: (0..options.min(1)).collect(), text: Some("a \"note\"".into()) };
    for action in card.actions.iter().copied() {
        let picked = card.questions.iter().map(|question| pick(question.options.len())).collect();
        let answer = Answer { action, text: "why\n".into(), picked };
        assert!(card.offers(&answer));
        let output = decision::output(&event, &answer, true);
        assert_eq!(output.is_some(), action.is_decision());
        assert!(output.iter().all(|output| Json::new(output).is_valid_object()), "{output:?}");
        if let (Some(output), Action::Answer, Name::PreToolUse) = (&output, action, event.name) {
            let echoed = Json::new(output).get("hookSpecificOutput").get("updatedInput");
            assert_eq!(echoed.get("questions").raw(), event.json.get("tool_input").get("questions").compact());
            assert_eq!(echoed.get("answers").members().count(), card.questions.len());
        }
    }
}

fn skimming_agrees_with_parsing(text: &str) {
    let Ok(Value::Object(parsed)) = json::from_str(text) else { return };
    let members: Vec<_> = Json::new(text).members().collect();
    for (name, value) in parsed.iter() {
        let (_, skimmed) = members.iter().rfind(|(found, _)| found.text() == *name).unwrap();
        assert_eq!(json::to_string(&json::from_str::<Value>(&skimmed.compact()).unwrap()), json::to_string(value));
    }
}

pub fn envelope(data: &[u8]) {
    let seal = Seal { key: Bytes(vec![7; 32]), direction: Direction::Down };
    let mut opener = seal.clone().opener();
    assert!(
        opener.open(&String::from_utf8_lossy(data)).is_none() && opener.open(&ccn::encoding::base64(data)).is_none()
    );
    let payload = data.repeat(1 + usize::from(data.first().copied().unwrap_or(0)) / 16);
    if (1..=PART_BYTES * MAX_PARTS).contains(&payload.len()) {
        let envelopes = seal.envelopes(&payload);
        assert!(envelopes.iter().all(|envelope| envelope.len() <= 4095));
        assert_eq!(envelopes.iter().rev().find_map(|envelope| opener.open(envelope)), Some(payload));
    }
}

pub fn stream(data: &[u8]) {
    let mut lines = Lines::from_reader(data);
    let count = std::iter::from_fn(|| lines.next_message().ok().flatten()).count();
    assert!(count <= data.split(|byte| *byte == b'\n').count());
}

pub fn http_request(data: &[u8]) {
    let _ = request::parse(data);
}

/// Setting a key makes the file say so, and leaves every other line as it was.
pub fn config(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let settings = |text: &str| -> Vec<(&str, String)> {
        let found = file::lines(text).filter_map(|line| file::parse_line(line).ok().flatten());
        found.map(|setting| (setting.key.name, setting.value.into())).collect()
    };
    for (name, typed) in settings(&text) {
        let key = keys::find(name).unwrap();
        let Ok(value) = key.parse(&typed, Some(1_800_000_000)) else { continue };
        assert_eq!(key.parse(&value, None).ok().as_ref(), Some(&value));
        let (ours, others): (Vec<_>, Vec<_>) =
            settings(&file::edit(Some(&text), key, Some(&value))).into_iter().partition(|each| each.0 == name);
        assert!(!ours.is_empty() && ours.iter().all(|each| each.1 == value), "{value:?} became {ours:?}");
        assert_eq!(others, settings(&file::edit(Some(&text), key, None)));
    }
}

pub fn settings_json(data: &[u8]) {
    let (text, hooks) =
        (String::from_utf8_lossy(data), Hooks { program: Some("/bin/c c\"n".into()), pre_tool_use: true });
    let Ok(added) = settings::remove_from(&text).and_then(|clean| hooks.add_to(&clean)) else { return };
    assert!(hooks.are_in(&added), "{added}");
    assert!(Hooks::found_in(&settings::remove_from(&added).unwrap()).is_none());
}

pub fn link(data: &[u8]) {
    let Ok(link) = Link::parse(&String::from_utf8_lossy(data)) else { return };
    assert_eq!(Link::parse(&link.to_string()).unwrap().to_string(), link.to_string());
}

/// Every line that differs is shown.
pub fn edit(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (old, new) = text.split_once('|').unwrap_or((&text, ""));
    let shown = diff::between(old, new);
    for (mark, from, other) in [('-', old, new), ('+', new, old)] {
        for line in from.split('\n').filter(|line| !line.is_empty() && other.split('\n').all(|each| each != *line)) {
            assert!(shown.split('\n').any(|each| each.strip_prefix(mark) == Some(line)), "{shown}");
        }
    }
}
