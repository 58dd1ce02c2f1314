//! Work that a hook hands to a detached process, so that no relay, push service or notifier delays its exit.

use std::fs::File;
use std::thread;
use std::time::Duration;

use miniserde::{Deserialize, Serialize, json};

use super::alert::{self, Buzz, Leave};
use super::notification::Reminder;
use crate::claude::transcript::{self, Bookmark};
use crate::config::Config;
use crate::config::keys::{self, Key};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::home::Home;
use crate::phone::changes;
use crate::phone::device::Device;
use crate::phone::message::Closed;
use crate::phone::route::{Outgoing, Route};
use crate::prompt::{Card, Glance};
use crate::relay::{Letter, Patience, Relay, proxy};
use crate::{claude, clock, desktop, journal, system};

pub const COMMAND: &str = "errand";
const NOTICE_LIFE: Duration = Duration::from_secs(3600);
const LOOK_FOR_DESKTOP: Duration = Duration::from_secs(1);
const PATIENCE_WHEN_DOWN: Duration = Duration::from_secs(30);
const PATIENCE_WHEN_BUSY: Duration = Duration::from_secs(600);

#[derive(Serialize, Deserialize, Default)]
pub struct Errand {
    pub close: Option<Closed>,
    pub desktop: Option<Glance>,
    pub notice: Option<Card>,
    pub reminder: Option<Reminder>,
    pub news: Option<News>,
    pub pick_up_changes: bool,
    /// The name of the setting that turns these alerts off.
    pub switch: Option<String>,
    /// For a finished turn: the alerts are dropped if the transcript shows that it goes on.
    pub bookmark: Option<Bookmark>,
}

/// A notice that no setting silences, for the devices with these ids.
#[derive(Serialize, Deserialize)]
pub struct News {
    pub card: Card,
    pub devices: Vec<String>,
}

/// Lets running errands finish for a moment, then has the rest exit.
pub fn stop_all(home: &Home) -> Result<()> {
    Lock::dismiss_holders(&Lock::path(home, COMMAND)).map(drop)
}

impl Errand {
    /// Starts no process if there is nothing to do.
    pub fn send(self, home: &Home) {
        let Self { close, desktop, notice, reminder, news, pick_up_changes, .. } = &self;
        if matches!((close, desktop, notice, reminder, news, pick_up_changes), (None, None, None, None, None, false)) {
            return;
        }
        let variables = [proxy::ENVIRONMENT, desktop::ENVIRONMENT, claude::client::ENVIRONMENT];
        if let Err(error) = system::run_detached(&[COMMAND], &variables, json::to_string(&self).as_bytes()) {
            journal::record_error(home, error);
            // A late exit is better than a card that stays live, so this much is done here, with one attempt.
            let Some(closed) = close else { return };
            for device in Device::all(home) {
                let _ = Relay::new(home, &device.relay).send(|| device.closing_letters(closed), |_| false);
            }
        }
    }

    /// Runs as the detached process, which [`stop_all`] can end.
    pub fn run_detached(self, home: &Home) {
        let path = Lock::path(home, COMMAND);
        // With no folder for the lock, ccn has been purged since this was sent, and must not make it again.
        if !home.state_folder.exists() && self.desktop.is_none() {
            return;
        }
        let running = Lock::at(&path, File::lock_shared);
        if running.is_ok() {
            thread::spawn(move || {
                while path.exists() {
                    thread::sleep(Duration::from_secs(1));
                }
                std::process::exit(0);
            });
        }
        self.run(home);
    }

    pub fn run(self, home: &Home) {
        let due_at = clock::unix_millis();
        thread::scope(|scope| {
            if let Some(closed) = &self.close {
                scope.spawn(|| deliver(home, Device::all(home), |device| device.closing_letters(closed)));
            }
            if let Some(News { card, devices }) = &self.news {
                let devices = Device::all(home).into_iter().filter(|device| devices.contains(&device.id)).collect();
                announce(home, devices, &Outgoing::new(card.clone()), true);
            }
            if self.pick_up_changes {
                changes::pick_up(home, due_at);
            }
            if (self.desktop.is_some() || self.notice.is_some()) && !self.turn_goes_on() {
                let switch = self.switch.as_ref().and_then(|name| keys::find(name).ok());
                if let Some(glance) = &self.desktop {
                    scope.spawn(move || show_on_desktop(home, switch, glance));
                }
                self.notice.iter().for_each(|card| send_notice(home, switch, card, due_at));
            }
        });
        if let Some(Err(error)) = self.reminder.map(|reminder| reminder.run(home)) {
            journal::record_error(home, error);
        }
    }

    fn turn_goes_on(&self) -> bool {
        self.bookmark.as_ref().is_some_and(|bookmark| {
            thread::sleep(transcript::GRACE);
            bookmark.follow().turn_goes_on()
        })
    }
}

fn show_on_desktop(home: &Home, switch: Option<&Key>, glance: &Glance) {
    changes::pick_up_within(home, LOOK_FOR_DESKTOP);
    let config = Config::load(home);
    let is_wanted = alert::leave(&config, switch) == Leave::Granted && config.is_on(keys::DESKTOP_NOTIFICATIONS);
    if let Some(Err(error)) = is_wanted.then(|| desktop::show(&glance.title, &glance.body)) {
        journal::record_error(home, error);
    }
}

fn send_notice(home: &Home, switch: Option<&Key>, card: &Card, due_at: u64) {
    changes::pick_up(home, due_at);
    let (leave, outgoing) = (alert::leave(&Config::load(home), switch), Outgoing::new(card.clone()));
    if leave != Leave::TurnedOff {
        announce(
            home,
            Device::all(home),
            &outgoing,
            leave == Leave::Granted && alert::claim_buzz(home, Buzz::OfPush, &outgoing, due_at),
        );
    }
}

/// Sends a notice and its alert side by side: with the relay down or its quota spent, a push still gets through.
fn announce(home: &Home, devices: Vec<Device>, notice: &Outgoing, sound: bool) {
    thread::scope(|scope| {
        if sound {
            scope.spawn(|| alert::buzz_all(home, &devices, notice, NOTICE_LIFE));
        }
        deliver(home, devices.clone(), |device| device.card_letters(notice, NOTICE_LIFE.as_secs(), sound));
    });
}

pub(super) fn deliver(home: &Home, devices: Vec<Device>, write: impl Fn(&Device) -> Vec<Letter> + Sync) {
    Route::each(home, devices, |route| {
        let mut patience = Patience::new(PATIENCE_WHEN_DOWN, PATIENCE_WHEN_BUSY);
        for device in &route.devices {
            let is_paired = || Device::is_paired(home, &device.id);
            let sent = route.relay.send(|| write(device), |failure| patience.again(failure) && is_paired());
            if let Some(failure) = sent.err().filter(|_| is_paired()) {
                journal::record_error(home, Error::from(failure).at(format_args!("cannot tell {}", device.name)));
            }
        }
    });
}
