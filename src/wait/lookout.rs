//! The signs on this computer that a prompt is over. Each is a system call or two, so the waiting thread reads them
//! itself between events, and once more before it takes an answer.

use super::decide::Event;
use super::reason::Reason;
use super::registry::{Mark, Registration};
use crate::claude::status::StatusFile;
use crate::claude::transcript::Transcript;
use crate::home::Home;
use crate::phone::device::Device;
use crate::system;

pub struct Lookout<'a> {
    pub home: &'a Home,
    /// The ids of the devices that get the card.
    pub phones: Vec<&'a str>,
    pub registration: Registration,
    pub client: Option<u32>,
    pub status: Option<StatusFile>,
    pub transcript: Option<Transcript<'a>>,
}

impl Lookout<'_> {
    /// Unless it is `thorough`, it trusts a status file that seems unchanged.
    pub fn look(&mut self, thorough: bool) -> Vec<Event> {
        let dialog =
            self.status.as_mut().and_then(|status| (status.has_changed() || thorough).then(|| status.read())?);
        let mut events = Vec::from_iter(dialog.map(Event::Dialog));
        events.extend(self.registration.new_marks().into_iter().map(|mark| match mark {
            Mark::Over(reason) => Event::Over(reason),
            Mark::DialogShared => Event::DialogShared,
        }));
        let signs = [
            (system::was_terminated(), Reason::Interrupted),
            (system::output_is_closed() || self.client.is_some_and(|pid| !system::is_alive(pid)), Reason::ClientGone),
            (self.transcript.as_mut().is_some_and(Transcript::turn_goes_on), Reason::TurnGoesOn),
            (
                !self.phones.is_empty() && !self.phones.iter().any(|id| Device::is_paired(self.home, id)),
                Reason::NoPhone,
            ),
        ];
        events.extend(signs.into_iter().filter_map(|(seen, reason)| seen.then_some(Event::Over(reason))));
        events
    }
}
