//! Cloud functions.

mod build;
mod kubernetes;
mod manifest;
