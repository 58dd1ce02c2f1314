//! A wait that has ended: its answer, its log entry, and what the phones are told.

use std::sync::Arc;

use super::decide::End;
use super::reason::Reason;
use crate::error::Error;
use crate::home::Home;
use crate::journal::{self, Entry};
use crate::phone::message::Closed;
use crate::phone::route::Outgoing;
use crate::prompt::{Answer, Card};
use crate::text;

pub struct Finished {
    pub end: End,
    pub outgoing: Arc<Outgoing>,
    pub card_was_sent: bool,
    /// Whether a relay said that it has the card.
    pub card_arrived: bool,
    /// The last failure of a relay.
    pub cause: Option<Error>,
}

impl Finished {
    pub fn card(&self) -> &Card {
        &self.outgoing.card
    }

    pub fn answer(&self) -> Option<Answer> {
        self.end.reply.as_ref().map(|(reply, _)| reply.answer())
    }

    pub fn phone(&self) -> &str {
        self.end.reply.as_ref().map_or("", |(_, phone)| phone)
    }

    /// For a prompt whose card never arrived, though the person may be away.
    pub fn substitute_notice(&self) -> Option<Card> {
        match self.end.reason {
            _ if self.card_arrived => None,
            Reason::PresenceUnknown => Some(self.card().to_notice()),
            reason @ (Reason::Unreachable | Reason::QuotaSpent) => {
                let text = format!("Answer at the terminal: {}.\n{}", reason.sentence(), self.card().glance().body);
                Some(Card { blocks: Card::notice("", &text).blocks, ..self.card().to_notice() })
            }
            _ => None,
        }
    }

    /// Logs the wait, and returns what the phones must be told of its end.
    pub fn settle(&self, home: &Home) -> Option<Closed> {
        let (reason, by) = (self.end.reason, self.phone().to_owned());
        let summary = self.answer().map(|answer| self.card().summary(&answer)).unwrap_or_default();
        let cause = self.cause.as_ref().filter(|_| reason == Reason::Unreachable);
        let detail = cause.map_or(summary.clone(), Error::to_string);
        journal::record(home, Entry { phone: by.clone(), detail, ..reason.log_entry(self.card()) });
        let nonce = self.end.reply.as_ref().map(|(reply, _)| text::line(&reply.nonce, 100)).unwrap_or_default();
        self.card_was_sent.then(|| Closed {
            id: self.outgoing.id.clone(),
            outcome: reason.outcome(),
            nonce,
            by,
            summary,
        })
    }
}
