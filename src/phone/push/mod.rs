//! Web Push, straight to the phone's push service (RFC 8030).

mod encrypt;
mod vapid;

use std::thread;
use std::time::Duration;

use miniserde::{Deserialize, Serialize, json};

use super::device::{App, PushStatus};
use super::envelope::Direction;
use super::keys::Signer;
use super::message::{Alert, Button, Payload};
use super::route::Outgoing;
use crate::clock::Stopwatch;
use crate::config::url;
use crate::encoding::Bytes;
use crate::error::Error;
use crate::home::Home;
use crate::prompt::Glance;
use crate::relay::{Backoff, http};
use crate::text;

/// A phone names its own endpoint, so without this list it could make the computer post to any address.
const SERVICES: [&str; 5] = [
    ".push.apple.com",
    ".fcm.googleapis.com",
    ".jmt17.google.com",
    ".push.services.mozilla.com",
    ".notify.windows.com",
];
const MAX_BUTTONS: usize = 2;
const ATTEMPTS: usize = 4;
const LONGEST_RETRY: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Subscription {
    pub endpoint: String,
    p256dh: Bytes,
    auth: Bytes,
    vapid_public: Bytes,
    vapid_private: Bytes,
    app: String,
}

impl Subscription {
    pub fn is_acceptable(&self, relay_url: &str) -> bool {
        let host = format!(".{}", url::host(&self.endpoint));
        let is_service =
            self.endpoint.starts_with("https://") && SERVICES.iter().any(|service| host.ends_with(service));
        let is_local_trial = url::is_loopback(&self.endpoint) && url::is_loopback(relay_url);
        (is_service || is_local_trial) && self.app.len() <= 300 && self.signer().is_some()
    }

    fn signer(&self) -> Option<Signer> {
        Signer::from_parts(&self.vapid_private, &self.vapid_public)
    }
}

pub struct Undelivered {
    pub error: Error,
    /// What this says about the subscription, if anything.
    pub status: Option<PushStatus>,
}

impl From<Error> for Undelivered {
    fn from(error: Error) -> Self {
        Self { error, status: None }
    }
}

/// Success means that the service took it. It keeps it for `life` at most, which is the card's own.
pub fn send(home: &Home, app: &App, to: &Subscription, outgoing: &Outgoing, life: Duration) -> Result<(), Undelivered> {
    let service = url::origin(&to.endpoint);
    let (agent, backoff) = (http::public_agent(&to.endpoint)?, Backoff::for_rate(home, service));
    let failure =
        |cause: &str, status| Undelivered { error: Error::new(format!("cannot push to {service}: {cause}")), status };
    let bad_keys = || failure("the subscription's keys are not valid", Some(PushStatus::Refused));
    let authorization = vapid::authorization(home, to).ok_or_else(bad_keys)?;
    let (stopwatch, mut plaintext) = (Stopwatch::start(), message(app, to, outgoing, true));
    let mut last = failure("it asked for a pause", None);
    for _ in 0..ATTEMPTS {
        let pause = backoff.remaining().unwrap_or_default();
        let ttl = life.saturating_sub(stopwatch.elapsed() + pause).as_secs();
        if ttl == 0 || pause > LONGEST_RETRY {
            break;
        }
        thread::sleep(pause);
        let body = encrypt::for_subscription(to, plaintext.as_bytes()).ok_or_else(bad_keys)?;
        let request = agent.post(&to.endpoint).header("Authorization", &authorization).header("TTL", ttl);
        let request = request.header("Urgency", "high").header("Content-Encoding", "aes128gcm");
        let response = match request.content_type("application/octet-stream").send(&body[..]) {
            Ok(response) => response,
            Err(error) => {
                last = http::cannot_reach(service, &error).into();
                backoff.lengthen();
                continue;
            }
        };
        let answered = format!("it answered {}", response.status());
        let retry_after =
            response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse::<u32>().ok());
        match (response.status().as_u16(), retry_after) {
            (200..300, _) => return Ok(()),
            (404 | 410, _) => return Err(failure(&answered, Some(PushStatus::Gone))),
            (413, _) => plaintext = message(app, to, outgoing, false),
            (429 | 500.., Some(seconds)) => backoff.start(u64::from(seconds.min(3600)) * 1000),
            (429 | 500.., None) => backoff.lengthen(),
            _ => return Err(failure(&answered, Some(PushStatus::Refused))),
        }
        last = failure(&answered, None);
    }
    Err(last)
}

/// Declarative Web Push, which iOS shows by itself and other browsers hand to the service worker.
fn message(app: &App, to: &Subscription, outgoing: &Outgoing, in_full: bool) -> String {
    #[derive(Serialize)]
    struct Message {
        web_push: u32,
        mutable: bool,
        notification: Notification,
    }
    #[derive(Serialize)]
    struct Notification {
        title: String,
        body: String,
        navigate: String,
        tag: String,
        /// Where iOS looked for it before 26.2.
        mutable: bool,
        data: Data,
    }
    #[derive(Serialize)]
    struct Data {
        pair: String,
        sealed: String,
    }
    let Glance { title, body } = outgoing.card.glance();
    let body = if in_full { body } else { text::excerpt(&body, 80) };
    let mut answers = outgoing.card.quick_answers();
    if answers.len() > MAX_BUTTONS || !in_full {
        answers.clear();
    }
    let buttons = answers.into_iter().map(|(label, answer)| Button {
        label: text::line(label, 60),
        action: answer.action,
        answers: answer.picked,
    });
    let (id, card) = (outgoing.id.clone(), outgoing.hash.clone());
    let alert = Alert { id: id.clone(), card, title: title.clone(), body: body.clone(), buttons: buttons.collect() };
    let sealed = app.channel.seal(Direction::Down).envelopes(alert.encode().as_bytes()).concat();
    let (navigate, data) = (format!("{}#card={id}", to.app), Data { pair: app.channel.id.clone(), sealed });
    json::to_string(&Message {
        web_push: 8030,
        mutable: true,
        notification: Notification { title, body, navigate, tag: id, mutable: true, data },
    })
}
