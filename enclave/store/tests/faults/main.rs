//! The store on a host that crashes, fills up, and tampers.

mod host;

use std::collections::HashSet;
use std::rc::Rc;

use cleave_store::{BLOCK, Fault, Heap, Outcome, Store};
use fastrand::Rng;
use host::{Build, Contents, Disk, ENOSPC, Host, USUAL, contents};

const FILE: u32 = 0o100_600;
const NO_WITNESS: Build = Build {
    has_witness: false,
    ..USUAL
};

fn put(store: &mut Store, path: &str, offset: u64, bytes: &[u8]) -> Outcome {
    let file = store.find_or_make(path.as_bytes(), FILE)?;
    store.write_all(file, offset, bytes)
}

fn noise(rng: &mut Rng, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    rng.fill(&mut bytes);
    bytes
}

/// It fails only if the disk is full.
fn change_something(store: &mut Store, rng: &mut Rng) -> Outcome {
    let mut name = || format!("/{}/{}", rng.u8(..2), rng.u8(..3));
    let (path, other) = (name(), name());
    let outcome = match rng.u8(..9) {
        0 => store.remove(path.as_bytes(), false, &|_| false),
        1 => store.remove(path.as_bytes(), false, &|_| true),
        2 => store.rename(path.as_bytes(), other.as_bytes(), &|_| false),
        3 => (store.find(path.as_bytes())).and_then(|it| store.resize(it, rng.u64(..20_000))),
        4 => store.save(b"/mirror", &[&noise(rng, 5000), &noise(rng, 8)]),
        5 => put(store, &path, rng.u64(..400_000), &noise(rng, 10)),
        _ => put(
            store,
            &path,
            rng.u64(..9000),
            &noise(&mut rng.fork(), rng.usize(..20_000)),
        ),
    };
    outcome.or_else(|errno| if errno == 2 { Ok(()) } else { Err(errno) })
}

/// A commit, and how many of the host's steps there had been when it returned.
struct Commit {
    contents: Rc<Contents>,
    steps: usize,
    is_synced: bool,
}

/// From first creation on, through transactions, a reseal and an upgrade.
fn live(host: &Host, mut build: Build, rng: &mut Rng) -> Vec<Commit> {
    let mut store = host.open(build).unwrap();
    let mut commits = vec![Commit {
        contents: Rc::default(),
        steps: 0,
        is_synced: true,
    }];
    for round in 0..30 {
        let is_synced = round % 3 != 1;
        if is_synced {
            store.begin().unwrap();
            (0..3)
                .try_for_each(|_| change_something(&mut store, rng))
                .unwrap();
            if round == 6 {
                store.abort().unwrap();
                assert!(contents(&mut store).unwrap() == *commits.last().unwrap().contents);
                continue;
            }
            store.end().unwrap();
        } else {
            put(&mut store, "/unsynced", rng.u64(..9000), &noise(rng, 6000)).unwrap();
            store.commit().unwrap();
        }
        let steps = host.0.borrow().history.as_ref().unwrap().len();
        commits.push(Commit {
            contents: contents(&mut store).unwrap().into(),
            steps,
            is_synced,
        });
        if round == 4 {
            store.reseal().unwrap();
        } else if round == 7 {
            build.version += 1;
            store = host.open(build).unwrap();
        }
    }
    commits
}

/// Returns which of the commits from `first` on the disk shows. After a power cut during the recovery
/// it may be any of them. The store must also go on working.
fn reopen(disk: Disk, build: Build, durable: &[Commit], first: usize, rng: &mut Rng) -> usize {
    let host = Host::with(disk, rng.u64(..));
    host.0.borrow_mut().history = Some(vec![host.disk()]);
    let mut store = host.open(build).unwrap();
    let recovery = host.0.borrow_mut().history.take().unwrap();
    let mut found = contents(&mut store).unwrap();
    let which = durable[first..]
        .iter()
        .position(|it| *it.contents == found)
        .expect("it is one of them");

    let again = Host::with(
        recovery[rng.usize(..recovery.len())].after_power_cut(rng),
        rng.u64(..),
    );
    let found_again = contents(&mut again.open(build).unwrap()).unwrap();
    assert!(
        durable.iter().any(|it| *it.contents == found_again),
        "a crash during recovery lost a commit"
    );

    found.insert("/later".into(), noise(rng, 3 * BLOCK));
    put(&mut store, "/later", 0, &found["/later"])
        .and_then(|()| store.sync())
        .unwrap();
    let host = Host::with(host.disk().after_power_cut(rng), rng.u64(..));
    assert!(contents(&mut host.open(build).unwrap()).unwrap() == found);
    which
}

