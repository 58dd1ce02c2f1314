//! What ccn runs itself as, in the background.

use std::io;

use crate::error::{Context, Result};
use crate::home::Home;
use crate::phone::device::Device;
use crate::relay::built_in;
use crate::wait::errand::Errand;
use crate::{journal, system};

pub fn errand() -> Result<()> {
    detached(|home| {
        let text = io::read_to_string(io::stdin()).cannot("read an errand")?;
        miniserde::json::from_str::<Errand>(&text).cannot("read an errand").map(|errand| errand.run_detached(home))
    })
}

pub fn built_in_relay() -> Result<()> {
    detached(|home| {
        system::raise_open_file_limit();
        // It outlives the project that it was started in, and must not keep that folder busy.
        let _ = std::env::set_current_dir("/");
        // A file that cannot be read just now may be a phone of this relay's.
        let has_phone = || Device::each(home).any(|found| found.map_or(true, |device| device.relay.built_in));
        built_in::run(home, || super::pair::is_in_progress(home) || has_phone())
    })
}

/// Nobody reads its standard error, so a failure goes to the log.
fn detached(work: impl FnOnce(&Home) -> Result<()>) -> Result<()> {
    let home = Home::find()?;
    work(&home).inspect_err(|error| journal::record_error(&home, error))
}
