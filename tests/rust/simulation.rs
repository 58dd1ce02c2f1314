//! The wait's decision in a made-up world: a person, a terminal, phones and a relay, all at seeded random times.
//!
//! The world knows what really happened. The wait sees only what a hook would, late and blurred.

use std::collections::BTreeSet;

use ccn::claude::status::Dialog;
use ccn::encoding::Bytes;
use ccn::phone::message::{Outcome, Reply};
use ccn::phone::route::Outgoing;
use ccn::prompt::{Action, Answer, Card, Kind};
use ccn::wait::decide::{End, Event, Health, Leg, Mode, Person, Rules, STATUS_LAG, Step, Wait};
use ccn::wait::reason::Reason;
use nanorand::{Rng, WyRand};

const ORDERINGS: u64 = 200_000;
const BEGAN_AT: u64 = 1_000_000;
const OFFERED: [Action; 3] = [Action::Allow, Action::Deny, Action::Terminal];

#[derive(Clone)]
enum Happening {
    Key,
    Status(Dialog),
    Over(Reason),
    Route(usize, Leg, Health),
    Reply(Reply),
}

struct World {
    rules: Rules,
    is_shared: bool,
    /// The last key before the wait, as milliseconds before it.
    idle_before: u64,
    /// Where the terminal's eight-second blocks start.
    phase: u64,
    terminal_answers_at: Option<u64>,
    timeline: Vec<(u64, Happening)>,
    /// The nonces of what a paired phone really sent for this prompt, from what it offered.
    genuine: BTreeSet<String>,
}

struct Dice(WyRand);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0.generate_range(0..limit)
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.below(from.len() as u64) as usize]
    }

    /// Scales are mixed so that races within a millisecond are as common as long waits.
    fn time(&mut self) -> u64 {
        let (near, scale) = (self.pick(&[0, 0, STATUS_LAG, 9_000, 30_000]), self.pick(&[3, 400, 10_000, 70_000]));
        near + self.below(scale)
    }
}

impl World {
    fn new(dice: &mut Dice, outgoing: &Outgoing) -> Self {
        let (mode, terminal_competes) =
            dice.pick(&[(Mode::Hold, false), (Mode::Hold, true), (Mode::Probing, true), (Mode::Probing, true)]);
        let idle_before = dice.pick(&[500, 12_000, 3_600_000, 3_600_000]);
        let measured = if idle_before < 30_000 { Person::Present(30_000 - idle_before) } else { Person::Away };
        let rules = Rules {
            mode,
            terminal_competes,
            person: dice.pick(&[measured, measured, measured, Person::Away, Person::Unknown]),
            threshold: 30_000,
            hold_limit: dice.pick(&[30_000, 600_000]),
            standby_limit: dice.pick(&[0, 60_000, 28_800_000]),
            grace: dice.pick(&[0, 0, 700]),
            began_at: BEGAN_AT,
            routes: 1 + dice.below(2) as usize,
        };
        let terminal_answers_at = (terminal_competes && dice.below(2) == 0).then(|| 200 + dice.time());
        let (is_shared, phase) = (terminal_competes && dice.below(4) == 0, dice.below(8_000));
        let mut world = Self {
            rules,
            is_shared,
            idle_before,
            phase,
            terminal_answers_at,
            timeline: Vec::new(),
            genuine: BTreeSet::new(),
        };
        world.add_terminal(dice);
        for _ in 0..dice.below(4) {
            world.add_reply(dice, outgoing);
        }
        for _ in 0..dice.below(6) {
            let health = dice.pick(&[Health::Working, Health::Working, Health::Down, Health::Busy, Health::QuotaSpent]);
            let route =
                Happening::Route(dice.below(rules.routes as u64) as usize, dice.pick(&[Leg::Out, Leg::Back]), health);
            world.timeline.push((dice.time(), route));
        }
        world.timeline.sort_by_key(|(at, _)| *at);
        world
    }

    fn add_terminal(&mut self, dice: &mut Dice) {
        let keys: Vec<_> = (0..dice.pick(&[0, 0, 1, 3])).map(|_| dice.time()).chain(self.terminal_answers_at).collect();
        self.timeline.extend(keys.into_iter().map(|at| (at, Happening::Key)));
        if dice.below(10) == 0 {
            self.timeline.push((dice.time(), Happening::Over(dice.pick(&[Reason::Interrupted, Reason::ClientGone]))));
        }
        if self.rules.mode != Mode::Probing || dice.below(10) == 0 {
            return;
        }
        let opens_at = dice.below(150);
        let before = dice.pick(&[Dialog::Closed, Dialog::Open(BEGAN_AT - 5_000)]);
        self.timeline.extend(
            [(0, before), (opens_at, Dialog::Open(BEGAN_AT + opens_at))].map(|(at, it)| (at, Happening::Status(it))),
        );
        // With two dialogs queued, answering one changes nothing in the file.
        if let Some(at) = self.terminal_answers_at.filter(|_| !self.is_shared) {
            let after = dice.pick(&[Dialog::Closed, Dialog::Open(BEGAN_AT + at)]);
            self.timeline.push((at + dice.below(300), Happening::Status(after)));
        }
    }

    fn add_reply(&mut self, dice: &mut Dice, outgoing: &Outgoing) {
        let action = dice.pick(&[OFFERED[0], OFFERED[1], OFFERED[1], OFFERED[2], Action::Always, Action::Approve]);
        let nonce = dice.below(u64::MAX).to_string();
        let mut reply =
            Reply { id: outgoing.id.clone(), card: outgoing.hash.clone(), nonce, action, text: None, answers: None };
        match dice.below(6) {
            0 => reply.id = "another prompt".into(),
            1 => reply.card = Bytes::sha256("another card"),
            _ if OFFERED.contains(&action) => drop(self.genuine.insert(reply.nonce.clone())),
            _ => {}
        }
        // Lost, delivered, or delivered again later.
        for _ in 0..dice.pick(&[0, 1, 1, 1, 3]) {
            self.timeline.push((dice.time(), Happening::Reply(reply.clone())));
        }
    }

