//! calls.c again in Rust, and kernels that use its standard library and a crate inside an enclave.
//! It answers as `programs/worker.h` does.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::io;
use std::time::Instant;

use cleave::{Secret, classify, declassify};
use ed25519_dalek::{Signer, SigningKey};

cleave::color!(Vault);

const ITEMS: usize = 4096;

fn next_random(state: u64) -> u64 {
    state
        .wrapping_mul(6_364_136_223_846_793_005)
        .wrapping_add(1_442_695_040_888_963_407)
}

/// `amount` is in host memory, or the enclave could work out each argument itself and run ahead.
fn calls(waits: bool, count: u64, amount: &mut u64) -> u64 {
    let mut total = Secret::<u64, Vault>::new(0);
    let mut expected = 0;
    if waits {
        for _ in 0..count {
            expected += *amount;
            *total += classify(*amount);
            *amount = declassify(*total) % 8 + 1;
        }
    } else {
        for turn in 0..count {
            *amount = turn;
            expected += turn;
            *total += classify(*amount);
        }
    }
    assert_eq!(declassify(*total), expected, "a call was lost");
    0
}

fn sort(mut state: u64) -> u64 {
    let next = |_| {
        state = next_random(state);
        state
    };
    let mut numbers: Vec<_> = (0..ITEMS).map(next).collect();
    numbers.sort_unstable();
    numbers[ITEMS / 2]
}

fn words(mut state: u64) -> u64 {
    let mut counts = BTreeMap::<String, u64>::new();
    for _ in 0..ITEMS {
        state = next_random(state);
        *counts.entry(format!("word {}", state >> 54)).or_default() += 1;
    }
    let weigh = |(word, count): (&String, &u64)| word.len() as u64 * count;
    state.wrapping_add(counts.iter().map(weigh).sum())
}

fn hash(mut state: u64) -> u64 {
    let mut sums = HashMap::<u64, u64>::new();
    for _ in 0..ITEMS {
        state = next_random(state);
        *sums.entry(state >> 53).or_default() ^= state;
    }
    sums.values().fold(state, |all, sum| all.wrapping_add(*sum))
}

fn sign(state: u64) -> u64 {
    let mut seed = [0; 32];
    seed[..8].copy_from_slice(&state.to_le_bytes());
    let signature = SigningKey::from_bytes(&seed).sign(&seed).to_bytes();
    (signature.iter()).fold(state, |all, &byte| all.rotate_left(5) ^ u64::from(byte))
}

fn repeat(kernel: fn(u64) -> u64, count: u64, seed: &mut Secret<u64, Vault>) -> u64 {
    for _ in 0..classify(count) {
        **seed = kernel(**seed);
    }
    declassify(**seed)
}

fn run_case(name: &str, count: u64, seed: &mut Secret<u64, Vault>, amount: &mut u64) -> u64 {
    match name {
        "reply" | "batched" => calls(name == "reply", count, amount),
        "sort" => repeat(sort, count, seed),
        "words" => repeat(words, count, seed),
        "hash" => repeat(hash, count, seed),
        "sign" => repeat(sign, count, seed),
        _ => panic!("unknown case"),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut seed, mut amount) = (Secret::new(1), 0);
    for line in io::stdin().lines() {
        let line = line?;
        let [name, warm_up, count] = line.split(' ').collect::<Vec<_>>()[..] else {
            return Err("a request is CASE WARM_UP COUNT".into());
        };
        let (warm_up, count) = (warm_up.parse()?, count.parse::<u32>()?);
        // Nobody waits for a release that is not used, so the warm-up would run on into the sample.
        black_box(run_case(name, warm_up, &mut seed, &mut amount));
        let start = Instant::now();
        let checksum = run_case(name, count.into(), &mut seed, &mut amount);
        let each = start.elapsed().as_secs_f64() * 1e9 / f64::from(count);
        println!("{each:.3} {checksum}");
    }
    Ok(())
}
