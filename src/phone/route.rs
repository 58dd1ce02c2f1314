//! A relay with the phones on it. They share one stream, which matters under ntfy's limit of thirty.

use miniserde::json;

use super::changes;
use super::device::{Device, Reader};
use super::message::{CardHeader, Closed, Payload, Reply};
use crate::encoding::Bytes;
use crate::home::Home;
use crate::prompt::Card;
use crate::random;
use crate::relay::stream::Message;
use crate::relay::{Letter, Relay};

/// A card on its way out, with the id and hash that an answer must name.
pub struct Outgoing {
    pub id: String,
    pub card: Card,
    pub hash: Bytes,
    json: String,
}

impl Outgoing {
    pub fn new(card: Card) -> Self {
        let json = json::to_string(&card);
        Self { id: random::id(), hash: Bytes::sha256(&json), card, json }
    }
}

#[derive(Clone)]
pub struct Route {
    pub relay: Relay,
    pub devices: Vec<Device>,
}

impl Route {
    pub fn group(home: &Home, devices: Vec<Device>) -> Vec<Self> {
        let mut routes: Vec<Self> = Vec::new();
        for device in devices {
            match routes.iter_mut().find(|route| route.relay.address == device.relay) {
                Some(route) => route.devices.push(device),
                None => routes.push(Self { relay: Relay::new(home, &device.relay), devices: vec![device] }),
            }
        }
        routes
    }

    /// Runs `work` for each route at once, so that a dead relay holds up no other.
    pub fn each(home: &Home, devices: Vec<Device>, work: impl Fn(&Self) + Sync) {
        let routes = Self::group(home, devices);
        let Some((first, others)) = routes.split_first() else { return };
        std::thread::scope(|scope| {
            for route in others {
                scope.spawn(|| work(route));
            }
            work(first);
        });
    }

    /// The topics that its phones send on, as a relay takes several.
    pub fn reply_topics(&self) -> String {
        let apps = self.devices.iter().flat_map(|device| &device.app);
        let sealed = apps.flat_map(|app| [&*app.channel.up_topic, &*app.channel.control_topic]);
        let buttons = self.devices.iter().flat_map(|device| &device.buttons).map(|buttons| &*buttons.reply_topic);
        sealed.chain(buttons).collect::<Vec<_>>().join(",")
    }
}

impl Device {
    pub fn can_answer(&self, card: &Card) -> bool {
        self.buttons.as_ref().map_or(!card.actions.is_empty(), |buttons| !buttons.answers(card).is_empty())
    }

    pub fn card_letters(&self, outgoing: &Outgoing, ttl: u64, sound: bool) -> Vec<Letter> {
        let header = CardHeader { id: outgoing.id.clone(), ttl, sound };
        let sealed = self.app.iter().flat_map(|app| app.letters(&format!("{}\n{}", header.encode(), outgoing.json)));
        sealed.chain(self.buttons.iter().map(|buttons| buttons.page(&self.relay, outgoing, 0, sound))).collect()
    }

    pub fn closing_letters(&self, closed: &Closed) -> Vec<Letter> {
        let sealed = self.app.iter().flat_map(|app| app.letters(&closed.encode()));
        sealed.chain(self.buttons.iter().map(|buttons| buttons.withdrawal(&closed.id))).collect()
    }
}

/// Makes sense of what comes in on a route's reply topics.
pub struct Listener {
    home: Home,
    route: Route,
    readers: Vec<Option<Reader>>,
}

impl Listener {
    pub fn new(home: &Home, route: &Route) -> Self {
        let readers = route.devices.iter().map(|device| Some(device.app.as_ref()?.reader())).collect();
        Self { home: home.clone(), route: route.clone(), readers }
    }

    /// An answer from a phone that is still paired, with that phone's name. Settings are applied on the way.
    pub fn hear(&mut self, message: &Message, outgoing: &Outgoing) -> Option<(Reply, String)> {
        let Self { home, route, readers } = self;
        route.devices.iter().zip(readers).find_map(|(device, reader)| {
            let reply = match (&device.app, &device.buttons) {
                (Some(app), _) if message.topic() == app.channel.up_topic => {
                    Reply::decode(reader.as_mut()?.read(message.text())?)
                }
                (Some(app), _) if message.topic() == app.channel.control_topic => {
                    changes::apply(home, device, &reader.as_mut()?.read(message.text())?, message.time);
                    changes::confirm(home, &route.relay, &device.id);
                    None
                }
                (_, Some(buttons)) if message.topic() == buttons.reply_topic => {
                    buttons.pressed(&route.relay, outgoing, message.text())
                }
                _ => None,
            };
            reply.filter(|_| Device::is_paired(home, &device.id)).map(|reply| (reply, device.name.clone()))
        })
    }
}
