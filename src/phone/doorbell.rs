//! A notification in the ntfy app that says only that Claude is waiting, for where Web Push cannot work.

use miniserde::{Deserialize, Serialize, json};

use crate::error::Result;
use crate::home::Home;
use crate::relay::{Address, Letter, Relay};

#[derive(Serialize, Deserialize, Clone)]
pub struct Doorbell {
    pub server: Address,
    pub topic: String,
}

impl Doorbell {
    /// Sends a fixed text, and the app's address for a tap to open.
    pub fn ring(&self, home: &Home, page: &str) -> Result<()> {
        #[derive(Serialize)]
        struct Notification<'a> {
            topic: &'a str,
            title: &'a str,
            message: &'a str,
            priority: u8,
            click: &'a str,
        }
        let notification =
            Notification { topic: &self.topic, title: "ccn", message: "Claude is waiting", priority: 4, click: page };
        let letter = || vec![Letter { method: "POST", path: String::new(), body: json::to_string(&notification) }];
        Relay::new(home, &self.server).send_soon(letter)
    }
}
