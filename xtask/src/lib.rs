//! The part of the development tasks that tests need too.

pub mod generate;
pub mod workspace;
