//! A prompt, from its event to its decision: whether to wait, how, and who is alerted.

use std::time::Duration;

use super::alert;
use super::decide::{End, Mode, Person, Rules};
use super::dispatch::Print;
use super::errand::Errand;
use super::first_alerts::{self, Desk, Phone};
use super::plan::{Plan, find_person};
use super::reason::Reason;
use super::registry::Record;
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
const LOOK_FOR_SWITCH: Duration = Duration::from_millis(1500);

struct Prompt<'a> {
    home: &'a Home,
    event: &'a Event<'a>,
    session: String,
    call: String,
    switch: &'static Key,
    config: Config,
    presence: Presence,
    bookmark: Option<Bookmark>,
}

pub fn handle(home: &Home, event: &Event, switch: &'static Key, print: Print) -> Result<Reason> {
    let config = Config::load(home);
    config.problems().take(1).for_each(|problem| journal::record_error(home, problem));
    let bookmark = if event.name == Name::Stop { Bookmark::at_end(event) } else { None };
    let presence = Presence::new(client::pid());
    let mut prompt =
        Prompt { home, event, session: event.session(), call: event.call(), switch, config, presence, bookmark };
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
            changes::pick_up_within(self.home, LOOK_FOR_SWITCH);
            self.config = Config::load(self.home);
        }
    }

    fn ends_turn(&self) -> bool {
        matches!(self.event.name, Name::Stop | Name::StopFailure)
    }

    /// Notes the prompt in the session's memory. Returns whether a follow-up would work, or why there is nothing to do.
    fn admit(&self, memory: &mut Memory, card: &Card) -> Result<bool, Reason> {
        let event = self.event;
        let unfinished =
            self.ends_turn().then(|| memory.turn_stopped(event)).flatten().filter(|_| event.name == Name::Stop);
        // If the queue or another hook does not in fact continue the turn, `idle_prompt` is left to alert.
        let is_settled = unfinished == Some(Unfinished::Subagents);
        let mut latest = Latest { phone_is_told: is_settled, desk_is_told: is_settled, ..self.as_latest(card) };
        let earlier = memory.latest.take().filter(|earlier| latest.repeats(earlier));
        let was_given_up = earlier.as_ref().is_some_and(|earlier| earlier.had_card && earlier.event != latest.event);
        if let Some(earlier) = earlier {
            (latest.phone_is_told, latest.desk_is_told) = (earlier.phone_is_told, earlier.desk_is_told);
        }
        memory.latest = Some(latest);
        let refusals = [
            (client::is_unattended() && !self.config.is_on(keys::UNATTENDED), Reason::Unattended),
            (!self.config.is_on(self.switch), Reason::TurnedOff),
            (unfinished.is_some(), Reason::TurnGoesOn),
            (was_given_up, Reason::Repeated),
        ];
        match refusals.into_iter().find(|(applies, _)| *applies) {
            Some((_, reason)) => Err(reason),
            None => Ok(self.config.is_on(keys::FOLLOW_UP) && client::takes_continuation_after(memory.continuations)),
        }
    }

    /// Changes the memory of this prompt. If a newer one has taken its place, the change is not kept.
    fn remember<T>(&self, card: &Card, change: impl FnOnce(&mut Latest) -> T) -> T {
        let is_this = |latest: &&mut Latest| latest.call == self.call && latest.switch == self.switch.name;
        Memory::update(self.home, &self.session, |memory| match memory.latest.as_mut().filter(is_this) {
            Some(latest) => change(latest),
            None => change(&mut self.as_latest(card)),
        })
    }

    fn as_latest(&self, card: &Card) -> Latest {
        Latest {
            call: self.call.clone(),
            agent: self.event.agent(),
            switch: self.switch.name.into(),
            ends_turn: self.ends_turn(),
            notice: card.to_notice(),
            event: self.event.text("hook_event_name").into(),
            client: client::pid(),
            touched_at: clock::unix_millis(),
            ..Latest::default()
        }
    }

    fn leave(&self, card: &Card, reason: Reason) -> Reason {
        journal::record(self.home, reason.log_entry(card));
        reason
    }

    fn desk_alert(&self, waits: bool) -> Desk {
        let (name, threshold) = (self.event.name, Duration::from_secs(self.config.seconds(keys::PRESENCE_THRESHOLD)));
        let just_typed = || self.presence.terminal_idle().is_some_and(|idle| idle < threshold);
        if !self.config.is_on(keys::DESKTOP_NOTIFICATIONS) || (name == Name::Stop && just_typed()) {
            Desk::Nothing
        } else if desktop::available() {
            Desk::Desktop
        // A dialog has a `Notification` of its own within seconds, which can print even while this hook waits.
        } else if !waits && self.call.is_empty() && self.presence.terminal_untouched_for().is_some() {
            Desk::Terminal
        } else {
            Desk::Nothing
        }
    }

    fn phone_alert(&self, person: Person, waits: bool) -> Phone {
        match person {
            Person::Present(_) if self.config.is_on(keys::NOTIFY_WHEN_PRESENT) => Phone::Notice,
            _ if waits => Phone::Card,
            // No notification is sure to follow these two.
            Person::Present(_) if matches!(self.event.name, Name::StopFailure | Name::Elicitation) => Phone::Reminder,
            Person::Present(_) => Phone::Nothing,
            Person::Away | Person::Unknown => Phone::Notice,
        }
    }

    fn pursue(&self, card: Card, devices: Vec<Device>, may_follow_up: bool, print: Print) -> Result<Reason> {
        let person = (!devices.is_empty()).then(|| find_person(&self.config, &self.presence));
        let can_be_answered =
            (card.kind != Kind::Done || may_follow_up) && devices.iter().any(|each| each.can_answer(&card));
        let status = (can_be_answered && self.terminal_competes())
            .then(|| StatusFile::find(client::pid(), &self.session))
            .flatten();
        let waiter = person.filter(|person| can_be_answered && (*person == Person::Away || status.is_some()));

        let phone = person.map_or(Phone::Nothing, |person| self.phone_alert(person, waiter.is_some()));
        let desk = self.desk_alert(waiter.is_some());
        let claim = || self.remember(&card, |latest| first_alerts::claim(latest, &card, phone, desk));
        let (errand, at_terminal) = (phone != Phone::Nothing || desk != Desk::Nothing).then(claim).unwrap_or_default();
        let mut errand = Some(Errand { bookmark: self.bookmark.clone(), ..errand });
        let mut send_errand = || errand.take().into_iter().for_each(|errand| errand.send(self.home));

        let reason = match (waiter, person) {
            (Some(person), _) => {
                let plan = Plan { alerts: phone == Phone::Card, ..self.plan(card, devices, person, status) };
                self.wait(plan, &mut send_errand, print)
            }
            (None, None) => Ok(self.leave(&card, Reason::NoPhone)),
            (None, Some(Person::Present(_))) => Ok(self.leave(&card, Reason::Present)),
            (None, Some(Person::Unknown)) if can_be_answered => Ok(self.leave(&card, Reason::PresenceUnknown)),
            (None, Some(_)) => Ok(self.leave(&card, Reason::AlertOnly)),
        };
        send_errand();
        at_terminal.map_or(Ok(()), |glance| alert::through_terminal(self.home, self.switch, &glance, print))?;
        reason
    }

    /// In the main conversation the dialog is on screen while the hook runs. A subagent's is not.
    fn terminal_competes(&self) -> bool {
        self.event.name == Name::PermissionRequest && self.event.agent().is_empty()
    }

    fn plan(&self, card: Card, devices: Vec<Device>, person: Person, status: Option<StatusFile>) -> Plan<'_> {
        let plan = Plan::new(self.home, &self.config, card, devices);
        let bookmark = self.bookmark.clone();
        let is_brief = self.event.name == Name::Stop && self.event.background() == Background::ShellsOrSchedules;
        let rules = Rules {
            mode: if status.is_some() { Mode::Probing } else { Mode::Hold },
            terminal_competes: self.terminal_competes(),
            person,
            hold_limit: plan.rules.hold_limit.min(if is_brief { HOLD_WITH_BACKGROUND_MS } else { u64::MAX }),
            grace: if bookmark.is_some() { transcript::GRACE.as_millis() as u64 } else { 0 },
            ..plan.rules
        };
        let record = Record {
            event: self.event.text("hook_event_name").into(),
            client: client::pid(),
            agent: self.event.agent(),
            call: self.call.clone(),
            ends_turn: self.ends_turn(),
            ..plan.record.clone()
        };
        Plan { rules, record, status, bookmark, presence: Some(&self.presence), switch: Some(self.switch), ..plan }
    }

    fn wait(&self, plan: Plan, once_begun: &mut dyn FnMut(), print: Print) -> Result<Reason> {
        let owes_alert = plan.alerts;
        let mut finished = plan.wait(once_begun)?;
        let answer = finished.answer();
        let output =
            answer.as_ref().and_then(|answer| decision::output(self.event, answer, client::takes_stop_context()));
        if output.is_some_and(|output| print(&output).is_err()) {
            finished.end = End::without_reply(Reason::ClientGone);
        }
        let notice = finished.substitute_notice().filter(|_| owes_alert);
        let is_told = finished.card_arrived || notice.is_some() || !owes_alert;
        let (close, switch) = (finished.settle(self.home), Some(self.switch.name.into()));
        Errand { close, notice, switch, ..Errand::default() }.send(self.home);
        match finished.answer().map(|answer| answer.action).filter(|action| action.is_decision()) {
            _ if finished.end.reason == Reason::Repeated => {}
            Some(action) => Memory::update(self.home, &self.session, |memory| {
                memory.followed_up = action == Action::FollowUp;
                memory.latest.take_if(|latest| latest.call == self.call);
            }),
            None => self.remember(finished.card(), |latest| {
                latest.phone_is_told = is_told;
                latest.had_card = finished.card_arrived;
                latest.touched_at = if self.event.name == Name::PreToolUse { clock::unix_millis() } else { 0 };
            }),
        }
        Ok(finished.end.reason)
    }
}