fn stop_at_every_step(build: Build, seed: u64) {
    let (host, rng) = (Host::with(Disk::default(), seed), &mut Rng::with_seed(seed));
    host.0.borrow_mut().history = Some(vec![Disk::default()]);
    let commits = live(&host, build, rng);
    let history = host.0.borrow_mut().history.take().unwrap();
    let (later, mut seen) = (
        Build {
            version: 2,
            ..build
        },
        HashSet::new(),
    );
    for step in 1..history.len() {
        let done = commits.iter().rposition(|it| it.steps <= step).unwrap();
        let synced = commits[..=done]
            .iter()
            .rposition(|it| it.is_synced)
            .unwrap();
        let end = commits.len().min(done + 2);
        let killed = history[step].killed_since(&history[step - 1], rng);
        seen.insert(reopen(
            killed,
            later,
            &commits[synced..end],
            done - synced,
            rng,
        ));
        for _ in 0..2 {
            reopen(
                history[step].after_power_cut(rng),
                later,
                &commits[synced..end],
                0,
                rng,
            );
        }
    }
    assert!(history.len() > 200);
    assert_eq!(
        seen.len(),
        2,
        "both the last commit and the next have been seen"
    );
}

#[test]
fn a_stop_at_any_step_leaves_the_last_commit_or_the_next() {
    stop_at_every_step(USUAL, 1);
}

#[test]
fn so_it_does_without_a_witness() {
    stop_at_every_step(NO_WITNESS, 2);
}

#[test]
#[ignore = "a long run, for `make test-full`"]
fn so_it_does_with_many_seeds() {
    (3..40)
        .for_each(|seed| stop_at_every_step([USUAL, NO_WITNESS][usize::from(seed % 2 == 0)], seed));
}

#[test]
fn a_full_disk_loses_nothing_and_can_be_emptied() {
    for most in (0..300).step_by(7) {
        let (host, rng) = (Host::default(), &mut Rng::with_seed(most.into()));
        host.0.borrow_mut().most_blocks = Some(most);
        let (mut store, mut kept) = (host.open(USUAL).unwrap(), Contents::new());
        for number in 0.. {
            let (path, bytes) = (format!("/{number}"), noise(rng, 20_000));
            match store.atomically(|store| put(store, &path, 0, &bytes)) {
                Ok(()) => kept.insert(path, bytes),
                Err(ENOSPC) => break,
                Err(errno) => panic!("{errno}"),
            };
        }
        assert!(contents(&mut store).unwrap() == kept);
        let crashed = Host::with(host.disk().after_power_cut(rng), 1);
        assert!(contents(&mut crashed.open(USUAL).unwrap()).unwrap() == kept);

        for path in kept.keys() {
            store
                .remove(path.as_bytes(), false, &|_| false)
                .and_then(|()| store.commit())
                .unwrap();
        }
        if kept.len() > 2 {
            put(&mut store, "/again", 0, &[1; 20_000]).unwrap();
        }
    }
}

#[test]
fn a_transaction_that_has_half_failed_cannot_be_committed() {
    const ECANCELED: u32 = 125;
    let host = Host::default();
    host.0.borrow_mut().most_blocks = Some(400);
    let mut store = host.open(USUAL).unwrap();
    store.begin().unwrap();
    assert_eq!(
        put(&mut store, "/large", 0, &vec![1; 400 * BLOCK]),
        Err(ENOSPC)
    );
    assert_eq!(store.end(), Err(ECANCELED));
    assert!(contents(&mut store).unwrap().is_empty());
}

