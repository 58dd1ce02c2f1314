//! The paired phones, as this computer stores them.

use std::path::PathBuf;

use miniserde::{Deserialize, Serialize};

use super::buttons::Buttons;
use super::doorbell::Doorbell;
use super::envelope::{Direction, Opener};
use super::keys::{self, Channel};
use super::push::Subscription;
use crate::encoding::Bytes;
use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::home::{Home, Stored};
use crate::relay::{Address, Letter};
use crate::{clock, text};

#[derive(Serialize, Deserialize, Clone)]
pub struct Device {
    pub id: String,
    pub name: String,
    /// Unix seconds.
    pub paired_at: u64,
    pub relay: Address,
    /// A device has either this or `buttons`.
    pub app: Option<App>,
    pub buttons: Option<Buttons>,
}

/// A phone that speaks the sealed protocol: the web app, or `ccn answer`.
#[derive(Serialize, Deserialize, Clone)]
pub struct App {
    pub channel: Channel,
    /// Public, so that nothing stored here can make an answer.
    pub signing_key: Bytes,
    /// Where the app is served.
    pub page: String,
    /// The last change that was applied.
    pub seq: u64,
    /// A digest of the last state that the phone was sent.
    pub told: String,
    pub push: Option<Subscription>,
    pub push_status: PushStatus,
    pub doorbell: Option<Doorbell>,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
pub enum PushStatus {
    #[serde(rename = "none")]
    None,
    #[serde(rename = "ok")]
    Ok,
    #[serde(rename = "gone")]
    Gone,
    #[serde(rename = "refused")]
    Refused,
}

impl App {
    pub fn letters(&self, payload: &str) -> Vec<Letter> {
        self.channel.seal(Direction::Down).letters(&self.channel.down_topic, payload.as_bytes())
    }

    pub fn reader(&self) -> Reader {
        Reader { opener: self.channel.seal(Direction::Up).opener(), signing_key: self.signing_key.clone() }
    }
}

/// Reads what one phone sends.
pub struct Reader {
    opener: Opener,
    signing_key: Bytes,
}

impl Reader {
    /// The JSON that the phone signed, when this envelope completes some.
    pub fn read(&mut self, envelope: &str) -> Option<String> {
        keys::verified(&self.signing_key, &self.opener.open(envelope)?).map(String::from)
    }
}

impl Device {
    pub fn new(id: &str, name: &str, relay: &Address) -> Self {
        let name = Some(text::line(name, 60)).filter(|name| !name.is_empty()).unwrap_or_else(|| "Phone".into());
        Self { id: id.into(), name, paired_at: clock::unix_seconds(), relay: relay.clone(), app: None, buttons: None }
    }

    fn path(home: &Home, id: &str) -> PathBuf {
        home.path(Stored::Devices).join(format!("{id}.json"))
    }

    /// Each file's device, or why it cannot be read.
    pub fn each(home: &Home) -> impl Iterator<Item = Result<Self>> {
        files::records_in(&home.path(Stored::Devices)).into_iter().filter_map(|path| files::load(&path).transpose())
    }

    /// In order of pairing. A file that cannot be read costs only its own phone, and is logged.
    pub fn all(home: &Home) -> Vec<Self> {
        let readable = |found: Result<Self>| found.inspect_err(|error| crate::journal::record_error(home, error)).ok();
        let mut devices: Vec<_> = Self::each(home).filter_map(readable).collect();
        devices.sort_by_key(|device| device.paired_at);
        devices
    }

    pub fn any_paired(home: &Home) -> bool {
        !files::records_in(&home.path(Stored::Devices)).is_empty()
    }

    pub fn is_paired(home: &Home, id: &str) -> bool {
        Self::path(home, id).exists()
    }

    pub fn named(home: &Home, name: &str) -> Result<Self> {
        let devices = Self::all(home);
        let found =
            devices.iter().find(|device| device.id == name || device.name.to_lowercase() == name.to_lowercase());
        let unknown = || Error::new(format!("there is no phone \"{}\"", text::line(name, 60)));
        found.cloned().ok_or_else(|| unknown().hint("`ccn devices` lists them"))
    }

    /// Stores a new device, under a name that no other has.
    pub fn store(mut self, home: &Home) -> Result<Self> {
        let _lock = Lock::named(home, "devices")?;
        let taken: Vec<_> = Self::all(home).iter().map(|other| other.name.to_lowercase()).collect();
        let mut names = std::iter::once(self.name.clone()).chain((2..).map(|number| format!("{} {number}", self.name)));
        self.name = names.find(|name| !taken.contains(&name.to_lowercase())).unwrap_or_default();
        files::save(&Self::path(home, &self.id), &self)?;
        Ok(self)
    }

    /// Changes the stored app, unless it has been removed meanwhile. Returns the device as it now is.
    pub fn update(home: &Home, id: &str, change: impl FnOnce(&mut App)) -> Result<Option<Self>> {
        let (_lock, path) = (Lock::named(home, "devices")?, Self::path(home, id));
        let Some(mut device) = files::load::<Self>(&path)? else { return Ok(None) };
        let before = files::versioned(&device);
        device.app.as_mut().map(change);
        if files::versioned(&device) != before {
            files::save(&path, &device)?;
        }
        Ok(Some(device))
    }

    pub fn remove(home: &Home, id: &str) -> Result<()> {
        let _lock = Lock::named(home, "devices")?;
        files::remove(&Self::path(home, id))
    }

    /// Whether it has an alert apart from the card itself.
    pub fn can_buzz(&self) -> bool {
        self.app.as_ref().is_some_and(|app| app.push.is_some() || app.doorbell.is_some())
    }

    /// How it learns of a card while it is locked, or why it does not.
    pub fn alerts(&self) -> Result<&'static str> {
        let Some(app) = &self.app else { return Ok("buttons in the ntfy app") };
        let none = |cause: &str, hint: &str| Err(Error::new(cause).hint(hint));
        let reopen = "open the app on the phone, and turn alerts on there";
        match app.push_status {
            PushStatus::Ok => Ok("Web Push"),
            _ if app.doorbell.is_some() => Ok("a doorbell in the ntfy app"),
            PushStatus::Gone => none("the push service dropped its subscription", reopen),
            PushStatus::Refused => {
                none("the push service refuses its alerts", "check this computer's clock, then open the app")
            }
            PushStatus::None if self.relay.fingerprint.is_none() => none("alerts only while the app is open", reopen),
            PushStatus::None => {
                none("alerts only while the app is open", "add a doorbell: `ccn devices doorbell NAME URL`")
            }
        }
    }
}
