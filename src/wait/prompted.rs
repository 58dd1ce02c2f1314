//! A prompt, from its event to its decision: whether to wait, how, and who is alerted.

use std::time::Duration;

use super::decide::{Mode, Person, Rules};
use super::dispatch::Print;
use super::errand::Errand;
use super::notification::Reminder;
use super::reason::Reason;
use super::registry::Record;
use super::run::{Plan, find_person};
use crate::claude::event::{Background, Event, Name};
use crate::claude::session::{Latest, Memory, Unfinished};
use crate::claude::status::StatusFile;
use crate::claude::transcript::{self, Bookmark};
use crate::claude::{client, decision, prompt};
use crate::config::keys::{self, Key};
use crate::config::{Config, Source};
use crate::error::Result;
use crate::home::Home;
use crate::phone::changes;
use crate::phone::device::Device;
use crate::presence::Presence;
use crate::prompt::{Action, Card, Kind};
use crate::{clock, desktop, journal};

/// A hold delays the results of background shells and scheduled prompts.
const HOLD_WITH_BACKGROUND_MS: u64 = 120_000;
/// `PermissionRequest` follows a `PreToolUse` that gave up within this long.
const REPEAT_SECONDS: u64 = 10;

struct Prompt<'a> {
    home: &'a Home,
    event: &'a Event<'a>,
    session: String,
    switch: &'static Key,
    config: Config,
    presence: Presence,
    bookmark: Option<Bookmark>,
}

pub fn handle(home: &Home, event: &Event, switch: &'static Key, print: Print) -> Result<Reason> {
    let config = Config::load(home);
    config.problems.iter().take(1).for_each(|problem| journal::record_error(home, problem));
    let bookmark = if event.name == Name::Stop { Bookmark::at_end(event) } else { None };
    let presence = Presence::new(client::pid());
    let mut prompt = Prompt { home, event, session: event.session(), switch, config, presence, bookmark };
    prompt.see_if_turned_back_on();

    let devices = Device::all(home);
    let is_metered = devices.iter().any(|device| !device.relay.built_in);
    let card = prompt::card(event, prompt.config.text(keys::COMPUTER_NAME), is_metered);
    match Memory::update(home, &prompt.session, |memory| prompt.admit(memory, &card)) {
        Ok(may_follow_up) => prompt.pursue(card, devices, may_follow_up, print),
        Err(reason) => Ok(prompt.leave(&card, reason)),
    }
}

