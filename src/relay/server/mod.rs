//! The built-in relay: a mailbox that speaks a subset of ntfy's API, keeps messages in memory, and serves the app.
//!
//! A connection has a thread while it makes requests. Once it asks for a stream it gives the thread up, and
//! publishers write to its socket without blocking. So an open stream costs little more than its socket.

mod address;
mod assets;
mod connection;
mod event;
mod limits;
mod rate;
pub mod request;
mod response;
pub mod route;
mod seats;
mod store;
mod streams;
mod tls;
mod wire;

use std::io::ErrorKind;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use self::assets::Assets;
use self::connection::Connection;
use self::rate::Rates;
use self::seats::Seats;
use self::store::Store;
use self::streams::Streams;
pub use self::tls::{Identity, Tls};
use crate::error::{Context, Result};

/// Only the pages that a thread touches are ever resident.
const STACK_BYTES: usize = 256 * 1024;

struct Relay {
    tls: Option<Tls>,
    assets: Assets,
    rates: Mutex<Rates>,
    connections: Arc<Seats>,
    store: Arc<Mutex<Store>>,
    streams: Streams,
}

/// Serves for ever. Without `tls` it speaks plain HTTP, and believes what a proxy on loopback says of its clients.
pub fn serve(listener: TcpListener, tls: Option<Tls>) -> Result<()> {
    let store = Arc::default();
    let relay = Arc::new(Relay {
        tls,
        assets: Assets::new(crate::page::FILES),
        rates: Mutex::default(),
        connections: Seats::new(limits::CONNECTIONS),
        streams: Streams::new(Arc::clone(&store)),
        store,
    });
    let caretaker = Arc::clone(&relay);
    spawn(move || caretaker.streams.tend_for_ever()).cannot("start the relay")?;

    loop {
        match listener.accept() {
            Ok((socket, peer)) => {
                let connection = Connection::new(Arc::clone(&relay), socket, peer.ip());
                if spawn(move || connection.serve()).is_err() {
                    relay.connections.evict_one();
                }
            }
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
            Err(_) => relay.free_a_descriptor(),
        }
    }
}

impl Relay {
    /// The system's limit on open files may be lower than ours. It is then shared out in the same way.
    fn free_a_descriptor(&self) {
        if self.streams.sweep(Instant::now()) > 0 {
            return;
        }
        let streams = self.streams.seats();
        let crowded =
            if streams.largest_share() > self.connections.largest_share() { streams } else { &self.connections };
        crowded.evict_one();
        // The evicted connection's thread needs a moment to close it, and an error that lasts must not spin.
        thread::sleep(Duration::from_millis(2));
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(drop)
}

/// One connection's panic must not take the others with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
