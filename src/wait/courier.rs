//! The threads that take a card to one relay, keep it there, and bring back what its phones send.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::decide::{Health, Leg};
use crate::clock::Stopwatch;
use crate::error::Error;
use crate::home::Home;
use crate::phone::device::Device;
use crate::phone::message::Reply;
use crate::phone::route::{Listener, Outgoing, Route};
use crate::relay::stream::{self, Heard, Start};
use crate::relay::{Failure, Patience};

/// A relay can lose a card before there is a stream whose breaking would tell of it.
const FIRST_RECHECK: Duration = Duration::from_secs(30);
/// A relay's cache may be shorter than a standby.
const RECHECK_INTERVAL: Duration = Duration::from_secs(1800);
/// Longer than ntfy keeps a new message out of its cache.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// What the threads of a wait tell it.
pub enum News {
    Input { ago: Duration },
    Route { route: usize, leg: Leg, health: Health, cause: Option<Error> },
    Reply { reply: Reply, phone: String },
    TurnedOff,
}

#[derive(Clone)]
pub struct Courier {
    pub home: Home,
    pub index: usize,
    pub route: Route,
    pub outgoing: Arc<Outgoing>,
    pub life: Duration,
    pub sound: bool,
    pub news: Sender<News>,
}

impl Courier {
    /// The card and the reply stream set out together, on a connection each.
    pub fn set_out(self) {
        let (reconnected, reconnections) = mpsc::channel();
        let carrier = self.clone();
        thread::spawn(move || carrier.keep_card_out(&reconnections));

        let mut listener = Listener::new(&self.home, &self.route);
        // The app sends an answer again if it went unheard as the stream opened. A button in the ntfy app does not.
        let has_buttons = self.route.devices.iter().any(|device| device.buttons.is_some());
        let start = if has_buttons { Start::Past(Duration::from_secs(10)) } else { Start::Now };
        stream::follow(self.route.relay.clone(), self.route.reply_topics(), start, move |heard| match heard {
            Heard::Open { again, .. } => {
                self.report(Leg::Back, None);
                let _ = again.then(|| reconnected.send(()));
            }
            Heard::Trouble(failure) => self.report(Leg::Back, Some(&failure)),
            Heard::Message(message) => {
                if let Some((reply, phone)) = listener.hear(&message, &self.outgoing) {
                    let _ = self.news.send(News::Reply { reply, phone });
                }
            }
        });
    }

    fn report(&self, leg: Leg, failure: Option<&Failure>) {
        let health = match failure {
            None => Health::Working,
            Some(Failure::Down(_) | Failure::Unauthorized(_)) => Health::Down,
            Some(Failure::Busy(_)) => Health::Busy,
            Some(Failure::QuotaSpent) => Health::QuotaSpent,
        };
        let _ =
            self.news.send(News::Route { route: self.index, leg, health, cause: failure.cloned().map(Error::from) });
    }

    fn keep_card_out(&self, reconnections: &Receiver<()>) {
        let (stopwatch, mut interval) = (Stopwatch::start(), FIRST_RECHECK);
        let mut receipts: Vec<_> = self.route.devices.iter().map(|device| (device, None)).collect();
        loop {
            for (device, receipt) in &mut receipts {
                if Device::is_paired(&self.home, &device.id) && !self.relay_still_has(device, receipt.as_deref()) {
                    let Ok(ids) = self.deliver(device, stopwatch) else { return };
                    *receipt = ids.into_iter().next();
                }
            }
            self.report(Leg::Out, None);
            thread::sleep(SETTLING_TIME);
            let _ = reconnections.recv_timeout(std::mem::replace(&mut interval, RECHECK_INTERVAL));
            reconnections.try_iter().count();
        }
    }

    /// The first part is the first that a relay forgets. A notification in the ntfy app is on the phone for good.
    fn relay_still_has(&self, device: &Device, receipt: Option<&str>) -> bool {
        let (Some(app), Some(id)) = (&device.app, receipt) else { return receipt.is_some() };
        let mut patience = Patience::new(Duration::ZERO, Duration::MAX);
        loop {
            match self.route.relay.poll(&app.channel.down_topic, &format!("since=all&id={id}")) {
                Err(failure) if patience.again(&failure) => {}
                found => return found.is_ok_and(|messages| !messages.is_empty()),
            }
        }
    }

    fn deliver(&self, device: &Device, since_start: Stopwatch) -> Result<Vec<String>, Failure> {
        let ttl = || (self.life + Duration::from_millis(500)).saturating_sub(since_start.elapsed()).as_secs();
        let mut patience = Patience::new(Duration::MAX, Duration::MAX);
        let again = |failure: &Failure| {
            self.report(Leg::Out, Some(failure));
            patience.again(failure)
        };
        self.route.relay.send(|| device.card_letters(&self.outgoing, ttl(), self.sound), again)
    }
}
