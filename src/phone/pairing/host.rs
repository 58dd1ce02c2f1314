//! The computer's side of pairing.

use std::time::Duration;

use super::{LIFE, Mail, Meeting, already_used};
use crate::encoding::Bytes;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::phone::changes;
use crate::phone::device::{App, Device, PushStatus};
use crate::phone::envelope::Direction;
use crate::phone::keys::{Channel, Exchange};
use crate::phone::message::{Abort, Change, Commit, Hello, Offer, Payload};
use crate::relay::Relay;

/// How long a phone that is showing its code, or has begun, may take over a step that needs no person.
const PROMPTLY: Duration = Duration::from_secs(30);

pub struct Host(Meeting);

/// A phone that has exchanged keys, and is not trusted yet.
pub struct Candidate {
    meeting: Meeting,
    channel: Channel,
    signing_key: Bytes,
    pub name: String,
    check_digits: String,
}

pub enum Waited<T> {
    Came(Commit),
    Interrupted(T),
}

impl Host {
    pub fn open(relay: &Relay, secret: &[u8]) -> Self {
        Self(Meeting::attend(relay, secret, Direction::Down))
    }

    /// Waits for a phone to open the link, or for `interruption` to give something.
    pub fn wait_for_link<T>(&mut self, mut interruption: impl FnMut() -> Option<T>) -> Result<Waited<T>> {
        let Meeting { mail, from_phone, .. } = &mut self.0;
        let waited = mail.until(LIFE, |envelope| {
            let commit = envelope.and_then(|envelope| Commit::decode(from_phone.open(envelope)?));
            Ok(commit.map(Waited::Came).or_else(|| interruption().map(Waited::Interrupted)))
        });
        waited?.ok_or_else(|| Error::new("no phone paired within ten minutes").hint("run `ccn pair` for a new code"))
    }

    /// Finds the phone that is showing the code. All that was said so far is read first: a code has one attempt.
    pub fn find_code(&mut self) -> Result<Commit> {
        let Meeting { relay, topic, mail, from_phone, from_computer, .. } = &mut self.0;
        let earlier = relay.poll(topic, &format!("since={}s", LIFE.as_secs()))?;
        if earlier.iter().any(|message| from_computer.open(message.text()).is_some()) {
            return Err(already_used());
        }
        let found =
            mail.until(PROMPTLY / 3, |envelope| Ok(envelope.and_then(|each| Commit::decode(from_phone.open(each)?))));
        let missing = Error::new(format!("no phone is showing that code on {}", relay.address.url));
        found?.ok_or_else(|| missing.hint("check the digits, and give --relay the relay that the app names"))
    }

    pub fn exchange(self, commit: Commit, computer: &str) -> Result<Candidate> {
        let (mut meeting, exchange) = (self.0, Exchange::begin());
        let offer = Offer { commit: commit.hash, key: exchange.public.clone(), name: computer.into() };
        meeting.say(&offer)?;
        let (offered, limit) = (offer.encode(), meeting.mail.stopwatch.elapsed() + PROMPTLY);
        let revealed = meeting.mail.until(limit, |envelope| {
            let Some(envelope) = envelope else { return Ok(None) };
            if meeting.from_computer.open(envelope).is_some_and(|other| other != offered.as_bytes()) {
                return Err(already_used());
            }
            Ok(meeting.from_phone.open(envelope).and_then(|payload| Some((Hello::decode(&payload)?, payload))))
        });
        let (hello, payload) =
            revealed?.ok_or_else(|| Error::new("the phone stopped answering").hint("start again"))?;
        let Some(shared) = exchange.finish(&hello.key).filter(|_| Bytes::sha256(&payload) == offer.commit) else {
            return Err(meeting.abort("the phone's key is not the one that it announced: someone may be in between"));
        };
        let (channel, check_digits) = Channel::agreed(&shared, &meeting.secret, &payload, offered.as_bytes());
        let name = crate::text::line(&hello.name, 60);
        Ok(Candidate { meeting, channel, signing_key: hello.signing_key, name, check_digits })
    }
}

impl Meeting {
    /// Tells the phone, and returns the error for this side.
    fn abort(&self, reason: &str) -> Error {
        let _ = self.say(&Abort { reason: reason.into() });
        Error::new(format!("nothing was paired: {reason}")).hint("start again with a new code")
    }
}

impl Candidate {
    /// There is no second try: it would double the chance of someone in between.
    pub fn check(self, typed: &str) -> Result<Self> {
        let matches = typed.replace([' ', '-'], "").trim() == self.check_digits;
        if matches { Ok(self) } else { Err(self.meeting.abort("the check digits do not match")) }
    }

    /// Stores the pairing once the phone has confirmed it under the new keys, and tells the phone so.
    pub fn admit(self, home: &Home, page: &str) -> Result<Device> {
        let Self { meeting, channel, signing_key, name, .. } = self;
        let relay = &meeting.relay;
        let (told, push_status) = (String::new(), PushStatus::None);
        let mut app =
            App { channel, signing_key, page: page.into(), seq: 0, told, push: None, push_status, doorbell: None };
        let (mut reader, left) = (app.reader(), LIFE.saturating_sub(meeting.mail.stopwatch.elapsed()).max(PROMPTLY));
        let mail = Mail::follow(relay, &app.channel.control_topic);
        let first =
            mail.until(left, |envelope| Ok(envelope.and_then(|envelope| Change::decode(reader.read(envelope)?))))?;
        app.take_change(first.ok_or_else(|| meeting.abort("the phone did not confirm in time"))?, &relay.address.url);
        let device = Device::new(&app.channel.id, &name, &relay.address);
        let device = Device { app: Some(app), ..device }.store(home)?;
        // A phone that never gets the state does not keep the pairing, so neither does the computer.
        changes::send_state(home, relay, &device.id).inspect_err(|_| drop(Device::remove(home, &device.id)))?;
        Ok(device)
    }
}
