//! The client's own notifications. They report a prompt that is still at the terminal, some time after its event.

use miniserde::{Deserialize, Serialize};

use super::alert::{self, Leave};
use super::decide::{Mode, Rules};
use super::dispatch::Print;
use super::errand::Errand;
use super::reason::Reason;
use super::registry::Record;
use super::run::{Plan, find_person};
use crate::claude::event::Event;
use crate::claude::session::{Latest, Memory};
use crate::claude::status::StatusFile;
use crate::claude::{client, decision, prompt};
use crate::config::Config;
use crate::config::keys::{self, Key};
use crate::error::{Context, Result};
use crate::home::Home;
use crate::phone::device::Device;
use crate::presence::Presence;
use crate::{clock, desktop, journal, system};

/// Gives the prompt whichever of its alerts it has not had.
pub fn handle(home: &Home, event: &Event, switch: &'static Key, print: Print) -> Result<Reason> {
    let (config, session) = (Config::load(home), event.session());
    if client::is_unattended() && !config.is_on(keys::UNATTENDED) {
        return Ok(Reason::Unattended);
    }
    let ends_turn = switch.name == keys::NOTIFY_ON_DONE.name;
    let prompt = Memory::update(home, &session, |memory| {
        // Some prompts, such as a sandbox's for the network, have no event of their own.
        let unreported = || Latest {
            switch: switch.name.into(),
            ends_turn,
            notice: prompt::card(event, config.text(keys::COMPUTER_NAME), true),
            ..Default::default()
        };
        let prompt = memory.latest.take().filter(|latest| ends_turn || !latest.ends_turn).unwrap_or_else(unreported);
        memory.latest = Some(Latest { phone_is_told: true, desk_is_told: true, ..prompt.clone() });
        prompt
    });
    let switch = keys::find(&prompt.switch)?;
    if !config.is_on(switch) {
        return Ok(Reason::TurnedOff);
    }
    let reminder = (!prompt.phone_is_told && Device::any_paired(home)).then(|| Reminder::new(&session, &prompt));
    let glance = (!prompt.desk_is_told && config.is_on(keys::DESKTOP_NOTIFICATIONS)).then(|| prompt.notice.glance());
    let reason = if reminder.is_some() || glance.is_some() { Reason::AlertOnly } else { Reason::Repeated };
    let (desktop, terminal) = if desktop::available() { (glance, None) } else { (None, glance) };
    if reminder.is_some() || desktop.is_some() {
        Errand { desktop, reminder, switch: Some(prompt.switch), ..Default::default() }.send(home);
    }
    if let Some(glance) =
        terminal.filter(|_| alert::ask_leave(home, Some(switch), clock::unix_millis()) == Leave::Granted)
    {
        let sequence = desktop::terminal_sequence(&glance.title, &glance.body);
        print(&decision::terminal_sequence(&sequence)).cannot("print the alert")?;
    }
    Ok(reason)
}

/// Watches over a prompt that was left to the terminal, from a detached process.
#[derive(Serialize, Deserialize)]
pub struct Reminder {
    client: Option<u32>,
    session: String,
    prompt: Latest,
}

impl Reminder {
    pub fn new(session: &str, prompt: &Latest) -> Self {
        Self { client: client::pid().or_else(system::parent_id), session: session.into(), prompt: prompt.clone() }
    }

    pub fn run(self, home: &Home) -> Result<()> {
        let (config, presence) = (Config::load(home), Presence::new(self.client));
        let Latest { call, agent, switch, ends_turn, notice, .. } = self.prompt;
        let plan = Plan::new(home, &config, notice.clone(), Vec::new());
        let plan = Plan {
            rules: Rules { mode: Mode::Reminder, person: find_person(&config, &presence), ..plan.rules },
            record: Record { client: self.client, agent, call, ends_turn, ..plan.record.clone() },
            status: StatusFile::find(self.client, &self.session).filter(|_| !ends_turn),
            presence: Some(&presence),
            ..plan
        };
        if plan.wait(&mut || {})?.reason == Reason::Reminded {
            journal::record(home, Reason::Reminded.log_entry(&notice));
            Errand { notice: Some(notice), switch: Some(switch), ..Default::default() }.run(home);
        }
        Ok(())
    }
}
