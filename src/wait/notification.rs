//! The client's own notifications. They report a prompt that is still at the terminal, some time after its event.

use miniserde::{Deserialize, Serialize};

use super::alert;
use super::decide::{Mode, Rules};
use super::dispatch::Print;
use super::errand::Errand;
use super::first_alerts::{self, Desk, Phone};
use super::plan::{Plan, find_person};
use super::reason::Reason;
use super::registry::{self, Record};
use crate::claude::event::Event;
use crate::claude::session::{Latest, Memory};
use crate::claude::status::StatusFile;
use crate::claude::{client, prompt};
use crate::config::Config;
use crate::config::keys::{self, Key};
use crate::error::Result;
use crate::home::Home;
use crate::phone::device::Device;
use crate::presence::Presence;
use crate::{desktop, journal, system};

/// Gives the prompt whichever of its alerts it has not had.
pub fn handle(home: &Home, event: &Event, switch: &'static Key, print: Print) -> Result<Reason> {
    let (config, session) = (Config::load(home), event.session());
    if client::is_unattended() && !config.is_on(keys::UNATTENDED) {
        return Ok(Reason::Unattended);
    }
    let ends_turn = switch.name == keys::NOTIFY_ON_DONE.name;
    // Of several dialogs, the memory holds only the newest, and each of the others has its own hook.
    let is_waited_for =
        !ends_turn && registry::live(home).iter().any(|wait| wait.session == session && wait.has_main_dialog());
    let phone = if Device::any_paired(home) { Phone::Reminder } else { Phone::Nothing };
    let desk = if desktop::available() { Desk::Desktop } else { Desk::Terminal };
    let desk = if config.is_on(keys::DESKTOP_NOTIFICATIONS) { desk } else { Desk::Nothing };
    let claimed = Memory::update(home, &session, |memory| {
        // Some prompts, such as a sandbox's for the network, have no event of their own.
        let unreported = || Latest {
            switch: switch.name.into(),
            ends_turn,
            notice: prompt::card(event, config.text(keys::COMPUTER_NAME), true),
            phone_is_told: is_waited_for,
            desk_is_told: is_waited_for && desk == Desk::Desktop,
            ..Default::default()
        };
        memory.latest.take_if(|latest| latest.ends_turn && !ends_turn);
        let latest = memory.latest.get_or_insert_with(unreported);
        let (switch, card) =
            (keys::find(&latest.switch).ok().filter(|switch| config.is_on(switch))?, latest.notice.clone());
        Some((switch, first_alerts::claim(latest, &card, phone, desk)))
    });
    let Some((switch, (errand, at_terminal))) = claimed else { return Ok(Reason::TurnedOff) };
    errand.send(home);
    at_terminal.map_or(Ok(()), |glance| alert::through_terminal(home, switch, &glance, print))?;
    Ok(Reason::AlertOnly)
}

/// Watches over a prompt that was left to the terminal, from a detached process.
#[derive(Serialize, Deserialize)]
pub struct Reminder {
    client: Option<u32>,
    prompt: Latest,
}

impl Reminder {
    pub fn new(prompt: &Latest) -> Self {
        Self { client: client::pid().or_else(system::parent_id), prompt: prompt.clone() }
    }

    pub fn run(self, home: &Home) -> Result<()> {
        let (config, presence) = (Config::load(home), Presence::new(self.client));
        let Latest { call, agent, switch, ends_turn, notice, .. } = self.prompt;
        let plan = Plan::new(home, &config, notice.clone(), Vec::new());
        let plan = Plan {
            rules: Rules { mode: Mode::Reminder, person: find_person(&config, &presence), ..plan.rules },
            record: Record { client: self.client, agent, call, ends_turn, ..plan.record.clone() },
            status: StatusFile::find(self.client, &notice.session).filter(|_| !ends_turn),
            presence: Some(&presence),
            ..plan
        };
        if plan.wait(&mut || {})?.end.reason == Reason::Reminded {
            journal::record(home, Reason::Reminded.log_entry(&notice));
            Errand { notice: Some(notice), switch: Some(switch), ..Default::default() }.run(home);
        }
        Ok(())
    }
}
