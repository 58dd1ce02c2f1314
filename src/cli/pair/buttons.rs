//! `ccn pair --ntfy`: consent, the topic to subscribe to, and a button to prove that it works.

use super::{qr, way};
use crate::cli::console;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::phone::buttons::{Buttons, new_topic};
use crate::phone::device::Device;
use crate::random;
use crate::relay::Address;

pub fn pair(home: &Home, server: Address, computer: &str) -> Result<Device> {
    let url = server.url.clone();
    say!("Prompts will go to {url} in the clear. Whoever runs it, or learns the topic, can read and answer them.");
    if !console::agrees(&format!("Send questions and alerts through {url}?")) {
        return Err(Error::new("nothing was paired: it needs your consent").hint("`ccn pair` encrypts end to end"));
    }
    let may_approve = console::agrees("Also let those buttons approve commands on this computer?");
    let relay = way::connect(home, server)?;
    let buttons = Buttons { topic: new_topic(), reply_topic: new_topic(), may_approve };
    say!("\nIn the ntfy app, subscribe to this topic. Then press \"Pair\" on the message that is waiting there.");
    qr::show(&format!("{url}/{}", buttons.topic));
    buttons.wait_for_subscriber(&relay, computer)?;
    Device { buttons: Some(buttons), ..Device::new(&random::id()[..16], "ntfy", &relay.address) }.store(home)
}
