//! The one error type: what was attempted, why it failed, and what to do about it.

use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq)]
pub struct Error {
    message: String,
    pub hint: Option<String>,
    /// The command was called wrongly, which has an exit code of its own.
    pub wrong_call: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, wrong_call: false }
    }

    pub fn wrong_call(message: impl Into<String>) -> Self {
        Self::new(message).into_wrong_call()
    }

    pub fn into_wrong_call(self) -> Self {
        Self { wrong_call: true, ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Says where it happened, or during what.
    pub fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl From<lexopt::Error> for Error {
    fn from(error: lexopt::Error) -> Self {
        Self::wrong_call(error.to_string())
    }
}

pub trait Context<T> {
    /// Words a failure as "cannot ACTION: CAUSE".
    fn cannot(self, action: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, action: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(format!("cannot {action}: {cause}")))
    }
}
