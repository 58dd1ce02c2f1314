//! Everything about one wait that is settled before it begins.

use std::time::Duration;

use super::decide::{Mode, Person, Rules};
use super::registry::Record;
use crate::claude::client;
use crate::claude::status::StatusFile;
use crate::claude::transcript::Bookmark;
use crate::clock;
use crate::config::Config;
use crate::config::keys::{self, Key};
use crate::home::Home;
use crate::phone::device::Device;
use crate::presence::Presence;
use crate::prompt::Card;

pub struct Plan<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub card: Card,
    pub devices: Vec<Device>,
    pub rules: Rules,
    pub record: Record,
    pub presence: Option<&'a Presence>,
    pub status: Option<StatusFile>,
    pub bookmark: Option<Bookmark>,
    /// `None` alerts even during a silence.
    pub switch: Option<&'static Key>,
    /// False when the phone was alerted to this prompt already.
    pub alerts: bool,
}

impl<'a> Plan<'a> {
    /// A plain hold that nothing at the terminal can end.
    pub fn new(home: &'a Home, config: &'a Config, card: Card, devices: Vec<Device>) -> Self {
        let millis = |key| config.seconds(key) * 1000;
        let rules = Rules {
            mode: Mode::Hold,
            terminal_competes: false,
            person: Person::Away,
            threshold: millis(keys::PRESENCE_THRESHOLD),
            hold_limit: millis(keys::HOLD_CEILING),
            standby_limit: millis(keys::STANDBY),
            grace: 0,
            began_at: clock::unix_millis(),
            routes: 0,
        };
        let (session, project, subject) = (card.session.clone(), card.project.clone(), card.subject());
        let record = Record { session, project, subject, since: clock::unix_seconds(), ..Record::default() };
        let (presence, status, bookmark, switch) = Default::default();
        Self { home, config, card, devices, rules, record, presence, status, bookmark, switch, alerts: true }
    }
}

/// Where the person is, as a wait begins.
pub fn find_person(config: &Config, presence: &Presence) -> Person {
    let threshold = Duration::from_secs(config.seconds(keys::PRESENCE_THRESHOLD));
    let idle = match config.text(keys::PRESENCE) {
        "away" => Some(threshold),
        "present" => Some(Duration::ZERO),
        _ => presence.idle(threshold),
    };
    match idle {
        Some(idle) if idle < threshold => Person::Present((threshold - idle).as_millis() as u64),
        None if client::is_caller() => Person::Unknown,
        _ => Person::Away,
    }
}
