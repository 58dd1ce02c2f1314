//! `ccn answer`: this terminal as a phone.

mod choice;
mod dialogue;
mod view;

use std::time::Duration;

use super::console::{self, report, say_json};
use super::{Call, Command, JSON};
use crate::clock::Stopwatch;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::phone::handset::Computer;
use crate::phone::inbox::{Inbox, Received};
use crate::phone::message::{self, Outcome, UNPAIR};
use crate::phone::pairing::guest;
use crate::phone::pairing::link::Link;
use crate::prompt::{Answer, Kind};
use crate::relay::Relay;
use crate::{system, text};

/// An open card that the choice does not fit may be about to go, and the right one about to come.
const PATIENCE_WITH_MISFIT: Duration = Duration::from_secs(3);

pub const COMMAND: Command = Command {
    name: "answer",
    usage: "[--pair LINK | CHOICE...]",
    summary: "Answer from this terminal, as a phone would",
    options: &[
        ("--pair LINK", "Pair with the link from `ccn pair`; `-` reads it from standard input"),
        ("--name NAME", "What the computer calls this terminal"),
        ("--unpair COMPUTER", "Remove a computer"),
        ("--text TEXT", "A reason, feedback, a note, or your own words"),
        ("--match TEXT", "Consider only cards that contain this text"),
        ("--timeout SECONDS", "Give up if no card comes"),
        ("--list", "Show the open cards, and answer none"),
        JSON,
    ],
    words: &choice::WORDS,
    examples: &[
        "ccn answer                       # show each card, and ask",
        "ccn answer React                 # an option's label or number; one CHOICE for each question",
        "ccn answer 'Auth, Export'        # several options, or `skip`",
        "ccn answer allow                 # or always, deny, stop; approve, approve-edits, revise; dismiss, terminal",
        "ccn answer deny --text 'Use make'",
        "ccn answer 'Now run the tests'   # a follow-up",
    ],
    run,
};

fn run(call: &Call) -> Result<()> {
    let home = Home::find()?;
    if let Some(link) = call.value("--pair") {
        call.no_words()?;
        let link = Link::parse(&if link == "-" { console::ask("The link:") } else { link.into() })?;
        let name = call.value("--name").map_or_else(|| format!("Terminal on {}", system::host_name()), String::from);
        say!("Paired with {}. `ccn answer` shows its prompts.", guest::join(&home, &link, &name)?.name);
        return Ok(());
    }
    if let Some(name) = call.value("--unpair") {
        return unpair(&home, name);
    }
    let mut inbox = Inbox::open(&home)?;
    inbox.problems.iter().for_each(report);
    let matches =
        |received: &&Received| view::plain(&received.card).contains(call.value("--match").unwrap_or_default());
    if call.has("--list") {
        let cards = inbox.open_cards().filter(matches);
        if call.has("--json") {
            say_json(&cards.map(|received| &received.card).collect::<Vec<_>>());
        } else {
            cards.for_each(|received| view::show(received, &inbox));
        }
        Ok(())
    } else if call.words.is_empty() && !call.has("--text") {
        dialogue::run(&mut inbox, matches)
    } else {
        let (received, answer) = wait_for_fit(call, &mut inbox, matches)?;
        send(&mut inbox, &received, answer)
    }
}

fn wait_for_fit(call: &Call, inbox: &mut Inbox, matches: impl Fn(&&Received) -> bool) -> Result<(Received, Answer)> {
    let limit = call.number("--timeout")?.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
    let (stopwatch, mut misfit_since) = (Stopwatch::start(), None);
    loop {
        let mut cards: Vec<_> =
            inbox.open_cards().filter(|each| each.card.kind != Kind::Notice).filter(&matches).collect();
        // Any words fit a finished turn, so it comes last.
        cards.sort_by_key(|each| each.card.kind == Kind::Done);
        let read = |each: &Received| choice::read(&each.card, &call.words(), call.value("--text").unwrap_or_default());
        if let Some(fit) = cards.iter().find_map(|each| Some(((*each).clone(), read(each).ok()?))) {
            return Ok(fit);
        }
        match cards.first().and_then(|first| read(first).err()) {
            Some(error) if misfit_since.get_or_insert_with(Stopwatch::start).elapsed() > PATIENCE_WITH_MISFIT => {
                return Err(error);
            }
            Some(_) => {}
            None => misfit_since = None,
        }
        if stopwatch.elapsed() >= limit {
            return Err(Error::new("no card came in time"));
        }
        inbox.wait(Duration::from_millis(200))?;
    }
}

/// Succeeds only when the computer confirms that this answer ended the wait.
fn send(inbox: &mut Inbox, received: &Received, answer: Answer) -> Result<()> {
    let (closed, is_ours) = inbox.answer(received, answer)?;
    match closed.outcome {
        _ if !is_ours => return Err(Error::new(format!("too late: {}", view::ending(&closed)))),
        Outcome::Unsure => say!("Sent, but the terminal may have answered first."),
        _ => say!("Confirmed: {}", text::line(&closed.summary, 400)),
    }
    Ok(())
}

fn unpair(home: &Home, name: &str) -> Result<()> {
    let computers = Computer::all(home)?;
    let names: Vec<_> = computers.iter().map(|computer| computer.name.as_str()).collect();
    let unknown = Error::new(format!("this terminal is not paired with \"{name}\""))
        .hint(format!("it knows: {}", names.join(", ")));
    let computer = computers.iter().find(|computer| computer.name.eq_ignore_ascii_case(name)).ok_or(unknown)?;
    computer.forget(home)?;
    let told =
        computer.send(&Relay::new(home, &computer.relay), &computer.channel.control_topic, &message::bare(UNPAIR));
    say!("Removed {}.", computer.name);
    told.map_err(|error| error.hint("the computer was not told: run `ccn devices remove` there"))
}
