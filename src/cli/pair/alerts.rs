//! The last step of pairing: a way to make a locked phone buzz, and a test of it.

use std::time::Duration;

use super::{qr, way};
use crate::cli::console;
use crate::clock;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::phone::buttons::new_topic;
use crate::phone::changes;
use crate::phone::device::Device;
use crate::phone::doorbell::Doorbell;
use crate::phone::route::Outgoing;
use crate::prompt::Card;
use crate::relay::{Address, PUBLIC_URL, Relay};
use crate::wait::alert;

const TEST_LIFE: Duration = Duration::from_secs(300);

/// The phone is paired by now, so what goes wrong here is reported and is no failure.
pub fn arrange(home: &Home, device: &Device, doorbell: Option<&str>) {
    let has_push = device.app.as_ref().is_some_and(|app| app.push.is_some());
    let server =
        doorbell.map(String::from).or_else(|| (!has_push && console::is_attended()).then(|| offer_doorbell(device))?);
    let result = match server {
        Some(server) => add_doorbell(home, device, &server),
        None => {
            if !has_push && console::is_attended() {
                changes::pick_up(home, clock::unix_millis());
            }
            test(home, &device.id)
        }
    };
    result.err().iter().for_each(console::report);
    say!("Try it with `ccn test`.");
}

fn offer_doorbell(device: &Device) -> Option<String> {
    if device.relay.fingerprint.is_some() {
        say!("Web Push cannot work with a self-signed relay, so a locked phone would stay silent.");
    } else {
        say!("The phone has not turned on alerts. If the app offers to, do that before you answer here.");
    }
    say!("The ntfy app can ring instead. It is told only \"Claude is waiting\" and the app's address.");
    let typed = console::ask(&format!("Ring through {PUBLIC_URL}? [y/N, or another ntfy server's address]"));
    match typed.to_lowercase().as_str() {
        "" | "n" | "no" => None,
        "y" | "yes" => Some(PUBLIC_URL.into()),
        _ => Some(typed),
    }
}

pub fn add_doorbell(home: &Home, device: &Device, server: &str) -> Result<()> {
    if device.app.is_none() {
        return Err(Error::new(format!("{} uses the ntfy app already, and needs no doorbell", device.name)));
    }
    let url = way::parse_url(server)?;
    // The relay's token goes to the relay alone.
    let server = if url == device.relay.url { device.relay.clone() } else { Address::at(&url) };
    let doorbell = Doorbell { server: way::connect(home, server)?.address, topic: new_topic() };
    say!("\nIn the ntfy app, subscribe to this topic:");
    qr::show(&format!("{url}/{}", doorbell.topic));
    Device::update(home, &device.id, |app| app.doorbell = Some(doorbell))?;
    changes::confirm(home, &Relay::new(home, &device.relay), &device.id);
    if console::is_attended() {
        console::ask("Press Enter once you have, for a test alert.");
    }
    test(home, &device.id)
}

fn test(home: &Home, device_id: &str) -> Result<()> {
    let device = Device::named(home, device_id)?;
    let notice = Outgoing::new(Card::notice("ccn is paired", "This is how you will hear that Claude is waiting."));
    if alert::buzz(home, &device, &notice, TEST_LIFE)? {
        say!("Sent a test alert to {}.", device.name);
    } else {
        say!("{} will show prompts only while its app is open. `ccn doctor` says how to add alerts.", device.name);
    }
    Ok(())
}
