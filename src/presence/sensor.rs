//! Makes a source safe to ask: one that hangs holds up a thread of its own, and nothing else.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use super::sample::Sample;
use super::watcher::{Cue, Watcher};
use crate::error::{Context, Error, Result};

/// A person reading a report would rather wait than be told of a fault that is only load.
const REPORT_PATIENCE: Duration = Duration::from_secs(2);
/// How often a source is read during a wait, when nothing calls for haste.
pub const INTERVAL: Duration = Duration::from_secs(1);

pub trait Source: Send + 'static {
    fn name(&self) -> &'static str;
    /// How long a hook waits for an answer. `None` for a source that cannot hang, which is read with no thread.
    fn patience(&self) -> Option<Duration>;
    /// What to do when it fails.
    fn hint(&self) -> &'static str;
    fn read(&mut self) -> Result<Sample>;

    fn cue(&self) -> Option<Box<dyn Cue>> {
        None
    }
}

pub struct Sensor {
    pub name: &'static str,
    patience: Option<Duration>,
    hint: &'static str,
    source: Arc<Mutex<dyn Source>>,
    /// Set while a thread waits for the source, so that no more pile up behind it.
    asking: Arc<AtomicBool>,
    baseline: Mutex<Option<Sample>>,
}

impl Sensor {
    pub fn new(source: impl Source) -> Self {
        Self {
            name: source.name(),
            patience: source.patience(),
            hint: source.hint(),
            source: Arc::new(Mutex::new(source)),
            asking: Arc::default(),
            baseline: Mutex::default(),
        }
    }

    pub fn read(&self) -> Result<Sample> {
        self.read_within(self.patience)
    }

    pub fn read_patiently(&self) -> Result<Sample> {
        self.read_within(self.patience.map(|_| REPORT_PATIENCE)).map_err(|error| error.hint(self.hint))
    }

    fn read_within(&self, patience: Option<Duration>) -> Result<Sample> {
        let Some(patience) = patience else { return lock(&self.source).read() };
        let (sender, answer) = mpsc::channel();
        if !self.asking.swap(true, Ordering::AcqRel) {
            let (source, asking) = (self.source.clone(), self.asking.clone());
            let ask = move || {
                let sample = lock(&source).read();
                asking.store(false, Ordering::Release);
                let _ = sender.send(sample);
            };
            let thread = thread::Builder::new().spawn(ask);
            thread.inspect_err(|_| self.asking.store(false, Ordering::Release)).cannot("start a thread")?;
            if let Ok(sample) = answer.recv_timeout(patience) {
                return sample;
            }
        }
        Err(Error::new(format!("cannot ask {}: it does not respond", self.name)))
    }

    /// Sets the reading that `watch` will start from.
    pub fn set_baseline(&self, sample: Sample) {
        *lock(&self.baseline) = Some(sample);
    }

    pub fn watch(&self, urgent: bool, on_input: Box<dyn Fn(Duration) + Send>) {
        let read_now = || if self.patience.is_none() { self.read().ok() } else { None };
        let earlier = lock(&self.baseline).or_else(read_now).unwrap_or_else(Sample::unread);
        let watcher = Watcher { source: self.source.clone(), earlier, urgent, on_input };
        let _ = thread::Builder::new().spawn(|| watcher.run());
    }
}

pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
