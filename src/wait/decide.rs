//! The wait as a pure function of events and time. Times are milliseconds since the wait began.

use super::reason::Reason;
use crate::claude::status::Dialog;
use crate::phone::message::Reply;
use crate::phone::route::Outgoing;
use crate::prompt::Action;

/// How long the status file may lag behind the dialog that it describes.
pub const STATUS_LAG: u64 = 1_000;
/// A terminal's access time moves once in this long, so a key can be this much later than it says.
const INPUT_BLUR: u64 = 8_000;
/// A first failure gets a second attempt, unless it took so long that the relay must be hanging.
const SECOND_CHANCE_WITHIN: u64 = 2_500;
/// How long a hold puts up with a relay that fails before it has the card, fails later, or asks for a pause.
const PATIENCE_AT_FIRST: u64 = 500;
const PATIENCE_LATER: u64 = 45_000;
const PATIENCE_WHEN_BUSY: u64 = 180_000;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Mode {
    /// The terminal is blocked, or may be.
    Hold,
    /// The status file is being watched for the dialog. Standby follows if it shows, and a hold if not.
    Probing,
    /// The dialog is open, so the terminal is usable.
    Standby,
    /// The prompt is the terminal's alone. The phone is alerted if the person leaves it unanswered.
    Reminder,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Person {
    Away,
    /// Until this time, unless they give more input.
    Present(u64),
    /// Someone may be at a keyboard that ccn cannot see.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub mode: Mode,
    /// Whether the terminal can answer while the hook waits.
    pub terminal_competes: bool,
    pub person: Person,
    pub threshold: u64,
    pub hold_limit: u64,
    pub standby_limit: u64,
    /// The card goes no sooner than this.
    pub grace: u64,
    /// When the wait began, in Unix milliseconds.
    pub began_at: u64,
    pub routes: usize,
}

/// A route works when the card can go out on it and an answer can come back.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Leg {
    Out,
    Back,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Health {
    Working,
    Down,
    Busy,
    QuotaSpent,
}

pub enum Event {
    Input {
        ago: u64,
    },
    Dialog(Dialog),
    /// Another prompt's dialog is queued with this one's, and the status file cannot tell them apart.
    DialogShared,
    Over(Reason),
    Route {
        route: usize,
        leg: Leg,
        health: Health,
    },
    /// `idle` is how long the terminal has had no input, as read when the reply came.
    Reply {
        reply: Reply,
        phone: String,
        idle: u64,
    },
}

pub struct End {
    pub reason: Reason,
    /// The reply that ended the wait, and its phone's name.
    pub reply: Option<(Reply, String)>,
}

impl End {
    pub fn without_reply(reason: Reason) -> Self {
        Self { reason, reply: None }
    }
}

pub enum Step {
    SendCard {
        life: u64,
    },
    /// Nothing happens for this long, unless an event comes.
    Sleep(u64),
    End(End),
}

#[derive(Clone, Copy, Default)]
struct RouteState {
    has_card: bool,
    /// A relay that has asked for a pause is there, whatever becomes of the next request.
    was_busy: bool,
    has_failed: bool,
    is_out_of_quota: bool,
    /// For each leg that is failing, when a hold stops counting on it.
    given_up_at: [Option<u64>; 2],
}

pub struct Wait<'a> {
    rules: Rules,
    outgoing: &'a Outgoing,
    card_sent_at: Option<u64>,
    /// The stamp of this prompt's dialog, and what the status file said last.
    dialog: Option<(u64, Dialog)>,
    is_dialog_shared: bool,
    routes: Vec<RouteState>,
    end: Option<End>,
}

impl<'a> Wait<'a> {
    pub fn new(rules: Rules, outgoing: &'a Outgoing) -> Self {
        let routes = vec![RouteState::default(); rules.routes];
        Self { rules, outgoing, card_sent_at: None, dialog: None, is_dialog_shared: false, routes, end: None }
    }

    pub fn is_probing(&self) -> bool {
        self.rules.mode == Mode::Probing
    }

    pub fn card_was_sent(&self) -> bool {
        self.card_sent_at.is_some()
    }

    pub fn card_has_arrived(&self) -> bool {
        self.routes.iter().any(|route| route.has_card)
    }

    /// The first event that ends the wait wins, and none counts once its time is up.
    pub fn apply(&mut self, event: Event, now: u64) {
        self.pass_time(now);
        if self.end.is_some() {
            return;
        }
        match event {
            Event::Input { .. } if self.rules.mode == Mode::Hold => self.stop(Reason::Keyboard),
            Event::Input { ago } => {
                self.rules.person = Person::Present((now + self.rules.threshold).saturating_sub(ago))
            }
            Event::Dialog(dialog) => self.see_dialog(dialog, now),
            Event::DialogShared => self.is_dialog_shared = true,
            Event::Over(reason) => self.stop(reason),
            Event::Route { route, leg, health } => self.note_route(route, leg, health, now),
            Event::Reply { reply, phone, idle } => self.take_reply(reply, phone, idle, now),
        }
    }