#[test]
fn small_commits_of_a_large_store_outlast_power_cuts() {
    let (mut host, rng) = (Host::default(), &mut Rng::with_seed(1));
    let mut store = host.open(USUAL).unwrap();
    store
        .atomically(|store| put(store, "/large", 0, &vec![1; 1100 * BLOCK]))
        .unwrap();
    for _ in 0..40 {
        for _ in 0..10 {
            store
                .atomically(|store| change_something(store, rng))
                .unwrap();
        }
        let mut allowed = vec![contents(&mut store).unwrap()];
        for _ in 0..3 {
            put(&mut store, "/large", rng.u64(..1 << 22), b"unsynced")
                .and_then(|()| store.commit())
                .unwrap();
            allowed.push(contents(&mut store).unwrap());
        }
        host = Host::with(host.disk().after_power_cut(rng), rng.u64(..));
        store = host.open(USUAL).unwrap();
        assert!(allowed.contains(&contents(&mut store).unwrap()));
    }
    assert!(host.disk().store.cached.len() < 2000);
}

#[test]
fn freed_blocks_are_used_again_through_crashes() {
    let (mut host, rng) = (Host::default(), &mut Rng::with_seed(1));
    let (mut sizes, mut last) = (Vec::new(), Vec::new());
    for round in 0..12 {
        let mut store = host.open(USUAL).unwrap();
        assert!(
            contents(&mut store)
                .unwrap()
                .into_values()
                .flatten()
                .eq(last)
        );
        last = vec![round; 1500 * BLOCK];
        store
            .atomically(|store| put(store, "/large", 0, &last))
            .unwrap();
        put(&mut store, "/large", 0, &vec![!0; 700 * BLOCK]).unwrap();
        host = Host::with(host.disk().after_power_cut(rng), rng.u64(..));
        sizes.push(host.disk().store.cached.len());
    }
    assert!(sizes[11] < 4200 && sizes[11] == sizes[5], "{sizes:?}");
}

/// The disk after each of some durable commits, and what the last holds.
fn versions(build: Build) -> (Vec<Disk>, Contents) {
    let (host, rng) = (Host::default(), &mut Rng::with_seed(5));
    let mut store = host.open(build).unwrap();
    let disks = Vec::from_iter((0..5).map(|_| {
        store
            .atomically(|it| (0..6).try_for_each(|_| change_something(it, rng)))
            .unwrap();
        host.disk()
    }));
    (disks, contents(&mut store).unwrap())
}

#[test]
fn no_change_to_any_block_shows_other_contents() {
    for build in [USUAL, NO_WITNESS] {
        let (disks, expected) = versions(build);
        let (last, mut refusals) = (&disks[4], 0);
        let blocks = &last.store.cached;
        for place in 0..blocks.len() {
            for kind in 0..4 {
                let mut disk = last.clone();
                match kind {
                    0 => Rc::make_mut(&mut disk.store.cached[place])[place * 37 % 3000] ^= 1,
                    1 => disk.store.cached.swap(place, (place + 1) % blocks.len()),
                    2 => {
                        disk.store.cached[place] = disks[3]
                            .store
                            .cached
                            .get(place)
                            .unwrap_or(&blocks[0])
                            .clone()
                    }
                    // Without a witness, an empty file is a rollback of the whole.
                    _ => disk
                        .store
                        .cached
                        .truncate(place.max((!build.has_witness).into())),
                }
                match Host::with(disk, 1)
                    .open(build)
                    .map(|mut it| contents(&mut it))
                {
                    Ok(Ok(found)) => assert!(found == expected && kind != 3, "{place}, {kind}"),
                    _ => refusals += usize::from(kind == 0),
                }
            }
        }
        assert!(refusals > 10);
    }
}

#[test]
fn only_a_witness_notices_that_all_of_it_is_old() {
    for build in [USUAL, NO_WITNESS] {
        let (disks, _) = versions(build);
        let old = Disk {
            record: disks[4].record.clone(),
            ..disks[3].clone()
        };
        let fault = Host::with(old, 1).open(build).err();
        assert_eq!(
            fault,
            build.has_witness.then_some(Fault::RolledBack {
                found: 5,
                witnessed: 6
            })
        );
    }
}

