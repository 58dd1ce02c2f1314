//! The alert for a card that is waiting. It is sounded once the card can be opened, and sits out a silence.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::Duration;

use super::alert::{self, Buzz, Leave};
use super::courier::News;
use super::errand;
use crate::clock::{self, Stopwatch};
use crate::config::Config;
use crate::config::keys::Key;
use crate::home::Home;
use crate::phone::changes;
use crate::phone::device::Device;
use crate::phone::route::Outgoing;

const SILENCE_INTERVAL: Duration = Duration::from_secs(2);

pub struct Alarm {
    pub home: Home,
    pub outgoing: Arc<Outgoing>,
    pub switch: Option<&'static Key>,
    /// Even when it is not, the phones' changes are picked up, since one may turn this kind of prompt off.
    pub is_wanted: bool,
    pub life: Duration,
    pub since_due: Stopwatch,
    pub news: Sender<News>,
}

impl Alarm {
    pub fn sound(self) {
        let mut due_at = clock::unix_millis() - self.since_due.elapsed().as_millis() as u64;
        let mut was_silenced = false;
        loop {
            changes::pick_up(&self.home, due_at);
            match alert::leave(&Config::load(&self.home), self.switch) {
                Leave::Granted => break,
                Leave::TurnedOff => return drop(self.news.send(News::TurnedOff)),
                Leave::Silenced => {
                    while Config::load(&self.home).is_silenced() {
                        thread::sleep(SILENCE_INTERVAL);
                    }
                    (due_at, was_silenced) = (clock::unix_millis(), true);
                }
            }
        }
        if self.is_wanted && alert::claim_buzz(&self.home, Buzz::OfPush, &self.outgoing, due_at) {
            let left = || self.life.saturating_sub(self.since_due.elapsed());
            let (buzzing, quiet): (Vec<_>, _) = Device::all(&self.home).into_iter().partition(Device::can_buzz);
            alert::buzz_all(&self.home, &buzzing, &self.outgoing, left());
            if was_silenced {
                // For these the card is the alert, and it went without sound.
                errand::deliver(&self.home, quiet, |device| {
                    device.card_letters(&self.outgoing, left().as_secs(), true)
                });
            }
        }
    }
}
