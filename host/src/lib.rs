//! The runtime that is linked into the user's program.
//!
//! Once the program has started, this code takes no lock and calls no allocator, so an entry may be
//! started from a signal handler that has interrupted it.
#![cfg(not(test))]
#![no_std]

mod abi;
mod activation;
mod backend;
mod connection;
mod fatal;
mod outbox;
mod pool;
mod program;
mod regrow;
mod stats;
mod system;
mod text;
mod thread;
