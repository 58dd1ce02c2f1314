//! `ccn pair`.

mod alerts;
mod buttons;
mod qr;
mod way;

use std::fs::File;
use std::time::Duration;

pub use self::alerts::add_doorbell;
use self::way::Way;
use super::console::{self, Ink, paint};
use super::{Call, Command};
use crate::config::{Config, keys};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::home::Home;
use crate::phone::device::Device;
use crate::phone::pairing::host::{Candidate, Host, Waited};
use crate::phone::pairing::link::Link;
use crate::prompt::Card;
use crate::relay::{Address, Relay};
use crate::wait::errand;
use crate::{journal, random};

/// While this lock is held, the built-in relay stays up with no phone.
const IN_PROGRESS: &str = "pairing";

pub const COMMAND: Command = Command {
    name: "pair",
    usage: "[CODE] [--local] [--host NAME] [--relay URL] [--ntfy]",
    summary: "Pair a phone, by a QR code or by the six digits that the app shows",
    options: &[
        ("--local", "Use the built-in relay, on this network"),
        ("--host NAME", "The name or address by which the phone reaches the built-in relay"),
        ("--relay URL", "Use this ccn relay or ntfy server; put its token, if any, in CCN_RELAY_TOKEN"),
        ("--fingerprint HEX", "Trust only this certificate, for a self-signed relay"),
        ("--doorbell URL", "Also ring a doorbell in the ntfy app, through this ntfy server"),
        ("--ntfy", "Use buttons in the ntfy app instead of ccn's app. Prompts travel in the clear"),
    ],
    words: &[],
    examples: &["ccn pair", "ccn pair 123456", "ccn pair --local --host 100.64.0.7", "ccn pair --ntfy"],
    run,
};

pub fn is_in_progress(home: &Home) -> bool {
    Lock::is_in_use(&Lock::path(home, IN_PROGRESS))
}

fn six_digits(typed: &str) -> Option<String> {
    Some(typed.replace([' ', '-'], "")).filter(|code| code.len() == 6 && code.bytes().all(|byte| byte.is_ascii_digit()))
}

fn run(call: &Call) -> Result<()> {
    let code = (!call.words.is_empty()).then(|| six_digits(&call.words.concat()));
    let code = code
        .map(|code| code.ok_or_else(|| Error::wrong_call("a pairing code is the six digits that the app shows")))
        .transpose()?;
    let doorbell = call.value("--doorbell").map(way::parse_url).transpose()?;
    let home = Home::find()?;
    let config = Config::load(&home);
    let _in_progress = Lock::at(&Lock::path(&home, IN_PROGRESS), File::lock_shared)?;
    let computer = config.text(keys::COMPUTER_NAME);
    match way::choose(call, &home, &config, code.is_some())? {
        Way::Buttons(server) => make_known(&home, &buttons::pair(&home, server, computer)?, computer),
        Way::App { relay, page } => {
            let relay = way::connect(&home, relay)?;
            let candidate = match code {
                Some(code) => by_code(&relay, &code, computer)?,
                None => by_link(&relay, &page, computer)?,
            };
            let device = candidate.admit(&home, &Link::app_address(&page))?;
            make_known(&home, &device, computer);
            alerts::arrange(&home, &device, doorbell.as_deref());
        }
    }
    Ok(())
}

fn by_link(relay: &Relay, page: &str, computer: &str) -> Result<Candidate> {
    let Address { url, fingerprint, .. } = relay.address.clone();
    let link = Link {
        page: page.into(),
        secret: random::bytes::<16>().into(),
        computer: computer.into(),
        relay: url,
        fingerprint,
    };
    let mut host = Host::open(relay, &link.secret);
    say!("\nScan this with the phone's camera, or open the link there. It works once, for ten minutes.");
    qr::show(&link.to_string());
    say!("Or type the six digits that the installed app shows, and press Enter.");
    let typed_code = || {
        let line = console::line_within(Duration::ZERO).ok().filter(|line| !line.is_empty())?;
        six_digits(&line).or_else(|| {
            say!("That is not six digits.");
            None
        })
    };
    match host.wait_for_link(typed_code)? {
        Waited::Came(commit) => host.exchange(commit, computer),
        Waited::Interrupted(code) => by_code(relay, &code, computer),
    }
}

fn by_code(relay: &Relay, code: &str, computer: &str) -> Result<Candidate> {
    let mut host = Host::open(relay, code.as_bytes());
    let commit = host.find_code()?;
    let candidate = host.exchange(commit, computer)?;
    let candidate = candidate.check(&console::ask("Type the check digits that the phone shows now:"))?;
    say!("The digits match. Now confirm on the phone.");
    Ok(candidate)
}

/// A pairing that the owner did not make must not go unnoticed.
fn make_known(home: &Home, device: &Device, computer: &str) {
    say!("\n{} {}.", paint(Ink::Green, "Paired with"), device.name);
    journal::record_phone(home, &device.name, "paired", &device.relay.url);
    let text =
        format!("{} can now answer for {computer}. If that is not yours, run `ccn devices remove` there.", device.name);
    let notice = Card { computer: computer.into(), ..Card::notice("A new phone was paired", &text) };
    let others: Vec<_> =
        Device::all(home).into_iter().filter(|other| other.id != device.id).map(|other| other.id).collect();
    if !others.is_empty() {
        errand::Errand { news: Some(errand::News { card: notice, devices: others }), ..Default::default() }.send(home);
    }
}
