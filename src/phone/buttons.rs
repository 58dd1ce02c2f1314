//! Prompts as notifications with buttons in the ntfy app. They travel in the clear.

use std::collections::BTreeMap;

use miniserde::{Deserialize, Serialize, json};

use super::message::Reply;
use super::pairing::{self, Mail};
use super::route::Outgoing;
use crate::error::{Error, Result};
use crate::prompt::{Answer, Card, Glance, Kind};
use crate::relay::{Address, Letter, Relay};
use crate::{random, text};

const MAX_BUTTONS: usize = 3;
const MORE: &str = "more-";

#[derive(Serialize, Deserialize, Clone)]
pub struct Buttons {
    /// The topic that the person subscribes to.
    pub topic: String,
    pub reply_topic: String,
    /// Whether they agreed that whoever reads the topic may approve commands.
    pub may_approve: bool,
}

#[derive(Serialize)]
struct Notification<'a> {
    topic: &'a str,
    sequence_id: &'a str,
    title: &'a str,
    message: &'a str,
    priority: u8,
    actions: Vec<Button>,
}

#[derive(Serialize)]
struct Button {
    action: &'static str,
    label: String,
    url: String,
    headers: BTreeMap<&'static str, String>,
    body: String,
    clear: bool,
}

pub fn new_topic() -> String {
    format!("ccn-{}", random::id())
}

impl Buttons {
    pub fn answers<'a>(&self, card: &'a Card) -> Vec<(&'a str, Answer)> {
        if card.kind == Kind::Question || self.may_approve { card.quick_answers() } else { Vec::new() }
    }

    /// The notification whose buttons start at answer `first`. When more than three are left, the third turns the
    /// page. Two notifications at once would not do: on iOS the older one takes the newer one's labels.
    pub fn page(&self, relay: &Address, outgoing: &Outgoing, first: usize, sound: bool) -> Letter {
        let answers = self.answers(&outgoing.card);
        let mut shown: Vec<_> =
            answers.iter().enumerate().skip(first).map(|(index, each)| (each.0, index.to_string())).collect();
        if shown.len() > MAX_BUTTONS {
            shown.truncate(MAX_BUTTONS - 1);
            shown.push(("More…", format!("{MORE}{}", first + shown.len())));
        }
        let glance = outgoing.card.glance();
        let needs_terminal = answers.is_empty() && !outgoing.card.session.is_empty();
        let body = if needs_terminal { format!("{}\n\nAnswer at the terminal.", glance.body) } else { glance.body };
        self.notification(relay, &outgoing.id, &Glance { body, ..glance }, shown, sound)
    }

    /// Each button is a label and what pressing it sends back, after `id`.
    fn notification(
        &self,
        relay: &Address,
        id: &str,
        text: &Glance,
        buttons: Vec<(&str, String)>,
        sound: bool,
    ) -> Letter {
        let button = |(label, token): (&str, String)| Button {
            action: "http",
            label: text::line(label, 60),
            url: format!("{}/{}?firebase=no", relay.url, self.reply_topic),
            headers: relay.token.iter().map(|token| ("Authorization", format!("Bearer {token}"))).collect(),
            body: format!("{id} {token}"),
            clear: true,
        };
        let notification = Notification {
            topic: &self.topic,
            sequence_id: id,
            title: &text.title,
            message: &text.body,
            priority: if sound { 4 } else { 2 },
            actions: buttons.into_iter().map(button).collect(),
        };
        Letter { method: "POST", path: String::new(), body: json::to_string(&notification) }
    }

    /// Leaves a message with one button on the topic, and waits for it to be pressed.
    pub fn wait_for_subscriber(&self, relay: &Relay, computer: &str) -> Result<()> {
        let (id, mail) = (random::id(), Mail::follow(relay, &self.reply_topic));
        let text = Glance { title: "ccn".into(), body: format!("Answer Claude on {computer} from here?") };
        relay.send_soon(|| vec![self.notification(&relay.address, &id, &text, vec![("Pair", "pair".into())], true)])?;
        let pressed = mail.until(pairing::LIFE, |body| Ok(body.filter(|body| body.starts_with(&id)).map(drop)))?;
        pressed.ok_or_else(|| {
            Error::new("\"Pair\" was not pressed within ten minutes").hint("run `ccn pair --ntfy` again")
        })
    }

    pub fn withdrawal(&self, prompt_id: &str) -> Letter {
        Letter { method: "DELETE", path: format!("{}/{prompt_id}", self.topic), body: String::new() }
    }

    /// The answer that a button stands for. A button holds its prompt's random id, so it works for no other.
    pub fn pressed(&self, relay: &Relay, outgoing: &Outgoing, body: &str) -> Option<Reply> {
        let token = body.strip_prefix(&outgoing.id)?.trim();
        let answers = self.answers(&outgoing.card);
        if let Some(first) = token.strip_prefix(MORE) {
            let first = first.parse().ok().filter(|first| *first < answers.len())?;
            let _ = relay.send_soon(|| vec![self.page(&relay.address, outgoing, first, true)]);
            return None;
        }
        let (_, answer) = answers.into_iter().nth(token.parse().ok()?)?;
        Some(Reply::new(&outgoing.id, &outgoing.hash, answer))
    }
}
