//! Choosing how a phone is reached, and saying how far that reaches.

use std::net::{IpAddr, ToSocketAddrs};

use crate::cli::{Call, console};
use crate::config::{Config, keys, url, value};
use crate::error::{Error, Result};
use crate::home::{Home, variable};
use crate::phone::buttons;
use crate::phone::device::Device;
use crate::presence::Place;
use crate::relay::built_in::{self, Record};
use crate::relay::{self, Address, Failure, PUBLIC_URL, Relay};

pub enum Way {
    App { relay: Address, page: String },
    Buttons(Address),
}

pub fn parse_url(typed: &str) -> Result<String> {
    url::clean(typed.trim()).ok_or_else(|| Error::wrong_call(format!("a relay takes {}", value::Kind::Url.accepts())))
}

pub fn choose(call: &Call, home: &Home, config: &Config, has_code: bool) -> Result<Way> {
    let is_local = call.has("--local") || call.has("--host");
    let has_stray_fingerprint = is_local && call.has("--fingerprint");
    if (is_local && call.has("--relay")) || (call.has("--ntfy") && (is_local || has_code)) || has_stray_fingerprint {
        return Err(Error::wrong_call("these arguments name different ways to pair"));
    }
    if is_local {
        return local(home, call.value("--host"));
    }
    // Falling back would send this pairing through a relay that the person did not choose.
    let page = url::clean(config.sure_text(keys::PAGE_URL)?);
    let named = match call.value("--relay") {
        Some(typed) => Some(parse_url(typed)?),
        None => url::clean(config.sure_text(keys::RELAY_URL)?),
    };
    let fingerprint = call.value("--fingerprint");
    match (named, page) {
        (named, _) if call.has("--ntfy") => {
            Ok(Way::Buttons(address(named.as_deref().unwrap_or(PUBLIC_URL), fingerprint)?))
        }
        (Some(relay), page) => remote(address(&relay, fingerprint)?, page),
        (None, Some(page)) => remote(address(PUBLIC_URL, None)?, Some(page)),
        (None, None) if console::is_attended() && !has_code => offer(home),
        (None, None) => local(home, None),
    }
}

pub fn address(url: &str, fingerprint: Option<&str>) -> Result<Address> {
    let wrong = || Error::wrong_call("a fingerprint is the 64 hex digits that `ccn relay` prints");
    let fingerprint = fingerprint.map(|typed| relay::parse_fingerprint(typed).ok_or_else(wrong)).transpose()?;
    Ok(Address { fingerprint, token: variable("CCN_RELAY_TOKEN").map(|token| token.trim().into()), ..Address::at(url) })
}

fn offer(home: &Home) -> Result<Way> {
    say!("How should the phone reach this computer?");
    say!("  1  The built-in relay: same network or VPN, encrypted end to end, nothing to set up");
    say!("  2  A `ccn relay` of yours behind HTTPS: anywhere, encrypted end to end");
    say!("  3  Buttons in the ntfy app: anywhere, nothing to host, but prompts travel in the clear");
    warn_if_out_of_reach();
    loop {
        match console::ask("Choose [1]:").as_str() {
            "" | "1" => return local(home, None),
            "2" => return remote(address(&parse_url(&console::ask("The relay's address:"))?, None)?, None),
            "3" => return Ok(Way::Buttons(address(PUBLIC_URL, None)?)),
            _ => {}
        }
    }
}

fn warn_if_out_of_reach() {
    let place = match Place::detect() {
        Place::Local => return,
        Place::Ssh => "You are connected over ssh",
        Place::Wsl => "This is WSL",
        Place::Container => "This is a container",
    };
    say!("{place}, so a phone is unlikely to reach the built-in relay. `--relay URL` and `--ntfy` reach anywhere.");
}

