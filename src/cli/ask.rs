use miniserde::Serialize;

use super::console::say_json;
use super::{Call, Command, JSON};
use crate::config::{Config, keys};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::phone::device::Device;
use crate::prompt::{Answer, Card, Choice, Question};
use crate::text;
use crate::wait::errand::Errand;
use crate::wait::plan::Plan;
use crate::wait::reason::Reason;

pub const TIMEOUT: (&str, &str) = ("--timeout SECONDS", "How long to wait (default: hold_ceiling_seconds)");
const MAX_OPTIONS: usize = 16;
const MAX_BYTES: usize = 16_000;

pub const COMMAND: Command = Command {
    name: "ask",
    usage: "QUESTION [OPTION]...",
    summary: "Ask the phone from any script, and print the answer",
    options: &[("--multi", "Allow several options; each is printed on its own line"), TIMEOUT, JSON],
    words: &[],
    examples: &["ccn ask 'Deploy to production?' Yes No", "tag=$(ccn ask 'Name this release')"],
    run,
};

#[derive(Serialize)]
struct Answered<'a> {
    options: &'a [&'a str],
    text: &'a str,
    phone: &'a str,
}

fn run(call: &Call) -> Result<()> {
    let [asked, ref labels @ ..] = call.words()[..] else { return Err(call.wrong()) };
    if labels.len() > MAX_OPTIONS
        || call.words.concat().len() > MAX_BYTES
        || call.words.iter().any(|word| word.trim().is_empty())
    {
        return Err(Error::wrong_call("a question takes at most 16 options and 16 KB, and no empty text"));
    }
    let shown = |words: &str| text::excerpt(words, usize::MAX);
    let options = labels.iter().map(|label| Choice { label: shown(label), ..Choice::default() }).collect();
    let question = Question { header: String::new(), question: shown(asked), multi: call.has("--multi"), options };
    let (answer, phone) = ask_phones(call, Card::for_questions(vec![question]), Some(keys::NOTIFY_ON_QUESTION))?;

    let skipped = || Error::new("the question was not answered: it was skipped on the phone");
    let picked = answer
        .picked
        .first()
        .filter(|picked| !picked.picks.is_empty() || !picked.text().is_empty())
        .ok_or_else(skipped)?;
    let options: Vec<_> = picked.picks.iter().map(|pick| labels[*pick]).collect();
    if call.has("--json") {
        say_json(&Answered { options: &options, text: picked.text(), phone: &phone });
    } else {
        say!("{}", [&options[..], &[picked.text()]].concat().join("\n").trim_end());
    }
    Ok(())
}

/// Holds until a phone answers, wherever the person is. Returns the answer and the phone's name.
pub fn ask_phones(call: &Call, card: Card, switch: Option<&'static keys::Key>) -> Result<(Answer, String)> {
    let home = Home::find()?;
    let (config, devices) = (Config::load(&home), Device::all(&home));
    if devices.is_empty() {
        return Err(Error::new("no phone is paired").hint("run `ccn pair`"));
    }
    if !devices.iter().any(|device| device.can_answer(&card)) {
        return Err(Error::new("the ntfy app's buttons cannot answer this").hint("pair the app with `ccn pair`"));
    }
    if let Some(switch) = switch.filter(|switch| !config.is_on(switch)) {
        return Err(
            Error::new(format!("{} is off", switch.name)).hint(format!("run `ccn config set {} on`", switch.name))
        );
    }
    let card = Card { computer: config.text(keys::COMPUTER_NAME).into(), ..card };
    let mut plan = Plan { switch, ..Plan::new(&home, &config, card, devices) };
    plan.rules.hold_limit =
        call.number("--timeout")?.map_or(plan.rules.hold_limit, |seconds| u64::from(seconds) * 1000);
    let finished = plan.wait(&mut || {})?;
    Errand { close: finished.settle(&home), ..Errand::default() }.send(&home);
    match (finished.answer(), &finished.cause) {
        (Some(answer), _) if finished.end.reason != Reason::HandedBack => Ok((answer, finished.phone().into())),
        (_, Some(cause)) if matches!(finished.end.reason, Reason::Unreachable | Reason::QuotaSpent) => {
            Err(cause.clone())
        }
        _ if finished.end.reason == Reason::Ceiling => {
            Err(Error::new("no phone answered in time").hint("run `ccn doctor`"))
        }
        _ => Err(Error::new(format!("no answer: {}", finished.end.reason.sentence()))),
    }
}
