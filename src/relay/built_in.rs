//! The relay that ccn runs in the background for its own phones: where it listens, and starting and stopping it.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use miniserde::{Deserialize, Serialize};

use super::Address;
use super::server::{self, Identity, Tls};
use crate::encoding::Bytes;
use crate::error::{Context, Error, Result};
use crate::files::{self, Lock};
use crate::home::{Home, Stored};
use crate::system;

pub const COMMAND: &str = "built-in-relay";
pub const USUAL_PORT: u16 = 7463;
/// The relay holds this lock while it runs, and stops when the lock's file is removed.
const RUNNING: &str = "relay";
const START_LIMIT: Duration = Duration::from_secs(3);

/// Phones know the relay by its address and certificate, so both last.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The name or address in its URL.
    pub host: String,
    listen: String,
    certificate: Bytes,
    key: Bytes,
}

impl Record {
    fn path(home: &Home) -> PathBuf {
        home.path(Stored::Relay).join("built-in.json")
    }

    pub fn load(home: &Home) -> Result<Option<Self>> {
        files::load(&Self::path(home))
    }

    /// With a new certificate.
    pub fn new(host: &str, listen: &str) -> Result<Self> {
        let Identity { certificate, key } = Identity::generate(&[host.into()])?;
        Ok(Self { host: host.into(), listen: listen.into(), certificate: Bytes(certificate), key: Bytes(key) })
    }

    /// Chooses the usual port, or any if another program has it, and stores the choice.
    pub fn create(home: &Home, host: &str, ip: IpAddr) -> Result<Self> {
        let listener = TcpListener::bind((ip, USUAL_PORT)).or_else(|_| TcpListener::bind((ip, 0)));
        let listen = listener.and_then(|listener| listener.local_addr()).cannot(format_args!("listen on {ip}"))?;
        let record = Self::new(host, &listen.to_string())?;
        files::save(&Self::path(home), &record).map(|()| record)
    }

    pub fn listen(&self) -> Result<SocketAddr> {
        self.listen.parse().cannot("read the built-in relay's address")
    }

    pub fn tls(&self) -> Result<Tls> {
        Identity { certificate: self.certificate.to_vec(), key: self.key.to_vec() }.tls()
    }

    pub fn address(&self) -> Result<Address> {
        let host = if self.host.contains(':') { format!("[{}]", self.host) } else { self.host.clone() };
        let url = format!("https://{host}:{}", self.listen()?.port());
        Ok(Address { url, fingerprint: Some(Bytes::sha256(&*self.certificate)), token: None, built_in: true })
    }

    /// Fails when the computer has moved to another network since pairing.
    pub fn check_address(&self) -> Result<()> {
        let ip = self.listen()?.ip();
        let moved = Error::new(format!("this computer no longer has the address {ip}, which its phones know it by"));
        if is_ours(ip) {
            Ok(())
        } else {
            Err(moved.hint("go back to that network, or remove the phones and pair again"))
        }
    }
}

pub fn is_ours(ip: IpAddr) -> bool {
    UdpSocket::bind((ip, 0)).is_ok()
}

pub fn is_private(ip: IpAddr) -> bool {
    match ip {
        // 100.64.0.0/10 is what Tailscale and other VPNs use.
        IpAddr::V4(ip) => ip.is_private() || ip.is_loopback() || ip.to_bits() >> 22 == 0x191,
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback(),
    }
}

/// This computer's address on a private network, or loopback if it has none.
pub fn private_address() -> IpAddr {
    // Connecting a UDP socket sends nothing. It only asks which of our addresses would be used.
    let source_for = |target: [u8; 4]| {
        let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).ok()?;
        socket.connect((Ipv4Addr::from(target), 9)).ok()?;
        socket.local_addr().ok().map(|local| local.ip())
    };
    // The default route first. An air-gapped host may have none, so then the system's list of interfaces.
    let candidates = source_for([192, 0, 2, 1]).into_iter().chain(system::interface_addresses());
    candidates
        .filter(|ip| ip.is_ipv4() && !ip.is_loopback())
        .find(|ip| is_private(*ip))
        .unwrap_or(Ipv4Addr::LOCALHOST.into())
}

pub fn is_running(home: &Home) -> bool {
    Lock::is_held(&Lock::path(home, RUNNING))
}

/// Starts the relay unless it runs already. Returns whether it accepts connections now.
pub fn revive(home: &Home) -> Result<bool> {
    let Some(record) = Record::load(home)? else { return Ok(false) };
    // Of many hooks that find it down, one starts it while the others wait here.
    let _starting = Lock::named(home, "relay-start")?;
    if !is_running(home) {
        record.check_address()?;
        let taken = format!("start the built-in relay on {}", record.listen);
        let hint = "end the program that has the port, or remove the phones and pair again";
        drop(TcpListener::bind(record.listen()?).cannot(taken).map_err(|error| error.hint(hint))?);
        system::run_detached(&[COMMAND], &[], b"")?;
    }
    let deadline = Instant::now() + START_LIMIT;
    while TcpStream::connect_timeout(&record.listen()?, START_LIMIT).is_err() {
        if Instant::now() > deadline {
            return Ok(false);
        }
        thread::sleep(Duration::from_millis(2));
    }
    Ok(true)
}

/// Returns once the relay has gone.
pub fn stop(home: &Home) -> Result<()> {
    let has_gone = Lock::dismiss_holders(&Lock::path(home, RUNNING))?;
    if has_gone { Ok(()) } else { Err(Error::new("cannot stop the built-in relay: it does not respond")) }
}

/// The background process. It serves until it is stopped or `is_needed` says no.
pub fn run(home: &Home, is_needed: impl Fn() -> bool) -> Result<()> {
    let record = Record::load(home)?.ok_or_else(|| Error::new("the built-in relay is not set up"))?;
    let listener = TcpListener::bind(record.listen()?).cannot(format_args!("listen on {}", record.listen))?;
    let running = Lock::named(home, RUNNING)?;
    let tls = record.tls()?;
    let server = thread::spawn(move || server::serve(listener, Some(tls)));
    let path = Lock::path(home, RUNNING);
    while path.exists() && is_needed() && !server.is_finished() {
        thread::sleep(Duration::from_millis(500));
    }
    // The lock must outlast the listening socket, so it is left for the process's exit to release.
    std::mem::forget(running);
    Ok(())
}
