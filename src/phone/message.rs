//! The payloads of `docs/protocol.md`.

use miniserde::{Deserialize, Serialize, json};

use super::push::Subscription;
use crate::encoding::{Bytes, json_with};
use crate::prompt::{Action, Answer, Picked};

pub trait Payload: Serialize + Deserialize {
    const TYPE: &str;

    fn encode(&self) -> String {
        json_with(&format!("\"type\":\"{}\"", Self::TYPE), self)
    }

    /// `None` for a payload of another type, too.
    fn decode(payload: impl AsRef<[u8]>) -> Option<Self> {
        let text = str::from_utf8(payload.as_ref()).ok()?;
        is_type(text, Self::TYPE).then(|| json::from_str(text).ok())?
    }
}

pub fn is_type(text: &str, wanted: &str) -> bool {
    #[derive(Deserialize)]
    struct Typed {
        r#type: String,
    }
    json::from_str(text).is_ok_and(|typed: Typed| typed.r#type == wanted)
}

/// A payload with nothing but its type.
pub fn bare(name: &str) -> String {
    format!("{{\"type\":\"{name}\"}}")
}

pub const REMOVED: &str = "removed";
pub const UNPAIR: &str = "unpair";

macro_rules! payloads {
    ($($name:ident $text:literal,)*) => { $(impl Payload for $name { const TYPE: &str = $text; })* };
}

payloads! {
    Commit "commit", Offer "offer", Hello "hello", Abort "abort",
    CardHeader "card", Closed "closed", State "state", Alert "alert",
    Reply "answer", Change "change",
}

#[derive(Serialize, Deserialize)]
pub struct Commit {
    pub hash: Bytes,
}

#[derive(Serialize, Deserialize)]
pub struct Offer {
    pub commit: Bytes,
    pub key: Bytes,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub key: Bytes,
    pub signing_key: Bytes,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub struct Abort {
    pub reason: String,
}

/// The first line of a card's payload.
#[derive(Serialize, Deserialize)]
pub struct CardHeader {
    pub id: String,
    pub ttl: u64,
    pub sound: bool,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
pub enum Outcome {
    #[serde(rename = "taken")]
    Taken,
    #[serde(rename = "unsure")]
    Unsure,
    #[serde(rename = "handed_back")]
    HandedBack,
    #[serde(rename = "dismissed")]
    Dismissed,
    #[serde(rename = "terminal")]
    Terminal,
    #[serde(rename = "keyboard")]
    Keyboard,
    #[serde(rename = "expired")]
    Expired,
    #[serde(rename = "cancelled")]
    Cancelled,
}

#[derive(Serialize, Deserialize, Clone)]
pub struct Closed {
    pub id: String,
    pub outcome: Outcome,
    pub nonce: String,
    pub by: String,
    pub summary: String,
}

impl Closed {
    pub fn unanswered(id: &str, outcome: Outcome) -> Self {
        Self { id: id.into(), outcome, nonce: String::new(), by: String::new(), summary: String::new() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct State {
    pub seq: u64,
    pub at: u64,
    pub computer: String,
    pub push: String,
    pub doorbell: bool,
    pub settings: Vec<Setting>,
}

#[derive(Serialize, Deserialize)]
pub struct Setting {
    pub key: String,
    pub label: String,
    pub help: String,
    pub kind: String,
    pub value: String,
    pub source: String,
    pub min: Option<u64>,
    pub max: Option<u64>,
    pub choices: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub struct Alert {
    pub id: String,
    pub card: Bytes,
    pub title: String,
    pub body: String,
    pub buttons: Vec<Button>,
}

#[derive(Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    pub action: Action,
    pub answers: Vec<Picked>,
}

#[derive(Serialize, Deserialize, Clone)]
pub struct Reply {
    pub id: String,
    pub card: Bytes,
    pub nonce: String,
    pub action: Action,
    pub text: Option<String>,
    pub answers: Option<Vec<Picked>>,
}

impl Reply {
    pub fn new(id: &str, card: &Bytes, answer: Answer) -> Self {
        let Answer { action, text, picked } = answer;
        Self {
            id: id.into(),
            card: card.clone(),
            nonce: crate::random::id(),
            action,
            text: Some(text),
            answers: Some(picked),
        }
    }

    pub fn answer(&self) -> Answer {
        Answer {
            action: self.action,
            text: self.text.clone().unwrap_or_default(),
            picked: self.answers.clone().unwrap_or_default(),
        }
    }
}

#[derive(Serialize, Deserialize, Default)]
pub struct Change {
    pub seq: u64,
    pub settings: Option<Vec<ChangedSetting>>,
    pub push: Option<Subscription>,
}

#[derive(Serialize, Deserialize)]
pub struct ChangedSetting {
    pub key: String,
    pub value: Option<String>,
    pub seq: u64,
    pub age: Option<u64>,
}
