//! `AskUserQuestion`: its card, and its input with the answers filled in.

use super::json::{Json, quote};
use crate::prompt::{Card, Choice, Picked, Question};
use crate::text;

/// The client allows four of each.
const MAX_QUESTIONS: usize = 8;
const MAX_OPTIONS: usize = 16;
const MAX_TEXT_BYTES: usize = 100_000;
const MAX_PREVIEW_BYTES: usize = 4_000;
/// The client tells the model that this question was skipped.
const SKIP: &str = "\"[No preference]\"";

/// The labels as they were received, each with its option. Cards and answers count options the same way.
fn options(question: Json<'_>) -> impl Iterator<Item = (Json<'_>, Json<'_>)> {
    let labelled = |option| (if Json::is_string(option) { option } else { option.get("label") }, option);
    question.get("options").items().map(labelled).filter(|(label, _)| !label.text().is_empty())
}

pub fn card(input: Json) -> Card {
    let whole = |text: Json| text::excerpt(&text.text(), MAX_TEXT_BYTES);
    let choice = |(label, option): (Json, Json)| Choice {
        label: whole(label),
        description: whole(option.get("description")),
        preview: text::excerpt(&option.get("preview").text(), MAX_PREVIEW_BYTES),
    };
    let question = |question: Json| Question {
        header: text::line(&question.get("header").text(), 120),
        question: whole(question.get("question")),
        multi: question.get("multiSelect").is_true(),
        options: options(question).take(MAX_OPTIONS + 1).map(choice).collect(),
    };
    let questions: Vec<_> = input.get("questions").items().take(MAX_QUESTIONS + 1).map(question).collect();
    if !can_be_answered(&questions) {
        let asked: Vec<_> = questions.iter().map(|each| each.question.as_str()).collect();
        return Card::notice("Claude has a question at the terminal", &asked.join("\n"));
    }
    Card::for_questions(questions)
}

/// Answers are keyed by the question's text, so two with the same text cannot be told apart.
fn can_be_answered(questions: &[Question]) -> bool {
    let is_distinct = |(place, each): (usize, &Question)| {
        !each.question.is_empty() && questions[..place].iter().all(|other| other.question != each.question)
    };
    (1..=MAX_QUESTIONS).contains(&questions.len())
        && questions.iter().enumerate().all(is_distinct)
        && questions.iter().all(|each| each.options.len() <= MAX_OPTIONS)
        && miniserde::json::to_string(questions).len() < MAX_TEXT_BYTES
}

/// The tool's input, untouched, with `answers` and any `annotations` added.
pub fn answered(input: Json, picked: &[Picked]) -> String {
    let (mut answers, mut notes) = (Vec::new(), Vec::new());
    for (question, picked) in input.get("questions").items().zip(picked) {
        let key = question.get("question").raw();
        answers.push(format!("{key}:{}", answer(question, picked)));
        if !picked.picks.is_empty() && !picked.text().is_empty() {
            notes.push(format!("{key}:{{\"notes\":{}}}", quote(picked.text())));
        }
    }
    // What the model put in these two must never pass for the person's words.
    let kept = input.members().filter(|(name, _)| !matches!(&*name.text(), "answers" | "annotations"));
    let mut members: Vec<_> = kept.map(|(name, value)| format!("{}:{}", name.raw(), value.compact())).collect();
    members.push(format!("\"answers\":{{{}}}", answers.join(",")));
    if !notes.is_empty() {
        members.push(format!("\"annotations\":{{{}}}", notes.join(",")));
    }
    format!("{{{}}}", members.join(","))
}

fn answer(question: Json, picked: &Picked) -> String {
    let labels = options(question).enumerate().filter(|(index, _)| picked.picks.contains(index));
    let multi = question.get("multiSelect").is_true();
    // The terminal quotes a label that would otherwise read as two.
    let as_listed = |label: Json| match label.text() {
        text if multi && (text.contains(", ") || text.contains('"')) => quote(&quote(&text)),
        _ => label.raw().into(),
    };
    let literals: Vec<String> = labels.map(|(_, (label, _))| as_listed(label)).collect();
    match (&literals[..], picked.text()) {
        ([], "") => SKIP.into(),
        ([], own_words) => quote(own_words),
        _ => format!("\"{}\"", literals.iter().map(|each| &each[1..each.len() - 1]).collect::<Vec<_>>().join(", ")),
    }
}