impl Prompt<'_> {
    /// Someone who is away can do that only from the phone, and nothing else would look before their next message.
    fn see_if_turned_back_on(&mut self) {
        let is_off_from_phone = !self.config.is_on(self.switch) && self.config.source(self.switch) == Source::Phone;
        if is_off_from_phone && !client::is_unattended() && find_person(&self.config, &self.presence) == Person::Away {
            changes::pick_up(self.home, clock::unix_millis());
            self.config = Config::load(self.home);
        }
    }

    fn ends_turn(&self) -> bool {
        matches!(self.event.name, Name::Stop | Name::StopFailure)
    }

    /// Notes the prompt in the session's memory. Returns whether a follow-up would work, or why there is nothing to do.
    fn admit(&self, memory: &mut Memory, card: &Card) -> Result<bool, Reason> {
        let (event, call) = (self.event, self.event.call());
        let unfinished =
            self.ends_turn().then(|| memory.turn_stopped(event)).flatten().filter(|_| event.name == Name::Stop);
        let earlier =
            memory.latest.as_mut().filter(|latest| event.name == Name::PermissionRequest && latest.call == call);
        let is_recent = |at: &u64| clock::unix_seconds().abs_diff(*at) <= REPEAT_SECONDS;
        let earlier = earlier.and_then(|latest| latest.pre_tool_use_ended.take().filter(is_recent).map(|_| &*latest));
        if earlier.is_some_and(|latest| latest.had_card) {
            return Err(Reason::Repeated);
        }
        let refusal = if client::is_unattended() && !self.config.is_on(keys::UNATTENDED) {
            Some(Reason::Unattended)
        } else if !self.config.is_on(self.switch) {
            Some(Reason::TurnedOff)
        } else {
            unfinished.map(|_| Reason::TurnGoesOn)
        };
        // If the queue or another hook does not in fact continue the turn, `idle_prompt` is left to alert.
        let is_settled = unfinished == Some(Unfinished::Subagents);
        memory.latest = Some(Latest {
            phone_is_told: is_settled || earlier.is_some_and(|latest| latest.phone_is_told),
            desk_is_told: is_settled || earlier.is_some_and(|latest| latest.desk_is_told),
            call,
            agent: event.agent(),
            switch: self.switch.name.into(),
            ends_turn: self.ends_turn(),
            notice: card.to_notice(),
            had_card: false,
            pre_tool_use_ended: None,
        });
        refusal.map_or(
            Ok(self.config.is_on(keys::FOLLOW_UP) && client::takes_continuation_after(memory.continuations)),
            Err,
        )
    }

    /// Changes the memory of this prompt, unless a newer one has taken its place.
    fn remember<T>(&self, change: impl FnOnce(&mut Latest) -> T) -> Option<T> {
        let is_this = |latest: &&mut Latest| latest.call == self.event.call() && latest.ends_turn == self.ends_turn();
        Memory::update(self.home, &self.session, |memory| memory.latest.as_mut().filter(is_this).map(change))
    }

    fn leave(&self, card: &Card, reason: Reason) -> Reason {
        journal::record(self.home, reason.log_entry(card));
        reason
    }

    fn errand(&self) -> Errand {
        Errand { switch: Some(self.switch.name.into()), bookmark: self.bookmark.clone(), ..Errand::default() }
    }

    fn wants_desktop_alert(&self) -> bool {
        let threshold = Duration::from_secs(self.config.seconds(keys::PRESENCE_THRESHOLD));
        let just_typed = || self.presence.terminal_idle().is_some_and(|idle| idle < threshold);
        self.config.is_on(keys::DESKTOP_NOTIFICATIONS)
            && desktop::available()
            && !(self.event.name == Name::Stop && just_typed())
    }

    fn pursue(&self, card: Card, devices: Vec<Device>, may_follow_up: bool, print: Print) -> Result<Reason> {
        let person = if devices.is_empty() { Person::Away } else { find_person(&self.config, &self.presence) };
        let is_present = matches!(person, Person::Present(_));
        let status = self.terminal_competes().then(|| StatusFile::find(client::pid(), &self.session)).flatten();
        let can_be_answered =
            (card.kind != Kind::Done || may_follow_up) && devices.iter().any(|each| each.can_answer(&card));
        let waits = can_be_answered && (person == Person::Away || status.is_some());

        let alerts_now = if is_present { self.config.is_on(keys::NOTIFY_WHEN_PRESENT) } else { !waits };
        let alerts_now = alerts_now && !devices.is_empty();
        // No notification follows these two, so the reminder cannot be left to one.
        let reminds = is_present && !alerts_now && matches!(self.event.name, Name::StopFailure | Name::Elicitation);
        let (alerts_desk, mut errand) = (self.wants_desktop_alert(), self.errand());
        let tells_phone = alerts_now || reminds || waits;
        let was_told = (tells_phone || alerts_desk || self.event.name == Name::PreToolUse).then(|| {
            self.remember(|latest| {
                let before = (latest.phone_is_told, latest.desk_is_told);
                latest.phone_is_told |= tells_phone;
                latest.desk_is_told |= alerts_desk;
                latest.pre_tool_use_ended = (self.event.name == Name::PreToolUse).then(clock::unix_seconds);
                errand.reminder = reminds.then(|| Reminder::new(&self.session, latest));
                before
            })
        });
        let (phone_was_told, desk_was_told) = was_told.flatten().unwrap_or_default();
        errand.desktop = (alerts_desk && !desk_was_told).then(|| card.glance());
        errand.notice = (alerts_now && !phone_was_told).then(|| card.to_notice());
        let mut errand = Some(errand).filter(|it| it.desktop.is_some() || it.notice.is_some() || it.reminder.is_some());
        let mut send_errand = || errand.take().into_iter().for_each(|errand| errand.send(self.home));

        let reason = match person {
            _ if waits => {
                let plan = self.plan(card, devices, person, status);
                let plan = Plan { alerts: !alerts_now && !phone_was_told, ..plan };
                self.wait(plan, &mut send_errand, print)
            }
            _ if devices.is_empty() => Ok(self.leave(&card, Reason::NoPhone)),
            Person::Present(_) => Ok(self.leave(&card, Reason::Present)),
            Person::Unknown if can_be_answered => Ok(self.leave(&card, Reason::PresenceUnknown)),
            _ => Ok(self.leave(&card, Reason::AlertOnly)),
        };
        if reason != Ok(Reason::Repeated) {
            send_errand();
        }
        reason
    }

    /// In the main conversation the dialog is on screen while the hook runs. A subagent's is not.
    fn terminal_competes(&self) -> bool {
        self.event.name == Name::PermissionRequest && self.event.agent().is_empty()
    }

    fn plan(&self, card: Card, devices: Vec<Device>, person: Person, status: Option<StatusFile>) -> Plan<'_> {
        let plan = Plan::new(self.home, &self.config, card, devices);
        let transcript = self.bookmark.as_ref().and_then(Bookmark::follow);
        let is_brief = self.event.name == Name::Stop && self.event.background() == Background::ShellsOrSchedules;
        let rules = Rules {
            mode: if status.is_some() { Mode::Probing } else { Mode::Hold },
            terminal_competes: self.terminal_competes(),
            person,
            hold_limit: plan.rules.hold_limit.min(if is_brief { HOLD_WITH_BACKGROUND_MS } else { u64::MAX }),
            grace: if transcript.is_some() { transcript::GRACE.as_millis() as u64 } else { 0 },
            ..plan.rules
        };
        let record = Record {
            event: self.event.text("hook_event_name").into(),
            client: client::pid(),
            agent: self.event.agent(),
            call: self.event.call(),
            ends_turn: self.ends_turn(),
            ..plan.record.clone()
        };
        Plan { rules, record, status, transcript, presence: Some(&self.presence), switch: Some(self.switch), ..plan }
    }

    fn wait(&self, plan: Plan, once_begun: &mut dyn FnMut(), print: Print) -> Result<Reason> {
        let owes_alert = plan.alerts;
        let mut finished = plan.wait(once_begun)?;
        let answer = finished.answer();
        let output =
            answer.as_ref().and_then(|answer| decision::output(self.event, answer, client::takes_stop_context()));
        if output.is_some_and(|output| print(&output).is_err()) {
            finished.void();
        }
        let never_reached =
            matches!(finished.reason, Reason::PresenceUnknown | Reason::Unreachable | Reason::QuotaSpent);
        let notice = (never_reached && owes_alert && !finished.card_arrived).then(|| finished.card().to_notice());
        let is_told = finished.card_arrived || notice.is_some() || !owes_alert;
        let close = finished.settle(self.home);
        if close.is_some() || notice.is_some() {
            Errand { close, notice, ..self.errand() }.send(self.home);
        }
        match finished.answer().map(|answer| answer.action).filter(|action| action.is_decision()) {
            _ if finished.reason == Reason::Repeated => {}
            Some(action) => Memory::update(self.home, &self.session, |memory| {
                memory.followed_up = action == Action::FollowUp;
                memory.latest.take_if(|latest| latest.call == self.event.call());
            }),
            None => drop(self.remember(|latest| {
                latest.phone_is_told = is_told;
                latest.had_card = finished.card_arrived;
                latest.pre_tool_use_ended = (self.event.name == Name::PreToolUse).then(clock::unix_seconds);
            })),
        }
        Ok(finished.reason)
    }
}