fn remote(relay: Address, page: Option<String>) -> Result<Way> {
    say!("Pairing through {}: it works wherever the phone can reach that, and it sees only ciphertext.", relay.url);
    explain_certificate(&relay);
    // A browser lets a person accept a certificate only for the page that they are opening.
    let page = page.filter(|_| relay.fingerprint.is_none()).unwrap_or_else(|| relay.url.clone());
    if page == PUBLIC_URL {
        let hint = "host the files from `ccn page DIR` and set page_url, or use --local or --ntfy";
        return Err(Error::new("this build of ccn knows no address for the app, and ntfy cannot serve it").hint(hint));
    }
    Ok(Way::App { relay, page })
}

fn explain_certificate(relay: &Address) {
    if let Some(fingerprint) = &relay.fingerprint {
        say!("The phone will warn of its certificate. Accepting that trusts this network, unless you compare its");
        say!("SHA-256 fingerprint there with this one:\n{}", relay::fingerprint_text(fingerprint));
    }
}

fn local(home: &Home, host: Option<&str>) -> Result<Way> {
    let relay = built_in_relay(home, host)?;
    if url::is_loopback(&relay.url) {
        say!("Pairing through the built-in relay, on loopback: only this computer can reach it.");
        say!("For a phone, join a private network, or give --host, --relay or --ntfy.");
    } else {
        say!("Pairing through the built-in relay at {}: it reaches this network or VPN only.", relay.url);
        warn_if_out_of_reach();
    }
    explain_certificate(&relay);
    Ok(Way::App { page: relay.url.clone(), relay })
}

/// The relay as it is while phones depend on it, and otherwise at the address that suits now.
fn built_in_relay(home: &Home, host: Option<&str>) -> Result<Address> {
    let _lock = crate::files::Lock::named(home, "certificate")?;
    let has_phones = Device::all(home).iter().any(|device| device.relay.built_in);
    let wanted = host
        .map_or_else(|| built_in::private_address().to_string(), |host| host.trim_matches(['[', ']']).to_lowercase());
    if let Some(record) = Record::load(home)? {
        let is_here = record.check_address().is_ok();
        if is_here && (record.host == wanted || (has_phones && host.is_none())) {
            return record.address();
        }
        if has_phones {
            let error = Error::new(format!("paired phones know the built-in relay as {}", record.host));
            return Err(error.hint("to move it, first remove them with `ccn devices remove NAME`"));
        }
        built_in::stop(home)?;
    }
    Record::create(home, &wanted, address_to_listen_on(&wanted)?)?.address()
}

/// An address is taken at its word. A name is used only if it leads to a private address of this computer.
fn address_to_listen_on(host: &str) -> Result<IpAddr> {
    if let Ok(ip) = host.parse::<IpAddr>() {
        return Ok(ip);
    }
    if url::host(&format!("https://{host}")) != host {
        return Err(Error::wrong_call("--host takes a name or an address, with no port"));
    }
    let resolved = (host, 0).to_socket_addrs().into_iter().flatten().map(|address| address.ip());
    // Many systems map their own name to loopback, which no phone can reach.
    let is_useful =
        |ip: &IpAddr| ip.is_ipv4() && built_in::is_private(*ip) && ip.is_loopback() == (host == "localhost");
    Ok(resolved.filter(is_useful).find(|ip| built_in::is_ours(*ip)).unwrap_or_else(built_in::private_address))
}

/// Makes sure that the relay answers before a person is sent to it, and asks for its token if it wants one.
pub fn connect(home: &Home, mut address: Address) -> Result<Relay> {
    loop {
        let relay = Relay::new(home, &address);
        match relay.poll(&buttons::new_topic(), "since=1s") {
            Ok(_) => return Ok(relay),
            Err(Failure::Unauthorized(error)) if console::is_attended() => {
                let token = console::ask(&format!("{} wants an access token:", address.url));
                address.token = Some(Some(token).filter(|token| !token.is_empty()).ok_or(error)?);
            }
            Err(failure) => return Err(failure.into()),
        }
    }
}
