//! Requests to a relay.

use std::thread;
use std::time::Duration;

use miniserde::{Deserialize, json};
use ureq::http::{Request, Response};
use ureq::{Agent, Body};

use super::backoff::{Backoff, jitter};
use super::stream::{Lines, Message};
use super::{Address, Failure, Patience, built_in, http, proxy};
use crate::error::{Error, Result};
use crate::home::Home;

const NTFY_QUOTA_SPENT: u32 = 42908;
const NTFY_TOO_MANY_STREAMS: u32 = 42903;
const REFUSALS_DOUBTED: usize = 3;
const MAX_POLLED_MESSAGES: usize = 20_000;

/// A request that adds an event to a relay.
pub struct Letter {
    pub method: &'static str,
    pub path: String,
    pub body: String,
}

impl Letter {
    pub fn to(topic: &str, body: String) -> Self {
        Self { method: "POST", path: format!("{topic}?firebase=no"), body }
    }
}

#[derive(Clone)]
pub struct Relay {
    pub address: Address,
    home: Home,
    agent: Result<Agent>,
    rate: Backoff,
    quota: Backoff,
}

impl Relay {
    pub fn new(home: &Home, address: &Address) -> Self {
        // The built-in relay is on this computer, whatever its address looks like.
        let proxy = if address.built_in { Ok(None) } else { proxy::for_url(&address.url) };
        Self {
            address: address.clone(),
            home: home.clone(),
            agent: proxy.map(|proxy| http::agent(&address.url, address.fingerprint.as_deref(), proxy)),
            rate: Backoff::for_rate(home, &address.url),
            quota: Backoff::for_quota(home, &address.url),
        }
    }

    /// Sends the letters in order, and returns the ids that the relay gave them. After a failure it asks `again`.
    /// They are written afresh until the first is taken, because a card states its time left.
    pub fn send(
        &self,
        write: impl Fn() -> Vec<Letter>,
        mut again: impl FnMut(&Failure) -> bool,
    ) -> Result<Vec<String>, Failure> {
        let (mut letters, mut ids) = (write(), Vec::new());
        while let Some(letter) = letters.get(ids.len()) {
            match self.post(letter) {
                Ok(id) => ids.push(id),
                Err(failure) if !again(&failure) => return Err(failure),
                Err(_) if ids.is_empty() => letters = write(),
                Err(_) => {}
            }
        }
        Ok(ids)
    }

    /// [`Relay::send`] with brief patience.
    pub fn send_soon(&self, write: impl Fn() -> Vec<Letter>) -> Result<()> {
        let mut patience = Patience::brief();
        Ok(self.send(write, |failure| patience.again(failure)).map(drop)?)
    }

    fn post(&self, letter: &Letter) -> Result<String, Failure> {
        if self.quota.remaining().is_some() {
            return Err(Failure::QuotaSpent);
        }
        // A captive portal answers 200 too.
        let event = Lines::new(self.request(letter.method, &letter.path, &letter.body)?).next_message();
        event.ok().flatten().map(|event| event.id).ok_or_else(|| self.not_a_relay())
    }

    /// The stored messages that match `query`.
    pub fn poll(&self, topics: &str, query: &str) -> Result<Vec<Message>, Failure> {
        let mut lines = Lines::new(self.request("GET", &format!("{topics}/json?poll=1&{query}"), "")?);
        let messages = std::iter::from_fn(|| lines.next_message().transpose()).take(MAX_POLLED_MESSAGES);
        messages.collect::<Result<_, ()>>().map_err(|()| self.not_a_relay())
    }

    pub(super) fn open_stream(&self, topics: &str, since: &str) -> Result<Lines, Failure> {
        self.request("GET", &format!("{topics}/json?since={since}"), "").map(Lines::endless)
    }

    /// How many messages ntfy will still take today. `None` from a relay with no quota.
    pub fn messages_left(&self) -> Option<u64> {
        #[derive(Deserialize)]
        struct Account {
            stats: Stats,
        }
        #[derive(Deserialize)]
        struct Stats {
            messages_remaining: u64,
        }
        let account: Account = json::from_str(&small_text(self.request("GET", "v1/account", "").ok()?)).ok()?;
        Some(account.stats.messages_remaining)
    }

    pub(super) fn not_a_relay(&self) -> Failure {
        let error = Error::new(format!("{} did not answer as a relay does", self.address.url));
        Failure::Down(error.hint("check the address, and whether this network wants you to sign in"))
    }

    fn request(&self, method: &str, path: &str, body: &str) -> Result<Response<Body>, Failure> {
        if let Some(left) = self.rate.remaining() {
            return Err(Failure::Busy(left));
        }
        let agent = self.agent.as_ref().map_err(|error| Failure::Down(error.clone()))?;
        let send = || {
            let mut request = Request::builder().method(method).uri(format!("{}/{path}", self.address.url));
            if let Some(token) = &self.address.token {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            if body.is_empty() { agent.run(request.body(())?) } else { agent.run(request.body(body)?) }
        };
        let mut sent = send();
        if sent.is_err() && self.address.built_in && built_in::revive(&self.home).map_err(Failure::Down)? {
            sent = send();
        }
        // While another request is under way, ntfy 2.21 may refuse a good token, or find its own cache locked.
        // That is settled here, since a `Failure` counts against the relay and can end a hold.
        let may_pass = |status: u16| status == 500 || (status == 403 && self.address.token.is_some());
        for _ in 0..REFUSALS_DOUBTED {
            if sent.as_ref().is_ok_and(|response| may_pass(response.status().as_u16())) {
                thread::sleep(jitter(Duration::from_millis(50)));
                sent = send();
            }
        }
        let response = sent.map_err(|error| Failure::Down(http::cannot_reach(&self.address.url, &error)))?;
        if response.status().is_success() { Ok(response) } else { Err(self.refusal(response)) }
    }

    fn refusal(&self, response: Response<Body>) -> Failure {
        #[derive(Deserialize)]
        struct Refusal {
            code: u32,
        }
        let status = response.status();
        let error = Error::new(format!("{} answered {status}", self.address.url));
        match (status.as_u16(), json::from_str(&small_text(response)).map_or(0, |Refusal { code }| code)) {
            (429, NTFY_QUOTA_SPENT) => {
                self.quota.start_for_quota();
                Failure::QuotaSpent
            }
            // Other hooks can still publish, and those with a stream can still be answered.
            (429, NTFY_TOO_MANY_STREAMS) => Failure::Busy(Duration::from_secs(15)),
            (429, _) => {
                self.rate.lengthen();
                Failure::Busy(self.rate.remaining().unwrap_or(Duration::from_secs(5)))
            }
            (401 | 403, _) => Failure::Unauthorized(error.hint("pair with its access token in CCN_RELAY_TOKEN")),
            (300..=399, _) => Failure::Down(error.hint("ccn follows no redirect: use the address that it leads to")),
            _ => Failure::Down(error.hint("check that it is a ccn relay or an ntfy server, and that it is running")),
        }
    }
}

fn small_text(response: Response<Body>) -> String {
    response.into_body().into_with_config().limit(64 << 10).read_to_string().unwrap_or_default()
}
