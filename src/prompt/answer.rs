//! What a phone may answer, and whether a card offered it.

use miniserde::{Deserialize, Serialize};

use super::{Card, Question};
use crate::text;

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
pub enum Action {
    #[serde(rename = "answer")]
    Answer,
    #[serde(rename = "allow")]
    Allow,
    #[serde(rename = "always")]
    Always,
    #[serde(rename = "deny")]
    Deny,
    #[serde(rename = "stop")]
    Stop,
    #[serde(rename = "approve")]
    Approve,
    #[serde(rename = "approve_edits")]
    ApproveEdits,
    #[serde(rename = "revise")]
    Revise,
    #[serde(rename = "follow_up")]
    FollowUp,
    #[serde(rename = "dismiss")]
    Dismiss,
    #[serde(rename = "terminal")]
    Terminal,
}

impl Action {
    /// The words on its button, and the words for having pressed it.
    pub fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Answer => ("Send", "Answered"),
            Self::Allow => ("Allow", "Allowed"),
            Self::Always => ("Always allow", "Always allowed"),
            Self::Deny => ("Deny", "Denied"),
            Self::Stop => ("Deny and stop", "Denied and stopped"),
            Self::Approve => ("Approve plan", "Plan approved"),
            Self::ApproveEdits => ("Approve and accept edits", "Plan approved, with edits accepted"),
            Self::Revise => ("Keep planning", "Kept planning"),
            Self::FollowUp => ("Send", "Sent"),
            Self::Dismiss => ("Dismiss", "Dismissed"),
            Self::Terminal => ("Answer at terminal", "Left to the terminal"),
        }
    }

    /// Whether Claude is told anything.
    pub fn is_decision(self) -> bool {
        !matches!(self, Self::Dismiss | Self::Terminal)
    }
}

/// The reply to one question. With neither picks nor text it is a skip.
#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Picked {
    pub picks: Vec<usize>,
    pub text: Option<String>,
}

impl Picked {
    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default().trim()
    }

    fn fits(&self, question: &Question) -> bool {
        let is_new =
            |(place, pick): (usize, &usize)| *pick < question.options.len() && !self.picks[..place].contains(pick);
        self.picks.iter().enumerate().all(is_new) && (question.multi || self.picks.len() <= 1)
    }

    /// The labels that were picked, then the person's own words.
    pub fn words<'a>(&'a self, question: &'a Question) -> impl Iterator<Item = &'a str> {
        let labels = self.picks.iter().filter_map(|pick| Some(question.options.get(*pick)?.label.as_str()));
        labels.chain(Some(self.text()).filter(|text| !text.is_empty()))
    }
}

#[derive(Clone, PartialEq, Debug)]
pub struct Answer {
    pub action: Action,
    pub text: String,
    /// One for each question.
    pub picked: Vec<Picked>,
}

impl Answer {
    pub fn plain(action: Action) -> Self {
        Self { action, text: String::new(), picked: Vec::new() }
    }

    /// One option of a lone question.
    pub fn option(index: usize) -> Self {
        Self { picked: vec![Picked { picks: vec![index], text: None }], ..Self::plain(Action::Answer) }
    }
}

impl Card {
    pub fn offers(&self, answer: &Answer) -> bool {
        let mut texts = answer.picked.iter().map(Picked::text).chain([answer.text.as_str()]);
        let complete = match answer.action {
            Action::Answer => {
                answer.picked.len() == self.questions.len()
                    && answer.picked.iter().zip(&self.questions).all(|(picked, question)| picked.fits(question))
            }
            Action::FollowUp => !answer.text.trim().is_empty(),
            _ => true,
        };
        complete
            && self.actions.contains(&answer.action)
            && texts.all(|text| text.encode_utf16().count() <= self.text_limit)
    }

    /// An answer in a few words, for the phone's history and the log.
    pub fn summary(&self, answer: &Answer) -> String {
        let done = answer.action.wording().1;
        let reply = |(picked, question): (&Picked, &Question)| {
            let words = picked.words(question).collect::<Vec<_>>().join(", ");
            if words.is_empty() { "Skipped".into() } else { words }
        };
        let summary = match answer.action {
            Action::Answer => answer.picked.iter().zip(&self.questions).map(reply).collect::<Vec<_>>().join("; "),
            _ if answer.text.trim().is_empty() => done.into(),
            _ => format!("{done}: {}", answer.text),
        };
        text::line(&summary, 300)
    }
}
