//! Checks of the way to each phone.

use super::Finding;
use crate::clock;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::phone::changes;
use crate::phone::device::Device;
use crate::phone::route::Route;
use crate::relay::{Backoff, Failure, Relay, built_in, proxy};

const FEW_MESSAGES: u64 = 15;

pub fn examine(home: &Home) -> Vec<Finding> {
    let mut findings: Vec<_> =
        Device::each(home).filter_map(Result::err).map(|error| Finding::must("phone", Err(error))).collect();
    for route in Route::group(home, Device::all(home)) {
        findings.extend(examine_route(home, &route));
    }
    // A subscription that the phone has renewed is waiting on the relay.
    changes::pick_up(home, clock::unix_millis());
    let devices = Device::all(home);
    if devices.is_empty() {
        findings.push(Finding::must("phone", Err(Error::new("no phone is paired").hint("run `ccn pair`"))));
    }
    let alerts = |device: &Device| {
        device.alerts().map(|how| format!("{}: {how}", device.name)).map_err(|error| error.at(&device.name))
    };
    findings.extend(devices.iter().map(|device| Finding::should("alerts", alerts(device))));
    findings
}

fn examine_route(home: &Home, route: &Route) -> Vec<Finding> {
    let (address, mut findings) = (&route.relay.address, Vec::new());
    if address.built_in {
        findings.push(Finding::must("address", address_is_kept(home, &address.url)));
    } else if let Some(proxy) = proxy::for_url(&address.url).transpose() {
        findings.push(Finding::must("proxy", proxy.map(|proxy| format!("through {}:{}", proxy.host(), proxy.port()))));
    }
    if findings.iter().any(|finding| finding.remedy.is_some()) {
        return findings;
    }
    let reached = route.relay.poll(&route.reply_topics(), "since=1s").map_err(Error::from);
    let quota = reached.is_ok().then(|| quota(home, &route.relay)).flatten();
    findings.push(Finding::must("relay", reached.map(|_| format!("{} answers", address.url))));
    findings.extend(quota);
    findings
}

fn address_is_kept(home: &Home, url: &str) -> Result<String> {
    let replaced = || {
        Error::new(format!("the built-in relay is no longer at {url}")).hint("remove its phones, and pair them again")
    };
    let record =
        built_in::Record::load(home)?.filter(|record| record.address().is_ok_and(|address| address.url == url));
    record.ok_or_else(replaced)?.check_address().map(|()| "unchanged since pairing".into())
}

fn quota(home: &Home, relay: &Relay) -> Option<Finding> {
    let is_spent = Backoff::for_quota(home, &relay.address.url).remaining().is_some();
    let left = if is_spent { 0 } else { relay.messages_left()? };
    let detail = format!("{left} messages left today");
    Some(match left {
        0 => Finding::must("quota", Err(Failure::QuotaSpent.into())),
        1..FEW_MESSAGES => Finding::should("quota", Err(Error::new(detail).hint("a relay of your own has no quota"))),
        _ => Finding::must("quota", Ok(detail)),
    })
}
