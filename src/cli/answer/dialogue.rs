//! Showing each card and asking for its answer, until the input ends.

use std::collections::BTreeSet;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use super::{choice, view};
use crate::cli::console::{self, report};
use crate::error::{Error, Result};
use crate::phone::inbox::{Inbox, Received};
use crate::prompt::{Action, Answer, Kind, Picked};

const TICK: Duration = Duration::from_millis(100);

enum Stop {
    CardGone,
    InputEnded,
    Failed(Error),
}

pub fn run(inbox: &mut Inbox, matches: impl Fn(&&Received) -> bool) -> Result<()> {
    let mut shown = BTreeSet::new();
    say!("Waiting for prompts. Ctrl-C leaves.");
    loop {
        let Some(received) = inbox.open_cards().filter(&matches).find(|each| !shown.contains(&each.id)).cloned() else {
            inbox.wait(TICK)?;
            continue;
        };
        shown.insert(received.id.clone());
        // What was typed before a card appeared was not meant for it.
        while console::is_attended() && console::line_within(Duration::ZERO).is_ok() {}
        view::show(&received, inbox);
        if received.card.actions.is_empty() {
            continue;
        }
        match ask(inbox, &received) {
            Ok(answer) => super::send(inbox, &received, answer).err().iter().for_each(report),
            Err(Stop::CardGone) => {
                say!("\nGone: {}.", inbox.closing_of(&received.id).map_or("it expired".into(), view::ending))
            }
            Err(Stop::InputEnded) => return Ok(()),
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
}

fn ask(inbox: &mut Inbox, received: &Received) -> Result<Answer, Stop> {
    let card = &received.card;
    let words = card.actions.iter().filter_map(|action| choice::word_for(*action)).collect::<Vec<_>>().join(", ");
    loop {
        let answer = match card.kind {
            Kind::Question => choice::offered(card, ask_questions(inbox, received)?),
            Kind::Done => match read_line(inbox, received, &format!("A follow-up, or {words}:"))?.as_str() {
                word @ ("dismiss" | "terminal") => choice::read(card, &[word], ""),
                text => choice::read(card, &[], text),
            },
            _ => {
                let line = read_line(inbox, received, &format!("{words} (a reason may follow):"))?;
                let (word, text) = line.split_once(' ').unwrap_or((&line, ""));
                choice::read(card, &[word], text)
            }
        };
        match answer {
            Ok(answer) => return Ok(answer),
            Err(error) => report(&error),
        }
    }
}

fn ask_questions(inbox: &mut Inbox, received: &Received) -> Result<Answer, Stop> {
    let mut picked = Vec::new();
    for (number, question) in (1..).zip(&received.card.questions) {
        let which = if received.card.questions.len() > 1 { format!("Question {number}: ") } else { String::new() };
        let numbers = if question.multi { "Numbers with commas between" } else { "A number" };
        let line = read_line(inbox, received, &format!("{which}{numbers}, your own words, skip or terminal:"))?;
        picked.push(match choice::options(question, &line) {
            Some(picks) => Picked { picks, text: None },
            None if line == "terminal" => return Ok(Answer::plain(Action::Terminal)),
            None => Picked { picks: Vec::new(), text: Some(line) },
        });
    }
    Ok(Answer { picked, ..Answer::plain(Action::Answer) })
}

/// A line that is not empty, unless the card goes first.
fn read_line(inbox: &mut Inbox, received: &Received, prompt: &str) -> Result<String, Stop> {
    console::show_prompt(prompt);
    while inbox.is_open(received) {
        match console::line_within(TICK) {
            Ok(line) if line.is_empty() => console::show_prompt(prompt),
            Ok(line) => return Ok(line),
            Err(RecvTimeoutError::Disconnected) => return Err(Stop::InputEnded),
            Err(RecvTimeoutError::Timeout) => inbox.wait(Duration::ZERO).map_err(Stop::Failed)?,
        }
    }
    Err(Stop::CardGone)
}
