//! Cloud functions.

mod build;
mod manifest;
