//! What phones change on this computer. With no daemon, it waits on the relay until a hook looks.

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use miniserde::{Deserialize, Serialize, json};

use super::device::{App, Device, PushStatus};
use super::message::{self, Change, Payload, Setting, State};
use super::route::Route;
use crate::config::value::Kind;
use crate::config::{self, Config, keys};
use crate::error::Result;
use crate::home::{Home, Stored};
use crate::relay::Relay;
use crate::{clock, files, journal};

/// Well within ntfy's one request in five seconds.
const ROUTINE_INTERVAL_MS: u64 = 15_000;

#[derive(Serialize, Deserialize, Default)]
struct Stamp {
    /// Unix milliseconds.
    at: u64,
}

fn stamp_path(home: &Home, name: &str) -> PathBuf {
    home.path(Stored::Scratch).join(format!("{name}.json"))
}

/// Whether it is time for a routine look. It says yes to one caller in each interval.
pub fn claim_routine_look(home: &Home) -> bool {
    Device::any_paired(home)
        && files::revise(&stamp_path(home, "routine-look"), |last: &mut Stamp| {
            let now = clock::unix_millis();
            let is_due = now.abs_diff(last.at) >= ROUTINE_INTERVAL_MS;
            if is_due {
                last.at = now;
            }
            is_due
        })
}

/// Picks up every change that was made before `needed_at`, in Unix milliseconds. Hooks that ask together share a look.
pub fn pick_up(home: &Home, needed_at: u64) {
    let apps: Vec<_> = Device::all(home).into_iter().filter(|device| device.app.is_some()).collect();
    if !apps.is_empty() {
        files::revise(&stamp_path(home, "last-look"), |last: &mut Stamp| {
            let now = clock::unix_millis();
            if !(needed_at + 1..=now).contains(&last.at) {
                last.at = now;
                Route::each(home, apps, |route| look(home, route));
            }
        });
    }
}

/// [`pick_up`] for a caller that a slow relay must not hold up. The look goes on in the background.
pub fn pick_up_within(home: &Home, limit: Duration) {
    if Device::any_paired(home) {
        let ((done, finished), home, now) = (mpsc::channel::<()>(), home.clone(), clock::unix_millis());
        thread::spawn(move || {
            pick_up(&home, now);
            drop(done);
        });
        let _ = finished.recv_timeout(limit);
    }
}

fn look(home: &Home, route: &Route) {
    let apps = || route.devices.iter().filter_map(|device| Some((device, device.app.as_ref()?)));
    let topics: Vec<_> = apps().map(|(_, app)| app.channel.control_topic.as_str()).collect();
    let Ok(messages) = route.relay.poll(&topics.join(","), "since=all") else { return };
    for (device, app) in apps() {
        let mut reader = app.reader();
        for message in messages.iter().filter(|message| message.topic() == app.channel.control_topic) {
            if let Some(payload) = reader.read(message.text()) {
                apply(home, device, &payload, message.time);
            }
        }
        confirm(home, &route.relay, &device.id);
    }
}

/// Acts on a payload that `device` signed. `sent_at` is when the relay got it.
pub fn apply(home: &Home, device: &Device, payload: &str, sent_at: u64) {
    let note = |reason, detail: String| journal::record_phone(home, &device.name, reason, &detail);
    let result = if message::is_type(payload, message::UNPAIR) {
        Device::remove(home, &device.id).map(|()| note("unpaired", "it removed this computer".into()))
    } else {
        let is_new = |change: &Change| device.app.as_ref().is_some_and(|app| change.seq > app.seq);
        let Some(change) = Change::decode(payload).filter(is_new) else { return };
        Device::update(home, &device.id, |app| {
            for setting in
                change.settings.iter().flatten().filter(|setting| setting.seq > app.seq && change.seq > app.seq)
            {
                let set_at = sent_at.min(clock::unix_seconds()).saturating_sub(setting.age.unwrap_or(0));
                match config::set_from_phone(home, &setting.key, setting.value.as_deref(), set_at) {
                    Ok(()) => {
                        note("setting", format!("{} = {}", setting.key, setting.value.as_deref().unwrap_or("(unset)")))
                    }
                    Err(error) => note("refused", error.to_string()),
                }
            }
            app.take_change(change, &device.relay.url);
        })
        .map(drop)
    };
    if let Err(error) = result {
        journal::record_error(home, error);
    }
}

impl App {
    /// Takes the change's number, and its push subscription if it has one.
    pub(super) fn take_change(&mut self, change: Change, relay_url: &str) {
        if change.seq <= self.seq {
            return;
        }
        self.seq = change.seq;
        if let Some(subscription) = change.push {
            self.push = Some(subscription).filter(|subscription| subscription.is_acceptable(relay_url));
            self.push_status = if self.push.is_some() { PushStatus::Ok } else { PushStatus::Refused };
        }
    }
}

/// Sends the phone this computer's state, if that is not what it was last sent. A failure is made good next time.
pub fn confirm(home: &Home, relay: &Relay, device_id: &str) {
    if let Err(error) = send_state(home, relay, device_id) {
        journal::record_error(home, error.at("cannot confirm settings"));
    }
}

pub(super) fn send_state(home: &Home, relay: &Relay, device_id: &str) -> Result<()> {
    // Every waiting hook hears the same change, and one reply is enough.
    let _lock = files::Lock::named(home, &format!("state-{device_id}"))?;
    let Some(app) = Device::update(home, device_id, |_| {})?.and_then(|device| device.app) else { return Ok(()) };
    let push = json::to_string(&app.push_status).replace('"', "");
    // Of the files and not of the values, or projects with different environments would resend it by turns.
    let layers = [home.config_file(), home.path(Stored::PhoneSettings)].map(|path| files::read(&path).ok().flatten());
    let told = files::name_for(&format!(
        "{} {} {push} {} {layers:?}",
        env!("CARGO_PKG_VERSION"),
        app.seq,
        app.doorbell.is_some()
    ));
    if told == app.told {
        return Ok(());
    }
    let config = Config::load(home);
    let state = State {
        seq: app.seq,
        at: clock::unix_millis(),
        computer: config.text(keys::COMPUTER_NAME).into(),
        push,
        doorbell: app.doorbell.is_some(),
        settings: keys::ALL.iter().filter(|key| key.phone_may_set).map(|key| describe(key, &config)).collect(),
    };
    relay.send(|| app.letters(&state.encode()), |_| false)?;
    Device::update(home, device_id, |app| app.told = told).map(drop)
}

fn describe(key: &keys::Key, config: &Config) -> Setting {
    let (min, max) = if let Kind::Seconds(min, max) = key.kind { (Some(min), Some(max)) } else { (None, None) };
    Setting {
        key: key.name.into(),
        label: key.label.into(),
        help: key.help.into(),
        kind: key.kind.name().into(),
        value: config.text(key).into(),
        source: config.source(key).name().into(),
        min,
        max,
        choices: if let Kind::Choice(all) = key.kind {
            Some(all.iter().map(|each| (*each).into()).collect())
        } else {
            None
        },
    }
}
