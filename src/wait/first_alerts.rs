//! The alerts that a prompt gets as it appears, apart from a card's own.

use super::errand::Errand;
use super::notification::Reminder;
use crate::claude::session::Latest;
use crate::prompt::{Card, Glance};

#[derive(Clone, Copy, PartialEq)]
pub enum Phone {
    /// Nothing now. A notification from the client may start a reminder later.
    Nothing,
    Notice,
    /// A notice, once the person leaves.
    Reminder,
    /// The wait sees to it.
    Card,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Desk {
    Nothing,
    Desktop,
    /// An escape sequence in the hook's output.
    Terminal,
}

/// Claims each alert that the prompt has not had yet. Returns the errand for them, and what the terminal is to show.
pub fn claim(latest: &mut Latest, card: &Card, phone: Phone, desk: Desk) -> (Errand, Option<Glance>) {
    let phone = if latest.phone_is_told { Phone::Nothing } else { phone };
    let desk = if latest.desk_is_told { Desk::Nothing } else { desk };
    latest.phone_is_told |= phone != Phone::Nothing;
    latest.desk_is_told |= desk != Desk::Nothing;
    let errand = Errand {
        desktop: (desk == Desk::Desktop).then(|| card.glance()),
        notice: (phone == Phone::Notice).then(|| latest.notice.clone()),
        reminder: (phone == Phone::Reminder).then(|| Reminder::new(latest)),
        switch: Some(latest.switch.clone()),
        ..Default::default()
    };
    (errand, (desk == Desk::Terminal).then(|| card.glance()))
}
