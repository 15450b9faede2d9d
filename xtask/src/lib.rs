//! The part of the development tasks that tests need too.

pub mod chart;
pub mod generate;
mod kinds;
pub mod krew;
mod olm;
pub mod release;
pub mod stamp;
mod view;
pub mod workspace;
