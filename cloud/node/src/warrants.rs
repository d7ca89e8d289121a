//! Which commands a node takes: those that an owner whom it knows has signed, just now, and for once.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cleave_cloud_wire::charter::KeyHash;
use cleave_cloud_wire::{decode, encode};
use cleave_flows::signed;

use crate::protocol::Warrant;

const LIFETIME: Duration = Duration::from_secs(60);

pub struct Warrants {
    owners: Vec<KeyHash>,
    run: [u8; 16],
    start: Instant,
    /// The nonce of each that has been taken and is still fresh, with the time of its challenge.
    used: HashMap<[u8; 16], Duration>,
}

impl Warrants {
    pub fn new(owners: Vec<KeyHash>) -> Result<Self> {
        let mut run = [0; 16];
        getrandom::fill(&mut run)?;
        Ok(Self {
            owners,
            run,
            start: Instant::now(),
            used: HashMap::new(),
        })
    }

    /// Nothing is kept of it, so strangers cannot use up anything by asking.
    pub fn challenge(&self) -> Vec<u8> {
        encode(&(self.run, self.start.elapsed()))
    }

    /// Returns its signer.
    pub fn take(&mut self, warrant: &Warrant) -> Result<KeyHash> {
        let owner = signed::signer(&warrant.signature, &warrant.signed())
            .context("the command's signature is wrong")?;
        ensure!(
            self.owners.contains(&owner),
            "the node was not started with --owner {}",
            hex::encode(owner)
        );
        let now = self.start.elapsed();
        let is_fresh = |time: &Duration| now.checked_sub(*time).is_some_and(|age| age < LIFETIME);
        self.used.retain(|_, time| is_fresh(time));
        let challenge = decode::<([u8; 16], Duration)>(&warrant.challenge);
        let is_new = challenge.is_some_and(|(run, time)| {
            run == self.run && is_fresh(&time) && self.used.insert(warrant.nonce, time).is_none()
        });
        ensure!(is_new, "the command is stale, or has been given before");
        Ok(owner)
    }
}
