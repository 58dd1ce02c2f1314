//! The thin loop around the decision: it starts the threads, feeds their news in, and clears up after.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use super::alarm::Alarm;
use super::courier::{Courier, News};
use super::decide::{End, Event, Mode, Person, Rules, Step, Wait};
use super::errand::Errand;
use super::lookout::Lookout;
use super::reason::Reason;
use super::registry::{Record, Registration};
use crate::awake::Awake;
use crate::claude::client;
use crate::claude::status::StatusFile;
use crate::claude::transcript::Transcript;
use crate::clock::{self, Stopwatch};
use crate::config::Config;
use crate::config::keys::{self, Key};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::journal::{self, Entry};
use crate::phone::device::Device;
use crate::phone::message::Closed;
use crate::phone::route::{Outgoing, Route};
use crate::presence::Presence;
use crate::prompt::{Answer, Card};
use crate::system;

const LOOK_INTERVAL: Duration = Duration::from_millis(250);
const PROBE_INTERVAL: Duration = Duration::from_millis(5);

/// In looks: after a quiet second, and then once a minute.
const RELEASE_AFTER: u32 = 4;
const RELEASE_EVERY: u32 = 240;
const LONGEST_AWAKE: Duration = Duration::from_secs(3600);

/// Everything about one wait. [`Plan::new`] makes a plain hold that nothing at the terminal can end.
pub struct Plan<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub card: Card,
    pub devices: Vec<Device>,
    pub rules: Rules,
    pub record: Record,
    pub presence: Option<&'a Presence>,
    pub status: Option<StatusFile>,
    pub transcript: Option<Transcript>,
    /// `None` alerts even during a silence.
    pub switch: Option<&'static Key>,
    /// False when the phone was alerted to this prompt already.
    pub alerts: bool,
}

pub struct Finished {
    pub reason: Reason,
    /// Whether a relay has the card.
    pub card_arrived: bool,
    /// The last failure of a relay.
    pub cause: Option<Error>,
    outgoing: Arc<Outgoing>,
    end: Option<End>,
    card_was_sent: bool,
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

impl<'a> Plan<'a> {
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
        let (presence, status, transcript, switch) = Default::default();
        Self { home, config, card, devices, rules, record, presence, status, transcript, switch, alerts: true }
    }

    /// `once_begun` is called after the card, if it is due at once, has set out. A wait that ends at once skips it.
    pub fn wait(mut self, once_begun: &mut dyn FnMut()) -> Result<Finished> {
        let outgoing = Arc::new(Outgoing::new(std::mem::take(&mut self.card)));
        let routes = Route::group(self.home, std::mem::take(&mut self.devices));
        let mut wait = Wait::new(Rules { routes: routes.len(), ..self.rules }, &outgoing);
        let stopwatch = Stopwatch::start();
        let now = || stopwatch.elapsed().as_millis() as u64;
        let mut step = wait.step(0);
        if let Step::End(end) = step {
            return Ok(Finished::without_card(outgoing.clone(), end.reason));
        }
        system::catch_termination();
        let Some(registration) =
            Registration::enter(self.home, &Record { id: outgoing.id.clone(), ..self.record.clone() })?
        else {
            return Ok(Finished::without_card(outgoing.clone(), Reason::Repeated));
        };
        let (status, transcript) = (self.status.take(), self.transcript.take());
        let phones = routes.iter().flat_map(|route| &route.devices).map(|device| device.id.as_str()).collect();
        let mut lookout =
            Lookout { home: self.home, phones, registration, client: self.record.client, status, transcript };
        let (sender, news) = mpsc::channel();
        let (mut has_begun, mut cause, mut alert, mut _awake) = (false, None, None, None);
        let mut quiet_looks = 0;
        let end = loop {
            match step {
                Step::End(end) => break end,
                Step::SendCard { life } => {
                    let life = Duration::from_millis(life);
                    self.send_card(&routes, &outgoing, life, &sender);
                    lookout.registration.note_card_sent();
                    alert = Some(self.alarm(&outgoing, life, &sender));
                    _awake = self.config.is_on(keys::KEEP_AWAKE).then(|| Awake::start(life.min(LONGEST_AWAKE)));
                }
                // The first look may settle the mode, and so comes before the first sleep.
                Step::Sleep(_) if !has_begun && lookout.status.is_some() && wait.is_probing() && now() < 100 => {
                    lookout.look().into_iter().for_each(|event| wait.apply(event, now()));
                    thread::sleep(if wait.is_probing() { PROBE_INTERVAL } else { Duration::ZERO });
                }
                Step::Sleep(most) => {
                    if !std::mem::replace(&mut has_begun, true) {
                        self.watch_presence(&sender);
                        once_begun();
                    }
                    let interval = if wait.is_probing() { PROBE_INTERVAL } else { LOOK_INTERVAL };
                    let heard = news.recv_timeout(interval.min(Duration::from_millis(most))).ok();
                    quiet_looks = if heard.is_some() { 0 } else { quiet_looks + u32::from(!wait.is_probing()) };
                    if quiet_looks % RELEASE_EVERY == RELEASE_AFTER {
                        system::release_code_pages();
                    }
                    let heard = heard.map(|heard| self.to_event(heard, &mut cause));
                    lookout.look().into_iter().chain(heard).for_each(|event| wait.apply(event, now()));
                    alert.take_if(|_| wait.card_has_arrived()).map(|alarm| thread::spawn(|| alarm.sound()));
                }
            }
            step = wait.step(now());
        };
        let (card_was_sent, card_arrived) = (wait.card_was_sent(), wait.card_has_arrived() || end.reply.is_some());
        Ok(Finished {
            reason: end.reason,
            card_arrived,
            cause,
            outgoing: outgoing.clone(),
            end: Some(end),
            card_was_sent,
        })
    }

