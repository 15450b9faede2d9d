//! `earmark serve` as a server: its limits, certificates, leadership and life cycle, and the faults around it.
#![cfg(test)]

mod caller;
mod certificates;
mod faults;
mod leadership;
mod lifecycle;
mod limits;
mod manager;
mod reload;
mod tenant;
