//! What the host runtime and the loader of the `process` back end share.
#![no_std]

pub mod budget;
pub mod control;
pub mod features;
pub mod linux;
pub mod seccomp;
pub mod sgx;
pub mod sockets;
pub mod switchboard;
pub mod text;
pub mod waiting;