    /// What to do now. It gives [`Step::SendCard`] once at most, and is not to be called after [`Step::End`].
    pub fn step(&mut self, now: u64) -> Step {
        self.pass_time(now);
        let card_due = match (self.rules.mode, self.rules.person) {
            _ if self.card_was_sent() => None,
            (Mode::Probing, _) => None,
            (_, Person::Present(until)) => Some(until.max(self.rules.grace)),
            _ => Some(self.rules.grace),
        };
        let is_due = card_due.is_some_and(|due| due <= now);
        if is_due && self.rules.mode == Mode::Reminder {
            self.stop(Reason::Reminded);
        }
        if let Some(end) = self.end.take() {
            return Step::End(end);
        }
        if is_due {
            self.card_sent_at = Some(now);
            return Step::SendCard { life: self.limit() - now };
        }
        let coming = [card_due, self.unreachable_at(), Some(STATUS_LAG)].into_iter().flatten().filter(|at| *at > now);
        Step::Sleep(coming.fold(self.limit(), u64::min) - now)
    }

    fn stop(&mut self, reason: Reason) {
        self.end.get_or_insert(End::without_reply(reason));
    }

    fn limit(&self) -> u64 {
        match self.rules.mode {
            Mode::Hold | Mode::Probing => self.rules.hold_limit,
            Mode::Standby => self.rules.standby_limit,
            Mode::Reminder => self.rules.standby_limit.max(self.rules.hold_limit),
        }
    }

    fn pass_time(&mut self, now: u64) {
        if self.is_probing() && now >= STATUS_LAG {
            self.rules.mode = Mode::Hold;
        }
        if self.dialog.is_some_and(|(ours, latest)| latest != Dialog::Open(ours) && !self.may_be_stale(ours, now)) {
            self.stop(Reason::Terminal);
        }
        if now >= self.limit() {
            self.stop(if self.rules.mode == Mode::Hold { Reason::Ceiling } else { Reason::StandbyOver });
        }
        if self.card_was_sent() && self.routes.iter().all(|route| route.is_out_of_quota) {
            self.stop(Reason::QuotaSpent);
        }
        if self.rules.mode == Mode::Hold {
            match self.rules.person {
                Person::Present(_) => self.stop(Reason::Present),
                Person::Unknown => self.stop(Reason::PresenceUnknown),
                Person::Away if self.unreachable_at().is_some_and(|at| at <= now) => self.stop(Reason::Unreachable),
                Person::Away => {}
            }
        }
    }

    /// When the last route that could still bring an answer is given up.
    fn unreachable_at(&self) -> Option<u64> {
        let each = self.routes.iter().map(|route| route.given_up_at.into_iter().flatten().min());
        each.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// A stamp from before the wait may be the previous dialog's, which the file has not caught up with.
    fn may_be_stale(&self, stamp: u64, now: u64) -> bool {
        now < STATUS_LAG && stamp < self.rules.began_at
    }

    fn see_dialog(&mut self, seen: Dialog, now: u64) {
        self.dialog = match (self.dialog, seen) {
            (None, Dialog::Open(stamp)) => Some((stamp, seen)),
            (None, Dialog::Closed) => None,
            (Some((ours, _)), Dialog::Open(stamp)) if self.may_be_stale(ours, now) => Some((stamp, seen)),
            (Some((ours, _)), _) => Some((ours, seen)),
        };
        if self.is_probing() && self.dialog.is_some() {
            self.rules.mode = if self.rules.standby_limit == 0 { Mode::Hold } else { Mode::Standby };
        }
    }

    fn note_route(&mut self, route: usize, leg: Leg, health: Health, now: u64) {
        let (state, sent_at) = (&mut self.routes[route], self.card_sent_at.unwrap_or(now));
        let deadline = match health {
            Health::Working => None,
            Health::QuotaSpent => Some(now),
            Health::Busy => Some(now + PATIENCE_WHEN_BUSY),
            Health::Down if state.has_card || state.was_busy || leg == Leg::Back => Some(now + PATIENCE_LATER),
            Health::Down if !std::mem::replace(&mut state.has_failed, true) && now < sent_at + SECOND_CHANCE_WITHIN => {
                None
            }
            Health::Down => Some(sent_at + PATIENCE_AT_FIRST),
        };
        let given_up_at = &mut state.given_up_at[leg as usize];
        *given_up_at = deadline.map(|deadline| given_up_at.map_or(deadline, |earlier| earlier.min(deadline)));
        state.has_card |= leg == Leg::Out && health == Health::Working;
        state.is_out_of_quota |= health == Health::QuotaSpent;
        state.was_busy |= health == Health::Busy;
    }

    fn take_reply(&mut self, reply: Reply, phone: String, idle: u64, now: u64) {
        let Outgoing { id, hash, card, .. } = self.outgoing;
        if !self.card_was_sent() || reply.id != *id || reply.card != *hash || !card.offers(&reply.answer()) {
            return;
        }
        let untouched = idle >= now + INPUT_BLUR;
        // A stamp from well before the wait belongs to a dialog that this one was queued behind.
        let is_own = |stamp: u64| stamp + STATUS_LAG >= self.rules.began_at;
        let shown_open = self.dialog.is_some_and(|(ours, latest)| latest == Dialog::Open(ours) && is_own(ours));
        let still_open = shown_open && !self.is_dialog_shared && idle >= INPUT_BLUR + STATUS_LAG;
        let reason = match reply.action {
            Action::Terminal => Reason::HandedBack,
            Action::Dismiss => Reason::Dismissed,
            _ if !self.rules.terminal_competes || untouched || still_open => Reason::Answered,
            _ => Reason::AnsweredUnsure,
        };
        self.end = Some(End { reason, reply: Some((reply, phone)) });
    }
}