    /// The terminal's access time shows only the first key of each eight-second block.
    fn idle_as_read(&self, now: u64) -> u64 {
        let keys = self.timeline.iter().filter(|(at, what)| *at <= now && matches!(what, Happening::Key));
        let mut times = keys.map(|(at, _)| BEGAN_AT * 10 + at).collect::<Vec<_>>();
        times.insert(0, BEGAN_AT * 10 - self.idle_before);
        times.dedup_by_key(|at| (*at + self.phase) / 8_000);
        BEGAN_AT * 10 + now - times[times.len() - 1]
    }

    /// Returns how it ended and when, and when the card was sent.
    fn play(&self, outgoing: &Outgoing) -> (End, u64, Option<u64>) {
        let (mut wait, mut now, mut card_at) = (Wait::new(self.rules, outgoing), 0, None);
        let mut coming = self.timeline.iter().peekable();
        if self.is_shared {
            wait.apply(Event::DialogShared, 0);
        }
        loop {
            match wait.step(now) {
                Step::End(end) => return (end, now, card_at),
                Step::SendCard { life } => {
                    assert!(card_at.replace(now).is_none() && life > 0, "one card, with time left");
                }
                Step::Sleep(most) => {
                    assert!(most > 0, "the wait never spins");
                    now = coming.peek().map_or(u64::MAX, |(at, _)| *at).min(now + most);
                    while let Some((_, happening)) = coming.next_if(|(at, _)| *at == now) {
                        self.observe(happening, now).into_iter().for_each(|event| wait.apply(event, now));
                    }
                }
            }
        }
    }

    fn observe(&self, happening: &Happening, now: u64) -> Option<Event> {
        Some(match happening.clone() {
            Happening::Key if self.idle_as_read(now) > 0 => return None,
            Happening::Key => Event::Input { ago: 0 },
            Happening::Status(dialog) => Event::Dialog(dialog),
            Happening::Over(reason) => Event::Over(reason),
            Happening::Route(route, leg, health) => Event::Route { route, leg, health },
            Happening::Reply(reply) => Event::Reply { reply, phone: "phone".into(), idle: self.idle_as_read(now) },
        })
    }

    fn judge(&self, end: &End, at: u64, card_at: Option<u64>) {
        let is_standby = self.rules.mode == Mode::Probing && self.rules.standby_limit > 0;
        assert!(at <= self.rules.hold_limit || (is_standby && at <= self.rules.standby_limit), "it ends by its limit");
        let terminal_was_first = self.terminal_answers_at.is_some_and(|answered| answered <= at);
        let first_genuine = self.timeline.iter().find_map(|(sent, happening)| match happening {
            Happening::Reply(reply)
                if self.genuine.contains(&reply.nonce) && card_at.is_some_and(|card| card < *sent) =>
            {
                Some((*sent, reply))
            }
            _ => None,
        });
        match &end.reply {
            Some((reply, _)) => {
                assert!(self.genuine.contains(&reply.nonce), "only what a phone chose for this prompt is taken");
                assert!(
                    card_at.is_some()
                        && first_genuine
                            .is_none_or(|(sent, first)| sent > at || first.nonce == reply.nonce || card_at == Some(at))
                );
            }
            None => assert!(first_genuine.is_none_or(|(sent, _)| sent >= at), "an answer in time is never dropped"),
        }
        let key_came = self.timeline.iter().any(|(pressed, what)| *pressed <= at && matches!(what, Happening::Key));
        let was_present = matches!(self.rules.person, Person::Present(_));
        match end.reason.outcome() {
            Outcome::Taken => {
                assert!(end.reply.is_some() && !terminal_was_first, "taken means that the terminal was not first")
            }
            Outcome::Unsure => assert!(end.reply.is_some() && self.rules.terminal_competes),
            Outcome::HandedBack => {
                assert_eq!(end.reply.as_ref().map(|(reply, _)| reply.answer()), Some(Answer::plain(Action::Terminal)))
            }
            Outcome::Terminal => assert!(terminal_was_first),
            Outcome::Keyboard => assert!(key_came || was_present),
            Outcome::Expired => assert!(at == self.rules.hold_limit || at == self.rules.standby_limit),
            Outcome::Dismissed | Outcome::Cancelled => assert!(end.reply.is_none()),
        }
        if let (Some(card_at), Person::Present(until)) = (card_at, self.rules.person) {
            assert!(is_standby && card_at >= until, "someone present gets no card");
        }
    }
}

#[test]
fn no_ordering_gives_a_wrong_answer() {
    let outgoing = Outgoing::new(Card::new(Kind::Permission, "Run a command", Vec::new(), &OFFERED[..2]));
    let mut reached = BTreeSet::new();
    for seed in 0..ORDERINGS {
        let world = World::new(&mut Dice(WyRand::new_seed(seed)), &outgoing);
        let played = std::panic::catch_unwind(|| {
            let (end, at, card_at) = world.play(&outgoing);
            world.judge(&end, at, card_at);
            end.reason.word()
        });
        reached.insert(played.unwrap_or_else(|_| panic!("seed {seed}: {:?}", world.rules)));
    }
    let expected = "answered answered_unsure ceiling client_gone handed_back interrupted keyboard presence_unknown present \
                    quota_spent standby_over terminal unreachable";
    assert_eq!(reached, expected.split(' ').collect(), "the world is varied enough to reach every ending");
}
