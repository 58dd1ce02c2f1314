use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use super::{Call, Command};
use crate::error::{Context, Error, Result};
use crate::home::{Home, Stored};
use crate::relay::built_in::{self, Record, USUAL_PORT};
use crate::relay::fingerprint_text;
use crate::relay::server::{self, Tls};
use crate::{files, system};

pub const COMMAND: Command = Command {
    name: "relay",
    usage: "[--listen ADDR] [--http] [--cert FILE --key FILE]",
    summary: "Run a relay in the foreground, which serves the app too",
    options: &[
        ("--listen ADDR", "Address and port (default: this computer's private address, or loopback with --http)"),
        ("--http", "Speak plain HTTP, on loopback or behind a proxy"),
        ("--cert FILE", "A PEM certificate chain, in place of the relay's own certificate"),
        ("--key FILE", "That certificate's PEM key"),
    ],
    words: &[],
    examples: &["ccn relay", "ccn relay --http --listen 127.0.0.1:7463", "ccn relay --cert chain.pem --key key.pem"],
    run,
};

fn run(call: &Call) -> Result<()> {
    call.no_words()?;
    let is_plain = call.has("--http");
    let given = match (call.value("--cert"), call.value("--key")) {
        (None, None) => None,
        (Some(chain), Some(key)) if !is_plain => Some(Tls::from_pem_files(Path::new(chain), Path::new(key))?),
        _ => return Err(Error::wrong_call("--cert and --key go together, and not with --http")),
    };
    let usual =
        || format!("{}:{USUAL_PORT}", if is_plain { Ipv4Addr::LOCALHOST.into() } else { built_in::private_address() });
    let listen = call.value("--listen").map_or_else(usual, String::from);
    let hint = "--listen takes a free address and port of this computer, such as 127.0.0.1:7463";
    let listener =
        TcpListener::bind(&listen).cannot(format_args!("listen on {listen}")).map_err(|error| error.hint(hint))?;
    let mut address = listener.local_addr().cannot(format_args!("listen on {listen}"))?;
    if address.ip().is_unspecified() {
        address.set_ip(built_in::private_address());
    }
    let is_self_signed = given.is_none();
    let tls = if is_plain || !is_self_signed { given } else { Some(own_certificate(&address.ip().to_string())?) };
    let url = format!("{}://{address}", if is_plain { "http" } else { "https" });
    say!("The relay is listening on\n{url}");
    if let Some(fingerprint) = tls.as_ref().map(|tls| fingerprint_text(&tls.fingerprint())) {
        say!("Fingerprint: {fingerprint}");
        if is_self_signed {
            say!("To pair through it: ccn pair --relay {url} --fingerprint {}", fingerprint.replace(':', ""));
        }
    }
    system::raise_open_file_limit();
    server::serve(listener, tls)
}

/// Kept for each host, since computers pin it and phones have accepted it.
fn own_certificate(host: &str) -> Result<Tls> {
    let home = Home::find()?;
    let _lock = files::Lock::named(&home, "certificate")?;
    let path = home.path(Stored::Relay).join(format!("{}.json", files::name_for(host)));
    if let Some(record) = files::load::<Record>(&path)? {
        return record.tls();
    }
    let record = Record::new(host, "")?;
    files::save(&path, &record)?;
    record.tls()
}
