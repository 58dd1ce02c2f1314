//! The phone's side of pairing by link, for `ccn answer`.

use std::time::Duration;

use super::link::Link;
use super::{Mail, Meeting, already_used};
use crate::encoding::Bytes;
use crate::error::{Error, Result};
use crate::home::{Home, variable};
use crate::phone::envelope::Direction;
use crate::phone::handset::Computer;
use crate::phone::keys::{Channel, Exchange, Signer};
use crate::phone::message::{Change, Commit, Hello, Offer, Payload, State};
use crate::relay::{Address, Relay};
use crate::text;

const PATIENCE: Duration = Duration::from_secs(20);

pub fn join(home: &Home, link: &Link, name: &str) -> Result<Computer> {
    let token = variable("CCN_RELAY_TOKEN");
    let address = Address { url: link.relay.clone(), fingerprint: link.fingerprint.clone(), token, built_in: false };
    let relay = Relay::new(home, &address);
    let silent = || Error::new("the computer did not answer").hint("a link lasts ten minutes, while `ccn pair` runs");

    let (exchange, signing_key) = (Exchange::begin(), Signer::generate());
    let public = Signer::from_pkcs8(&signing_key).expect("a new key is valid").public();
    let hello = Hello { key: exchange.public.clone(), signing_key: public, name: name.into() };
    let commit = Commit { hash: Bytes::sha256(hello.encode()) };
    let mut meeting = Meeting::attend(&relay, &link.secret, Direction::Up);
    meeting.say(&commit)?;
    let offered = meeting.mail.until(PATIENCE, |envelope| {
        let payload = envelope.and_then(|envelope| meeting.from_computer.open(envelope));
        Ok(payload.and_then(|payload| Some((Offer::decode(&payload)?, payload))))
    });
    let (offer, payload) = offered?.ok_or_else(silent)?;
    let shared = exchange.finish(&offer.key).filter(|_| offer.commit == commit.hash).ok_or_else(already_used)?;
    let (channel, _) = Channel::agreed(&shared, &link.secret, hello.encode().as_bytes(), &payload);

    let computer = Computer { name: text::line(&offer.name, 80), relay: address, channel, signing_key };
    let (mail, mut opener) = (Mail::follow(&relay, &computer.channel.down_topic), computer.opener());
    meeting.say(&hello)?;
    computer.send(&relay, &computer.channel.control_topic, &Change { seq: 1, ..Change::default() }.encode())?;
    let state =
        mail.until(PATIENCE, |envelope| Ok(envelope.and_then(|envelope| State::decode(opener.open(envelope)?))));
    state?.ok_or_else(silent)?;
    computer.save(home)?;
    Ok(computer)
}
