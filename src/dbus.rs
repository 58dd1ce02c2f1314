//! As much of a D-Bus client as ccn needs: method calls over a Unix socket, one at a time.
#![cfg(target_os = "linux")]

pub mod message;

use std::env;
use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::error::{Context, Result};
pub use message::{Argument, Method, Reply, Service};

const BUS: Service =
    Service { name: "org.freedesktop.DBus", path: "/org/freedesktop/DBus", interface: "org.freedesktop.DBus" };
const SYSTEM_ADDRESS: &str = "unix:path=/run/dbus/system_bus_socket";
/// With no user id given, the bus takes the socket's, which is also right inside a user namespace.
const GREETING: &[u8] = b"\0AUTH EXTERNAL\r\nDATA\r\nNEGOTIATE_UNIX_FD\r\nBEGIN\r\n";

/// Where this person's session bus listens, going by the environment.
pub fn session_address() -> Option<SocketAddr> {
    match env::var("DBUS_SESSION_BUS_ADDRESS") {
        Ok(addresses) if !addresses.is_empty() => parse_address(&addresses),
        _ => {
            let path = Path::new(&env::var_os("XDG_RUNTIME_DIR")?).join("bus");
            SocketAddr::from_pathname(&path).ok().filter(|_| path.exists())
        }
    }
}

fn parse_address(addresses: &str) -> Option<SocketAddr> {
    let settings = addresses.split(';').filter_map(|address| address.strip_prefix("unix:"));
    settings.flat_map(|settings| settings.split(',')).find_map(|setting| match setting.split_once('=')? {
        ("path", path) => SocketAddr::from_pathname(OsStr::from_bytes(&unescape(path)?)).ok(),
        ("abstract", name) => SocketAddr::from_abstract_name(unescape(name)?).ok(),
        _ => None,
    })
}

fn unescape(value: &str) -> Option<Vec<u8>> {
    let mut pieces = value.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    Some(bytes)
}

pub struct Bus {
    socket: UnixStream,
    serial: u32,
    patience: Duration,
}

impl Bus {
    /// `patience` is how long each reply may take.
    pub fn session(patience: Duration) -> Result<Self> {
        Self::open(session_address(), patience).cannot("connect to the D-Bus session bus")
    }

    pub fn system(patience: Duration) -> Result<Self> {
        let address = parse_address(env::var("DBUS_SYSTEM_BUS_ADDRESS").as_deref().unwrap_or(SYSTEM_ADDRESS));
        Self::open(address, patience).cannot("connect to the D-Bus system bus")
    }

    fn open(address: Option<SocketAddr>, patience: Duration) -> io::Result<Self> {
        let socket = UnixStream::connect_addr(&address.ok_or(io::Error::other("its address is not known"))?)?;
        socket.set_read_timeout(Some(patience))?;
        socket.set_write_timeout(Some(patience))?;
        let mut bus = Self { socket, serial: 0, patience };
        bus.socket.write_all(GREETING)?;
        let (_challenge, verdict) = (bus.read_line()?, bus.read_line()?);
        if !verdict.starts_with(b"OK ") {
            return Err(io::Error::other("it refused this user"));
        }
        let _whether_it_passes_descriptors = bus.read_line()?;
        bus.exchange(&BUS.method("Hello"), &[])?;
        Ok(bus)
    }

    pub fn call(&mut self, method: &Method, arguments: &[Argument]) -> Result<Reply> {
        self.exchange(method, arguments).cannot(format_args!("call {}", method.service.name))
    }

    /// Calls and leaves the reply unread, so that a file descriptor in it stays open as long as this connection.
    pub fn call_and_hold(mut self, method: &Method, arguments: &[Argument]) -> Result<Held> {
        self.send(method, arguments).cannot(format_args!("call {}", method.service.name))?;
        Ok(self.hold())
    }

    /// Whether any message, such as a signal, comes in the time that a reply may take. It is discarded.
    pub fn await_message(&mut self) -> Result<bool> {
        match self.read_message() {
            Err(error) if error.kind() == ErrorKind::TimedOut => Ok(false),
            message => message.map(|_| true).cannot("read from D-Bus"),
        }
    }

    pub fn hold(self) -> Held {
        Held { _socket: self.socket }
    }

    fn send(&mut self, method: &Method, arguments: &[Argument]) -> io::Result<()> {
        self.serial = self.serial.wrapping_add(1).max(1);
        self.socket.write_all(&message::encode_call(self.serial, method, arguments))
    }

    fn exchange(&mut self, method: &Method, arguments: &[Argument]) -> io::Result<Reply> {
        let started = Instant::now();
        self.send(method, arguments)?;
        while started.elapsed() < self.patience {
            match message::parse_reply(&self.read_message()?).map_err(io::Error::other)? {
                Some(reply) if reply.call == self.serial => return reply.into_result().map_err(io::Error::other),
                _ => {}
            }
        }
        Err(silence())
    }

    fn read_message(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; message::PREFIX];
        self.fill(&mut bytes)?;
        bytes.resize(message::length(&bytes).map_err(io::Error::other)?, 0);
        self.fill(&mut bytes[message::PREFIX..])?;
        Ok(bytes)
    }

    fn read_line(&mut self) -> io::Result<Vec<u8>> {
        let (mut line, mut byte) = (Vec::new(), [0]);
        while byte != *b"\n" && line.len() < 512 {
            self.fill(&mut byte)?;
            line.extend(byte);
        }
        Ok(line)
    }

    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.socket.read_exact(bytes).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => silence(),
            ErrorKind::UnexpectedEof => io::Error::other("the bus closed the connection"),
            _ => error,
        })
    }
}

/// A connection kept for what services grant until it closes.
pub struct Held {
    _socket: UnixStream,
}

fn silence() -> io::Error {
    io::Error::new(ErrorKind::TimedOut, "it does not respond")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_unix_address_is_taken_and_unescaped() {
        let address = parse_address("tcp:host=localhost,port=1;unix:guid=ab,path=/tmp/my%20bus%2c1").unwrap();
        assert_eq!(address.as_pathname(), Some(Path::new("/tmp/my bus,1")));
        let address = parse_address("unix:abstract=/tmp/dbus-x,guid=ab").unwrap();
        assert_eq!(address.as_abstract_name(), Some(&b"/tmp/dbus-x"[..]));
    }

    #[test]
    fn other_addresses_are_no_bus() {
        for address in ["", "autolaunch:", "disabled:", "unix:tmpdir=/tmp", "unix:path=/a%2", "unix:path=/a%zé"] {
            assert!(parse_address(address).is_none(), "{address}");
        }
    }
}
