//! A card as text. Another computer wrote it, so nothing in it may reach the terminal as a control sequence.

use crate::cli::console::{Ink, paint};
use crate::phone::inbox::{Inbox, Received};
use crate::phone::message::{Closed, Outcome};
use crate::prompt::{Block, Card, Question, Style};
use crate::{clock, text};

type Painter = fn(Ink, &str) -> String;

fn safe(text: &str) -> String {
    text::excerpt(text, usize::MAX)
}

pub fn plain(card: &Card) -> String {
    render(card, |_, text| text.into())
}

pub fn show(received: &Received, inbox: &Inbox) {
    let left =
        (!received.card.actions.is_empty()).then(|| format!("{} left", clock::span(inbox.seconds_left(received))));
    say!("\n{}{}", render(&received.card, paint), paint(Ink::Dim, &left.unwrap_or_default()));
}

fn render(card: &Card, paint: Painter) -> String {
    let agent = if card.agent.is_empty() { String::new() } else { format!(" · subagent {}", card.agent) };
    let mut lines = vec![format!(
        "{}  {}",
        paint(Ink::Bold, &safe(&card.title)),
        paint(Ink::Dim, &safe(&(card.origin() + &agent)))
    )];
    lines.extend(card.blocks.iter().flat_map(|block| block_lines(block, paint)));
    lines.extend(card.questions.iter().flat_map(|question| question_lines(question, paint)));
    lines.extend(card.always.iter().map(|sentence| format!("always: {}", safe(sentence))));
    lines.join("\n") + "\n"
}

fn block_lines(block: &Block, paint: Painter) -> Vec<String> {
    let line = |line: &str| match (block.style, line.as_bytes().first()) {
        (Style::Diff, Some(b'+')) => paint(Ink::Green, line),
        (Style::Diff, Some(b'-')) => paint(Ink::Red, line),
        _ => line.into(),
    };
    let label = (!block.label.is_empty()).then(|| paint(Ink::Dim, &format!("{}:", safe(&block.label))));
    let cut = (block.cut > 0).then(|| paint(Ink::Yellow, &format!("[{} more characters are not shown]", block.cut)));
    label.into_iter().chain(safe(&block.text).split('\n').map(|each| format!("  {}", line(each)))).chain(cut).collect()
}

fn question_lines(question: &Question, paint: Painter) -> Vec<String> {
    let header = if question.header.is_empty() { String::new() } else { format!("[{}] ", question.header) };
    let mut lines =
        vec![safe(&format!("{header}{}{}", question.question, if question.multi { " (pick any)" } else { "" }))];
    for (number, option) in (1..).zip(&question.options) {
        lines.push(format!("  {number}  {}  {}", safe(&option.label), paint(Ink::Dim, &safe(&option.description))));
        lines.extend(safe(&option.preview).lines().map(|line| format!("       {line}")));
    }
    lines
}

/// How a prompt ended without this terminal's answer.
pub fn ending(closed: &Closed) -> String {
    safe(&match closed.outcome {
        Outcome::Taken | Outcome::HandedBack | Outcome::Dismissed => {
            format!("{} was first: {}", closed.by, closed.summary)
        }
        Outcome::Unsure => format!("it was answered by {} or at the terminal", closed.by),
        Outcome::Terminal => "it was answered at the terminal".into(),
        Outcome::Keyboard => "someone came back to the computer".into(),
        Outcome::Expired => "it expired".into(),
        Outcome::Cancelled => "it was withdrawn".into(),
    })
}
