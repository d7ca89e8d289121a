//! The runtime that is linked into the user's program.
//!
//! Once the program has started, this code takes no lock and calls no allocator, so an entry may be
//! started from a signal handler that has interrupted it. Explicit messages and backtraces do both.
#![cfg(not(test))]
#![no_std]

extern crate alloc;

mod abi;
mod activation;
mod backend;
mod backtrace;
mod connection;
mod deadline;
mod fatal;
mod faults;
mod function;
mod guest;
mod mail;
mod outbox;
mod pool;
mod profile;
mod program;
mod regrow;
mod script;
mod sizing;
mod stats;
mod system;
mod text;
mod thread;
mod workers;