#[test]
fn commits_that_were_given_up_cannot_come_back() {
    let (disks, _) = versions(USUAL);
    let first = Host::with(disks[4].clone(), 1);
    let mut store = first.open(USUAL).unwrap();
    (0..9)
        .try_for_each(|it| put(&mut store, "/x", 0, &[it]).and_then(|()| store.commit()))
        .unwrap();

    let second = Host::with(disks[4].clone(), 2);
    second
        .open(USUAL)
        .unwrap()
        .atomically(|it| put(it, "/x", 0, b"acknowledged"))
        .unwrap();
    first.0.borrow_mut().disk.record = second.disk().record;
    assert!(matches!(first.open(USUAL), Err(Fault::RolledBack { .. })));
    assert!(store.sync().is_err() && store.fault() == Some(Fault::Forked));
}

#[test]
fn the_same_change_after_a_rollback_has_other_ciphertext() {
    let (disks, _) = versions(NO_WITNESS);
    let written = [1, 2].map(|seed| {
        let host = Host::with(disks[4].clone(), seed);
        host.open(NO_WITNESS)
            .unwrap()
            .atomically(|it| put(it, "/zeros", 0, &[0; 9 * BLOCK]))
            .unwrap();
        let blocks = host.disk().store.cached.into_iter().skip(3);
        Vec::from_iter(
            blocks.filter(|it| !disks[4].store.cached.contains(it) && **it != [0; BLOCK]),
        )
    });
    let starts = HashSet::<_>::from_iter(written.iter().flatten().map(|it| it[..16].to_vec()));
    assert!(starts.len() >= 18 && starts.len() == written.concat().len());
}

#[test]
fn an_old_key_opens_nothing_after_a_reseal_or_once_it_is_destroyed() {
    let ends: [fn(&mut Store) -> Outcome; 2] = [Store::reseal, Store::destroy];
    for end in ends {
        let (disks, _) = versions(USUAL);
        let host = Host::with(disks[4].clone(), 1);
        end(&mut host.open(USUAL).unwrap()).unwrap();
        assert!(host.open(USUAL).is_ok());
        host.0.borrow_mut().disk.store = disks[4].store.clone();
        assert_eq!(host.open(USUAL).err(), Some(Fault::Unknown));
    }
}

#[test]
fn a_witness_that_falls_silent_costs_no_commit() {
    for does_as_asked in [false, true] {
        let host = Host::with(versions(USUAL).0.remove(4), 1);
        let mut store = host.open(USUAL).unwrap();
        host.0.borrow_mut().witness_is_silent = Some(does_as_asked);
        for _ in 0..4 {
            assert!(
                put(&mut store, "/x", 0, b"new")
                    .and_then(|()| store.sync())
                    .is_err()
            );
            assert!(Host::with(host.disk(), 2).open(USUAL).is_ok());
        }
        host.0.borrow_mut().witness_is_silent = None;
        store.sync().unwrap();
        assert_eq!(
            contents(&mut host.open(USUAL).unwrap()).unwrap()["/x"],
            b"new"
        );
    }
}

#[test]
fn a_heap_agrees_with_a_map() {
    let (host, rng) = (Host::default(), &mut Rng::with_seed(1));
    let (mut store, mut live) = (host.open(USUAL).unwrap(), Vec::<(u64, Vec<u8>)>::new());
    for round in 0..60 {
        let (heap, before) = (Heap::open(&mut store, b"/heap").unwrap(), live.clone());
        store.begin().unwrap();
        for _ in 0..10 {
            if rng.bool() && !live.is_empty() {
                let (reference, _) = live.swap_remove(rng.usize(..live.len()));
                heap.free(&mut store, reference).unwrap();
                assert!(heap.free(&mut store, reference).is_err());
            } else {
                let size = rng.usize(..1 << 15) >> rng.u32(..15);
                let (reference, mut bytes) = (
                    heap.allocate(&mut store, size as u64).unwrap(),
                    noise(rng, size),
                );
                heap.write(&mut store, reference, 0, &bytes[..size / 2])
                    .unwrap();
                assert!(heap.write(&mut store, reference, 1, &bytes).is_err());
                bytes[size / 2..].fill(0);
                live.push((reference, bytes));
            }
        }
        match round % 4 {
            0 => (live, ()) = (before, store.abort().unwrap()),
            1 => (live, store) = (before, host.open(USUAL).unwrap()),
            _ => store.end().unwrap(),
        }
        for (reference, expected) in &live {
            let mut found = vec![1; expected.len()];
            heap.read(&mut store, *reference, 0, &mut found).unwrap();
            assert!(found == *expected);
        }
    }
}
