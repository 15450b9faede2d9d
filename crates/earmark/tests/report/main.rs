//! `earmark report`, and the recipes of the manual, on a real API server.
#![cfg(test)]

mod clusters;
mod figures;
mod hostile_names;
mod recipes;
mod scene;
