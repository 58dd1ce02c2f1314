//! Prompts and answers as plain data, with no I/O. `docs/protocol.md` describes each field.

mod answer;
mod blocks;
pub mod diff;
mod glance;

use miniserde::{Deserialize, Serialize};

pub use self::answer::{Action, Answer, Picked};
pub use self::blocks::{Block, Blocks, Style};
pub use self::glance::Glance;

/// The client turns more than 10,000 characters from a hook into a file. The rest is for ccn's own words.
pub const TEXT_LIMIT: usize = 9_000;

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default, Debug)]
pub enum Kind {
    #[serde(rename = "question")]
    Question,
    #[serde(rename = "permission")]
    Permission,
    #[serde(rename = "plan")]
    Plan,
    #[serde(rename = "done")]
    Done,
    #[default]
    #[serde(rename = "notice")]
    Notice,
}

impl Kind {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Card {
    pub kind: Kind,
    pub title: String,
    pub computer: String,
    pub project: String,
    pub branch: String,
    pub agent: String,
    pub session: String,
    pub blocks: Vec<Block>,
    pub questions: Vec<Question>,
    pub actions: Vec<Action>,
    pub always: Vec<String>,
    pub text_limit: usize,
}

#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Question {
    pub header: String,
    pub question: String,
    pub multi: bool,
    pub options: Vec<Choice>,
}

#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Choice {
    pub label: String,
    pub description: String,
    pub preview: String,
}

impl Card {
    /// A card that offers `actions`, and the way back to the terminal.
    pub fn new(kind: Kind, title: &str, blocks: Vec<Block>, actions: &[Action]) -> Self {
        let actions = [actions, &[Action::Terminal]].concat();
        Self {
            kind,
            title: crate::text::line(title, 120),
            blocks,
            actions,
            text_limit: TEXT_LIMIT,
            ..Default::default()
        }
    }

    pub fn for_questions(questions: Vec<Question>) -> Self {
        let title = match &questions[..] {
            [lone] if lone.header.is_empty() => "Question".into(),
            [lone] => lone.header.clone(),
            several => format!("{} questions", several.len()),
        };
        Self { questions, ..Self::new(Kind::Question, &title, Vec::new(), &[Action::Answer]) }
    }

    pub fn notice(title: &str, text: &str) -> Self {
        let mut blocks = Blocks::within_one_message();
        blocks.add(Style::Text, "", text);
        Self { actions: Vec::new(), ..Self::new(Kind::Notice, title, blocks.finish(), &[]) }
    }

    /// The same prompt as an alert alone, small enough for one relay message.
    pub fn to_notice(&self) -> Self {
        let mut blocks = Blocks::within_one_message();
        match self.blocks.first().filter(|first| first.style != Style::Diff) {
            Some(first) => blocks.add_again(first),
            None => blocks.add(Style::Text, "", &self.glance().body),
        }
        let (questions, actions, always) = Default::default();
        Self { kind: Kind::Notice, blocks: blocks.finish(), questions, actions, always, ..self.clone() }
    }

    /// `laptop · project · branch`.
    pub fn origin(&self) -> String {
        let parts = [&self.computer, &self.project, &self.branch].map(String::as_str);
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    }

    /// One line for lists and the log.
    pub fn subject(&self) -> String {
        let question = self.questions.first().map(|first| &first.question);
        let detail = question.or(self.blocks.first().map(|first| &first.text));
        crate::text::line(&detail.map_or(self.title.clone(), |detail| format!("{}: {detail}", self.title)), 200)
    }
}
