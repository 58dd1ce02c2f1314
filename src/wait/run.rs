//! The thin loop around the decision: it starts the threads and feeds their news in.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::alarm::Alarm;
use super::alert::{self, Buzz};
use super::courier::{Courier, News};
use super::decide::{End, Event, Rules, STATUS_LAG, Step, Wait};
use super::finished::Finished;
use super::lookout::Lookout;
use super::plan::Plan;
use super::reason::Reason;
use super::registry::{Record, Registration};
use crate::awake::Awake;
use crate::claude::client;
use crate::claude::transcript::Bookmark;
use crate::clock::{self, Stopwatch};
use crate::config::keys;
use crate::error::{Error, Result};
use crate::phone::route::{Outgoing, Route};
use crate::system;

const LOOK_INTERVAL: Duration = Duration::from_millis(250);
const PROBE_INTERVAL: Duration = Duration::from_millis(5);
/// The status file usually shows a dialog within half of this.
const USUAL_PROBE_MS: u64 = 100;
/// In looks: once the wait has settled, and then once a minute.
const RELEASE_AFTER: u32 = 10;
const RELEASE_EVERY: u32 = 240;
const LONGEST_AWAKE: Duration = Duration::from_secs(3600);

struct Run<'a> {
    plan: &'a Plan<'a>,
    outgoing: &'a Arc<Outgoing>,
    routes: &'a [Route],
    wait: Wait<'a>,
    lookout: Lookout<'a>,
    stopwatch: Stopwatch,
    news: (Sender<News>, Receiver<News>),
    /// Set off once the card has arrived.
    alarm: Option<Alarm>,
    awake: Option<Awake>,
    cause: Option<Error>,
    quiet_looks: u32,
}

impl Plan<'_> {
    /// `once_begun` is for work that must not come before a card that is due at once.
    pub fn wait(mut self, once_begun: &mut dyn FnMut()) -> Result<Finished> {
        let outgoing = Arc::new(Outgoing::new(std::mem::take(&mut self.card)));
        let routes = Route::group(self.home, std::mem::take(&mut self.devices));
        let finished =
            |end| Finished { end, outgoing: outgoing.clone(), card_was_sent: false, card_arrived: false, cause: None };
        system::catch_termination();
        let record = Record { id: outgoing.id.clone(), ..self.record.clone() };
        let Some(registration) = Registration::enter(self.home, &record)? else {
            return Ok(finished(End::without_reply(Reason::Repeated)));
        };
        let lookout = Lookout {
            home: self.home,
            phones: routes.iter().flat_map(|route| &route.devices).map(|device| device.id.as_str()).collect(),
            registration,
            client: record.client,
            status: self.status.clone(),
            transcript: self.bookmark.as_ref().map(Bookmark::follow),
        };
        let mut run = Run {
            plan: &self,
            outgoing: &outgoing,
            routes: &routes,
            wait: Wait::new(Rules { routes: routes.len(), ..self.rules }, &outgoing),
            lookout,
            stopwatch: Stopwatch::start(),
            news: mpsc::channel(),
            alarm: None,
            awake: None,
            cause: None,
            quiet_looks: 0,
        };
        let end = run.until_end(once_begun);
        let (card_was_sent, card_arrived) =
            (run.wait.card_was_sent(), run.wait.card_has_arrived() || end.reply.is_some());
        Ok(Finished { card_was_sent, card_arrived, cause: run.cause.take(), ..finished(end) })
    }
}

impl Run<'_> {
    fn now(&self) -> u64 {
        self.stopwatch.elapsed().as_millis() as u64
    }

    fn until_end(&mut self, once_begun: &mut dyn FnMut()) -> End {
        self.look(None);
        while self.wait.is_probing() && self.now() < USUAL_PROBE_MS {
            self.listen(PROBE_INTERVAL);
        }
        let mut once_begun = Some(once_begun);
        loop {
            match self.wait.step(self.now()) {
                Step::End(end) => return end,
                Step::SendCard { life } => self.send_card(Duration::from_millis(life)),
                Step::Sleep(most) => {
                    if let Some(once_begun) = once_begun.take() {
                        self.watch_presence();
                        once_begun();
                    }
                    let interval = if self.wait.is_probing() { PROBE_INTERVAL } else { LOOK_INTERVAL };
                    self.listen(interval.min(Duration::from_millis(most)));
                }
            }
        }
    }

    fn listen(&mut self, limit: Duration) {
        let heard = self.news.1.recv_timeout(limit).ok().map(|news| self.event_for(news));
        self.quiet_looks = if heard.is_some() || self.wait.is_probing() { 0 } else { self.quiet_looks + 1 };
        self.look(heard);
        if let Some(alarm) = self.alarm.take_if(|_| self.wait.card_has_arrived()) {
            thread::spawn(|| alarm.sound());
        }
        if self.quiet_looks % RELEASE_EVERY == RELEASE_AFTER {
            system::release_code_pages();
        }
    }

    /// What the lookout sees counts before what was heard, so that an answer to a closed dialog is not taken.
    fn look(&mut self, heard: Option<Event>) {
        let thorough = heard.is_some() || self.now() <= 2 * STATUS_LAG;
        for event in self.lookout.look(thorough).into_iter().chain(heard) {
            self.wait.apply(event, self.now());
        }
    }

    fn watch_presence(&self) {
        if let Some(presence) = self.plan.presence {
            let news = self.news.0.clone();
            presence.watch(move |ago| drop(news.send(News::Input { ago })));
        }
    }

    fn send_card(&mut self, life: Duration) {
        let &Plan { home, config, switch, alerts, .. } = self.plan;
        let may_sound = alerts && (switch.is_none() || !config.is_silenced());
        let sound = may_sound && alert::claim_buzz(home, Buzz::OfCard, self.outgoing, clock::unix_millis());
        let shared = || (home.clone(), self.outgoing.clone(), self.news.0.clone());
        for (index, route) in self.routes.iter().cloned().enumerate() {
            let (home, outgoing, news) = shared();
            Courier { home, index, route, outgoing, life, sound, news }.set_out();
        }
        self.lookout.registration.note_card_sent();
        let (home, outgoing, news) = shared();
        self.alarm =
            Some(Alarm { home, outgoing, switch, is_wanted: alerts, life, since_due: Stopwatch::start(), news });
        self.awake = config.is_on(keys::KEEP_AWAKE).then(|| Awake::start(life.min(LONGEST_AWAKE)));
    }

    fn event_for(&mut self, news: News) -> Event {
        match news {
            News::Input { ago } => Event::Input { ago: ago.as_millis() as u64 },
            News::TurnedOff => Event::Over(Reason::TurnedOff),
            News::Reply { reply, phone } => {
                Event::Reply { reply, phone, idle: self.terminal_idle().as_millis() as u64 }
            }
            News::Route { route, leg, health, cause } => {
                self.cause = cause.or(self.cause.take());
                Event::Route { route, leg, health }
            }
        }
    }

    /// Read afresh, since the key that answered the dialog may be newer than the watchers' last look.
    fn terminal_idle(&self) -> Duration {
        let never = Duration::from_secs(u32::MAX.into());
        let Some(presence) = self.plan.presence.filter(|_| self.plan.rules.terminal_competes) else { return never };
        let idle = presence.terminal_untouched_for().or_else(|| presence.idle(Duration::ZERO));
        idle.unwrap_or(if client::is_caller() { Duration::ZERO } else { never }).min(never)
    }
}
