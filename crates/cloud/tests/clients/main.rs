//! The real clients and credential chains against the strict stand-ins.

#![cfg(test)]

mod aws;
mod azure;
mod contract;
mod credentials;
mod gcp;
mod rig;
