//! Waiting for a person: the pure decision, what feeds it, and what each hook event makes of it.

pub mod alert;
mod courier;
pub mod decide;
pub mod dispatch;
pub mod errand;
mod lookout;
mod notification;
mod prompted;
pub mod reason;
pub mod registry;
pub mod run;
