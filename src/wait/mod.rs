//! Waiting for a person: the pure decision, what feeds it, and what each hook event makes of it.

mod alarm;
pub mod alert;
mod courier;
pub mod decide;
pub mod dispatch;
pub mod errand;
pub mod finished;
mod first_alerts;
mod lookout;
mod notification;
pub mod plan;
mod prompted;
pub mod reason;
pub mod registry;
mod run;
