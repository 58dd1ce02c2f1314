//! This terminal as a phone: the computers that it is paired with.

use std::path::PathBuf;

use miniserde::{Deserialize, Serialize};

use super::envelope::{Direction, Opener};
use super::keys::{Channel, Signer};
use crate::encoding::Bytes;
use crate::error::{Error, Result};
use crate::files;
use crate::home::{Home, Stored};
use crate::relay::{Address, Relay};

#[derive(Serialize, Deserialize, Clone)]
pub struct Computer {
    pub name: String,
    pub relay: Address,
    pub channel: Channel,
    /// Private, as PKCS#8.
    pub signing_key: Bytes,
}

impl Computer {
    fn path(&self, home: &Home) -> PathBuf {
        home.path(Stored::Computers).join(format!("{}.json", self.channel.id))
    }

    pub fn all(home: &Home) -> Result<Vec<Self>> {
        files::records_in(&home.path(Stored::Computers))
            .iter()
            .filter_map(|path| files::load(path).transpose())
            .collect()
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        files::save(&self.path(home), self)
    }

    pub fn forget(&self, home: &Home) -> Result<()> {
        files::remove(&self.path(home))
    }

    pub fn opener(&self) -> Opener {
        self.channel.seal(Direction::Down).opener()
    }

    pub fn send(&self, relay: &Relay, topic: &str, payload: &str) -> Result<()> {
        let signer = Signer::from_pkcs8(&self.signing_key).ok_or_else(|| Error::new("the signing key is damaged"))?;
        relay.send_soon(|| self.channel.seal(Direction::Up).letters(topic, &signer.signed(payload)))
    }
}
