//! The keys of links, by local attestation.
//!
//! At the start each enclave offers each of its peers a new X25519 key, in a report that only that
//! peer can check. It accepts an offer only from the measurement that its table of peers gives, so
//! who signed the two does not matter.

use core::cell::Cell;

use cleave_boundary::channel::MAX_ENCLAVES;
use cleave_boundary::platform::{LinkKey, Stop};
use cleave_sealing::aes::Aes128Enc;
use cleave_sgx::gate::{Exit, OFFER_BYTES, Offer};
use cleave_sgx::measure::{Measurement, Unfinished};
use cleave_sgx::pages::Form;
use cmac::{Cmac, KeyInit, Mac};
use sgx_isa::{Keyname, Keyrequest, Report, Targetinfo};
use sha2::{Digest, Sha256};
use x25519_dalek::{X25519_BASEPOINT_BYTES, x25519};

use super::{gate, instructions, outside};
use crate::start::{address, config, platform};
use crate::{Local, stop};

/// No other report of an enclave's starts its data with this.
const PURPOSE: &[u8; 32] = b"Cleave: key for a link, form 1\0\0";

static SECRET: Local<Cell<[u8; 32]>> = Local(Cell::new([0; 32]));
static OFFERS: Local<Cell<&[Offer]>> = Local(Cell::new(&[]));

fn measurement_of(peer: usize) -> Measurement {
    let table = Form::of(config()).table(config());
    let start = core::ptr::with_exposed_provenance(address(table.start));
    // SAFETY: those pages are the enclave's, and read-only.
    let table = unsafe { core::slice::from_raw_parts(start, table.size) };
    let entry = &table[peer * size_of::<Unfinished>()..][..size_of::<Unfinished>()];
    bytemuck::pod_read_unaligned::<Unfinished>(entry).finish(table)
}

/// The image builder has the first executor call this, if the image has links. It returns whether
/// the loader's offers lie outside.
#[unsafe(no_mangle)]
extern "C" fn cleave_sgx_make_offers(offers: usize, enclaves: usize) -> bool {
    let Some(offers) = outside::<Offer>(offers, enclaves * enclaves) else {
        return false;
    };
    OFFERS.set(offers);
    let mut secret = [0; 32];
    // SAFETY: that is its size.
    if !unsafe { super::random(secret.as_mut_ptr(), secret.len()) } {
        super::stop(Stop::NoRandomness);
    }
    SECRET.set(secret);
    let mut data = [0; 64];
    data[..32].copy_from_slice(PURPOSE);
    data[32..].copy_from_slice(&x25519(secret, X25519_BASEPOINT_BYTES));
    // With this enclave's own attributes, so a debug enclave and another cannot be linked.
    let mut target = Targetinfo::from(instructions::own_report());
    for peer in (0..enclaves.min(MAX_ENCLAVES)).filter(|&peer| config().is_linked_to(peer)) {
        target.measurement = measurement_of(peer);
        offers[config().index * enclaves + peer]
            .leave(instructions::report(&target, data).as_ref());
    }
    true
}

/// Call it once for each peer.
pub fn key(peer: usize) -> LinkKey {
    let offer = &OFFERS.get()[peer * platform().layout.enclaves + config().index];
    let mut bytes = [0; OFFER_BYTES];
    while !offer.take(&mut bytes) {
        gate::leave(Exit::Relax, 0, 0);
    }
    let report = Report::try_copy_from(&bytes).filter(|report| is_from(peer, report));
    let theirs = report.and_then(|report| report.reportdata[32..].try_into().ok());
    let shared = x25519(
        SECRET.get(),
        theirs.unwrap_or_else(|| stop(Stop::BrokenLink)),
    );
    let pair = [peer.min(config().index), peer.max(config().index)].map(usize::to_le_bytes);
    let digest = Sha256::new()
        .chain_update(PURPOSE)
        .chain_update(pair.as_flattened());
    let mut key = LinkKey::default();
    key.copy_from_slice(&digest.chain_update(shared).finalize()[..size_of::<LinkKey>()]);
    key
}

fn is_from(peer: usize, report: &Report) -> bool {
    let request = Keyrequest {
        keyname: Keyname::Report as u16,
        keyid: report.keyid,
        ..Keyrequest::default()
    };
    let is_authentic = instructions::key(&request).is_some_and(|key| {
        let mac = Cmac::<Aes128Enc>::new(&key.into()).chain_update(report.mac_data());
        mac.verify_slice(&report.mac).is_ok()
    });
    is_authentic
        && report.mrenclave == measurement_of(peer)
        && report.attributes == instructions::own_report().attributes
        && report.reportdata.starts_with(PURPOSE)
}
