//! From typed words to an answer that a card offers.

use crate::error::{Error, Result};
use crate::prompt::{Action, Answer, Card, Kind, Picked, Question};

pub const WORDS: [&str; 9] =
    ["allow", "always", "deny", "stop", "approve", "approve-edits", "revise", "dismiss", "terminal"];
const ACTIONS: [Action; 9] = [
    Action::Allow,
    Action::Always,
    Action::Deny,
    Action::Stop,
    Action::Approve,
    Action::ApproveEdits,
    Action::Revise,
    Action::Dismiss,
    Action::Terminal,
];

pub fn word_for(action: Action) -> Option<&'static str> {
    ACTIONS.iter().position(|each| *each == action).map(|place| WORDS[place])
}

fn action_for(word: &str) -> Option<Action> {
    WORDS.iter().position(|each| each.eq_ignore_ascii_case(word)).map(|place| ACTIONS[place])
}

pub fn read(card: &Card, words: &[&str], text: &str) -> Result<Answer> {
    let named = words.first().and_then(|first| action_for(first));
    let with_text = |action, words: &[&str]| Answer {
        text: [words, &[text]].concat().join(" ").trim().into(),
        ..Answer::plain(action)
    };
    let answer = match (card.kind, named) {
        (Kind::Question, _) => match picks(card, words, text) {
            Err(_) if named == Some(Action::Terminal) => Answer::plain(Action::Terminal),
            picked => Answer { picked: picked?, ..Answer::plain(Action::Answer) },
        },
        (Kind::Plan, Some(Action::Allow)) => Answer::plain(Action::Approve),
        (Kind::Plan, Some(Action::Deny)) => with_text(Action::Revise, &words[1..]),
        (_, Some(action)) => with_text(action, &words[1..]),
        (_, None) => with_text(Action::FollowUp, words),
    };
    offered(card, answer)
}

pub fn offered(card: &Card, answer: Answer) -> Result<Answer> {
    if card.offers(&answer) {
        Ok(answer)
    } else if card.actions.contains(&answer.action) {
        Err(Error::new(format!("the text must have 1 to {} characters", card.text_limit)))
    } else {
        let offered: Vec<_> = card.actions.iter().filter_map(|action| word_for(*action)).collect();
        Err(Error::new(format!("\"{}\" does not offer that", card.subject()))
            .hint(format!("it offers: {}", offered.join(", "))))
    }
}

/// One word for each question. `text` goes with the last.
fn picks(card: &Card, words: &[&str], text: &str) -> Result<Vec<Picked>> {
    let count = card.questions.len();
    if words.len() != count && (text.is_empty() || words.len() + 1 != count) {
        return Err(Error::new(format!("\"{}\" takes {count} CHOICE, one for each question", card.subject())));
    }
    let pick = |(place, question): (usize, &Question)| {
        let picks = words.get(place).map_or(Some(Vec::new()), |word| options(question, word)).ok_or_else(|| {
            let labels: Vec<_> = question.options.iter().map(|option| option.label.as_str()).collect();
            let error = Error::new(format!("\"{}\" has no option \"{}\"", question.question, words[place]));
            error.hint(format!("it offers: {}. Give your own words with --text", labels.join(" | ")))
        })?;
        Ok(Picked { picks, text: (place + 1 == count).then(|| text.into()) })
    };
    card.questions.iter().enumerate().map(pick).collect()
}

/// The options that `typed` names: a label or a number, several with commas between, or `skip` for none.
pub fn options(question: &Question, typed: &str) -> Option<Vec<usize>> {
    let one = |typed: &str| {
        let (typed, labels) = (typed.trim(), || question.options.iter().map(|option| option.label.trim()));
        let by_label = labels().position(|label| label == typed);
        let by_label = by_label.or_else(|| labels().position(|label| label.to_lowercase() == typed.to_lowercase()));
        by_label.or_else(|| typed.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < question.options.len()))
    };
    if let Some(index) = one(typed) {
        return Some(vec![index]);
    }
    if typed.eq_ignore_ascii_case("skip") {
        return Some(Vec::new());
    }
    // A label may hold a comma itself, so the longest run of pieces that is a label is taken.
    let (pieces, mut picks, mut start) = (typed.split(',').collect::<Vec<_>>(), Vec::new(), 0);
    while start < pieces.len() {
        let (end, index) =
            (start + 1..=pieces.len()).rev().find_map(|end| Some((end, one(&pieces[start..end].join(","))?)))?;
        picks.push(index);
        start = end;
    }
    picks.sort_unstable();
    picks.dedup();
    question.multi.then_some(picks)
}
