//! A card as a notification shows it.

use miniserde::{Deserialize, Serialize};

use super::{Action, Answer, Card, Kind, Question, Style};
use crate::text;

const MAX_BODY_BYTES: usize = 800;
/// What a lock screen is sure to show without cutting it.
const MAX_QUICK_BYTES: usize = 160;

#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Glance {
    pub title: String,
    pub body: String,
}

impl Card {
    pub fn glance(&self) -> Glance {
        let place = if self.project.is_empty() { &self.computer } else { &self.project };
        let title = if place.is_empty() { self.title.clone() } else { format!("{} · {place}", self.title) };
        let body = match self.blocks.first() {
            Some(first) => first.text.clone(),
            None => self.questions.iter().map(describe).collect::<Vec<_>>().join("\n\n"),
        };
        Glance { title, body: text::excerpt(&body, MAX_BODY_BYTES) }
    }

    /// The answers that a notification's buttons may give, when it shows all that there is to know.
    pub fn quick_answers(&self) -> Vec<(&str, Answer)> {
        match (self.kind, &self.questions[..]) {
            (Kind::Question, [lone]) if !lone.multi => {
                lone.options.iter().enumerate().map(|(index, option)| (&*option.label, Answer::option(index))).collect()
            }
            (Kind::Permission, _) if self.actions.contains(&Action::Allow) && self.is_shown_whole_at_a_glance() => {
                [Action::Allow, Action::Deny].map(|action| (action.wording().0, Answer::plain(action))).into()
            }
            _ => Vec::new(),
        }
    }

    /// What is approved is in `code` and `diff` blocks, and a glance shows only the first block.
    fn is_shown_whole_at_a_glance(&self) -> bool {
        self.blocks.split_first().is_some_and(|(first, rest)| {
            first.text.len() <= MAX_QUICK_BYTES
                && !first.text.contains('\n')
                && rest.iter().all(|block| block.style == Style::Text)
        })
    }
}

fn describe(question: &Question) -> String {
    let options = question.options.iter().map(|option| match option.description.as_str() {
        "" => format!("\n• {}", option.label),
        description => format!("\n• {}: {}", option.label, text::line(description, 110)),
    });
    question.question.clone() + &options.collect::<String>()
}
