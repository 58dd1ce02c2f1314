//! Making phones buzz: once for all that falls due together, and never during a silence.

use std::thread;
use std::time::Duration;

use miniserde::{Deserialize, Serialize};

use super::dispatch::Print;
use super::registry;
use crate::claude::decision;
use crate::config::Config;
use crate::config::keys::Key;
use crate::error::{Context, Result};
use crate::home::{Home, Stored};
use crate::phone::device::{Device, PushStatus};
use crate::phone::route::Outgoing;
use crate::phone::{changes, push};
use crate::prompt::Glance;
use crate::{desktop, files, journal};

const TOGETHER_MS: u64 = 3_000;
const LOOK_IN_HOOK: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq)]
pub enum Leave {
    Granted,
    Silenced,
    TurnedOff,
}

/// Whether an alert may sound. The phones' changes are to be picked up before `config` is loaded.
pub fn leave(config: &Config, switch: Option<&Key>) -> Leave {
    match switch {
        Some(switch) if !config.is_on(switch) => Leave::TurnedOff,
        Some(_) if config.is_silenced() => Leave::Silenced,
        // What has no switch is a test or news of a pairing, which a person asked for or must hear.
        _ => Leave::Granted,
    }
}

/// For where there is no desktop: the client writes the hook's `terminalSequence` to its terminal.
pub fn through_terminal(home: &Home, switch: &Key, glance: &Glance, print: Print) -> Result<()> {
    changes::pick_up_within(home, LOOK_IN_HOOK);
    if leave(&Config::load(home), Some(switch)) != Leave::Granted {
        return Ok(());
    }
    print(&decision::terminal_sequence(&desktop::terminal_sequence(&glance.title, &glance.body)))
        .cannot("print the alert")
}

#[derive(Serialize, Deserialize, Default)]
struct LastBuzz {
    due_at: u64,
    /// The prompt, if it was one that waits.
    waiting: Option<String>,
}

/// A card's own sound is settled as it sets out, and a push only once it has arrived. So each has its own turns.
#[derive(Debug)]
pub enum Buzz {
    OfCard,
    OfPush,
}

/// False when a buzz for another prompt covers this one. Once that is answered it covers nothing: the phone may be
/// back in its pocket.
pub fn claim_buzz(home: &Home, buzz: Buzz, outgoing: &Outgoing, due_at: u64) -> bool {
    files::revise(&home.path(Stored::Scratch).join(format!("buzz-{buzz:?}.json")), |last: &mut LastBuzz| {
        let is_unanswered = last.waiting.as_ref().is_none_or(|id| registry::is_live(home, id));
        let is_covered = last.due_at.abs_diff(due_at) < TOGETHER_MS && is_unanswered;
        if !is_covered {
            *last = LastBuzz { due_at, waiting: (!outgoing.card.actions.is_empty()).then(|| outgoing.id.clone()) };
        }
        !is_covered
    })
}

pub fn buzz_all(home: &Home, devices: &[Device], outgoing: &Outgoing, life: Duration) {
    thread::scope(|scope| {
        for device in devices.iter().filter(|device| device.can_buzz()) {
            scope.spawn(move || {
                if let Err(error) = buzz(home, device, outgoing, life) {
                    journal::record_error(home, error.at(format_args!("cannot alert {}", device.name)));
                }
            });
        }
    });
}

/// By Web Push, or failing that the doorbell. Returns whether the device has either.
pub fn buzz(home: &Home, device: &Device, outgoing: &Outgoing, life: Duration) -> Result<bool> {
    let Some(app) = &device.app else { return Ok(false) };
    let mut pushed = Ok(false);
    if let Some(subscription) = &app.push {
        let sent = push::send(home, app, subscription, outgoing, life);
        let status = sent.as_ref().map_or_else(|undelivered| undelivered.status, |()| Some(PushStatus::Ok));
        if let Some(status) = status.filter(|status| *status != app.push_status) {
            Device::update(home, &device.id, |stored| {
                if stored.push.as_ref() == Some(subscription) {
                    stored.push_status = status;
                    stored.push.take_if(|_| status == PushStatus::Gone);
                }
            })?;
            changes::confirm(home, &crate::relay::Relay::new(home, &device.relay), &device.id);
        }
        pushed = sent.map(|()| true).map_err(|undelivered| undelivered.error);
    }
    match &app.doorbell {
        Some(doorbell) if pushed != Ok(true) => doorbell.ring(home, &app.page).map(|()| true),
        _ => pushed,
    }
}
