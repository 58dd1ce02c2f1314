use miniserde::Serialize;

use super::console::{remark, report, say_json, table};
use super::{Call, Command, JSON, pair};
use crate::clock;
use crate::error::Result;
use crate::home::Home;
use crate::journal;
use crate::phone::device::Device;
use crate::phone::message::{self, REMOVED};
use crate::phone::route::Route;
use crate::relay::built_in;

pub const COMMAND: Command = Command {
    name: "devices",
    usage: "[remove NAME | doorbell NAME URL]",
    summary: "List the paired phones, remove one, or give one a doorbell",
    options: &[JSON],
    words: &["remove", "doorbell"],
    examples: &["ccn devices", "ccn devices remove iPhone", "ccn devices doorbell Android https://ntfy.sh"],
    run,
};

#[derive(Serialize)]
pub struct Listed {
    id: String,
    pub name: String,
    paired_at: u64,
    pub relay: String,
    pub alerts: String,
}

impl From<&Device> for Listed {
    fn from(device: &Device) -> Self {
        let alerts = device.alerts().map_or_else(|error| error.to_string(), String::from);
        Self {
            id: device.id.clone(),
            name: device.name.clone(),
            paired_at: device.paired_at,
            relay: device.relay.url.clone(),
            alerts,
        }
    }
}

fn run(call: &Call) -> Result<()> {
    let home = Home::find()?;
    match call.words()[..] {
        [] | ["list"] => list(&home, call.has("--json")),
        ["remove", ref name @ ..] if !name.is_empty() => {
            let device = Device::named(&home, &name.join(" "))?;
            unpair(&home, vec![device.clone()])?;
            if !Device::all(&home).iter().any(|other| other.relay.built_in) && !pair::is_in_progress(&home) {
                built_in::stop(&home)?;
            }
            say!("Removed {}.", device.name);
        }
        ["doorbell", name, server] => pair::add_doorbell(&home, &Device::named(&home, name)?, server)?,
        _ => return Err(call.wrong()),
    }
    Ok(())
}

fn list(home: &Home, as_json: bool) {
    Device::each(home).filter_map(Result::err).for_each(|error| report(&error));
    let listed: Vec<_> = Device::all(home).iter().map(Listed::from).collect();
    if as_json {
        say_json(&listed);
    } else if listed.is_empty() {
        say!("No phone is paired. Run `ccn pair`.");
    } else {
        let row = |each: Listed| [each.name, clock::local_date_and_minute(each.paired_at), each.relay, each.alerts];
        let heading = ["NAME", "PAIRED", "RELAY", "ALERTS"].map(String::from);
        say!("{}", table("", &[heading].into_iter().chain(listed.into_iter().map(row)).collect::<Vec<_>>()));
    }
}

/// The keys go first, so that a phone is revoked even if it cannot be told.
pub fn unpair(home: &Home, devices: Vec<Device>) -> Result<()> {
    for device in &devices {
        Device::remove(home, &device.id)?;
        journal::record_phone(home, &device.name, "removed", "");
    }
    Route::each(home, devices, |route| {
        for (device, app) in route.devices.iter().filter_map(|device| Some((device, device.app.as_ref()?))) {
            if route.relay.send(|| app.letters(&message::bare(REMOVED)), |_| false).is_err() {
                remark(&format!("{} could not be told, so it will go on listing this computer.", device.name));
            }
        }
    });
    Ok(())
}