    fn watch_presence(&self, news: &Sender<News>) {
        if let Some(presence) = self.presence {
            let news = news.clone();
            presence.watch(move |ago| drop(news.send(News::Input { ago })));
        }
    }

    fn send_card(&self, routes: &[Route], outgoing: &Arc<Outgoing>, life: Duration, news: &Sender<News>) {
        let sound = self.alerts && (self.switch.is_none() || !self.config.is_silenced());
        for (index, route) in routes.iter().cloned().enumerate() {
            Courier {
                home: self.home.clone(),
                index,
                route,
                outgoing: outgoing.clone(),
                life,
                sound,
                news: news.clone(),
            }
            .set_out();
        }
    }

    fn alarm(&self, outgoing: &Arc<Outgoing>, life: Duration, news: &Sender<News>) -> Alarm {
        Alarm {
            home: self.home.clone(),
            outgoing: outgoing.clone(),
            switch: self.switch,
            is_wanted: self.alerts,
            life,
            since_due: Stopwatch::start(),
            news: news.clone(),
        }
    }

    fn to_event(&self, news: News, last_cause: &mut Option<Error>) -> Event {
        match news {
            News::Input { ago } => Event::Input { ago: ago.as_millis() as u64 },
            News::TurnedOff => Event::Over(Reason::TurnedOff),
            News::Reply { reply, phone } => {
                Event::Reply { reply, phone, idle: self.terminal_idle().as_millis() as u64 }
            }
            News::Route { route, leg, health, cause } => {
                *last_cause = cause.or(last_cause.take());
                Event::Route { route, leg, health }
            }
        }
    }

    /// Read afresh, since the key that answered the dialog may be newer than the watchers' last look.
    fn terminal_idle(&self) -> Duration {
        let never = Duration::from_secs(u32::MAX.into());
        let Some(presence) = self.presence.filter(|_| self.rules.terminal_competes) else { return never };
        let idle = presence.terminal_untouched_for().or_else(|| presence.idle(Duration::ZERO));
        idle.unwrap_or(if client::is_caller() { Duration::ZERO } else { never }).min(never)
    }
}

impl Finished {
    fn without_card(outgoing: Arc<Outgoing>, reason: Reason) -> Self {
        Self { reason, card_arrived: false, cause: None, outgoing, end: None, card_was_sent: false }
    }

    pub fn card(&self) -> &Card {
        &self.outgoing.card
    }

    pub fn answer(&self) -> Option<Answer> {
        Some(self.end.as_ref()?.reply.as_ref()?.0.answer())
    }

    pub fn phone(&self) -> &str {
        self.end.as_ref().and_then(|end| end.reply.as_ref()).map_or("", |(_, phone)| phone)
    }

    /// For when the answer could not be handed to whoever asked.
    pub fn void(&mut self) {
        (self.reason, self.end) = (Reason::ClientGone, None);
    }

    /// Logs the wait, and returns what the phones must be told of its end.
    pub fn settle(&self, home: &Home) -> Option<Closed> {
        let summary = self.answer().map(|answer| self.card().summary(&answer)).unwrap_or_default();
        let cause = self.cause.as_ref().filter(|_| self.reason == Reason::Unreachable);
        let detail = cause.map_or(summary.clone(), Error::to_string);
        journal::record(home, Entry { phone: self.phone().into(), detail, ..self.reason.log_entry(self.card()) });
        let nonce =
            self.end.as_ref().and_then(|end| end.reply.as_ref()).map(|(reply, _)| crate::text::line(&reply.nonce, 100));
        let closed = Closed::unanswered(&self.outgoing.id, self.reason.outcome());
        self.card_was_sent.then(|| Closed {
            nonce: nonce.unwrap_or_default(),
            by: self.phone().into(),
            summary,
            ..closed
        })
    }

    /// [`Finished::settle`], for a caller with nothing else to hand over.
    pub fn close(&self, home: &Home) {
        Errand { close: self.settle(home), ..Errand::default() }.send(home);
    }
}
