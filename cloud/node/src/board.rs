//! The node's side of an application's switchboard. Slot `n + 1` is that of its `n`th local member.

use std::fs::File;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cleave_boundary::bell::Ticket;
use cleave_boundary::patience::Patience;
use cleave_boundary::switchboard::{End, Slot};
use cleave_cloud_wire::line::Line;
use cleave_cloud_wire::node::Count;
use cleave_loader::waiting::Futex;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
use tokio::sync::Notify;

/// How long the node waits awake for a member's answer. That saves waking two of its threads in turn.
const LINGER: Duration = Duration::from_micros(30);

/// Each wait in vain doubles the number that are then left out, up to this.
const MOST_SKIPS: u32 = 64;

/// No reference to the mapping leaves this module.
struct Mapping {
    slots: &'static [Slot],
    is_closed: AtomicBool,
    /// What the listening thread has taken from the node's mailbox.
    news: AtomicUsize,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let start = NonNull::from(self.slots).cast().as_ptr();
        // SAFETY: the board, whose lines refer to it, and the thread have both gone.
        let _ = unsafe { munmap(start, size_of_val(self.slots)) };
    }
}

pub struct Board {
    lines: Vec<Line>,
    mapping: Arc<Mapping>,
    file: File,
    bell: Arc<Notify>,
    /// From a `send` until the next `collect`, members' news does not wake the listening thread.
    muffled: Option<Ticket>,
    skips: u32,
    skips_left: u32,
}

impl Board {
    /// `bell` is notified whenever there is something for [`Self::collect`].
    pub fn new(members: usize, slots: usize, bell: Arc<Notify>) -> Result<Self> {
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let (file, size) = (
            File::from(memfd_create("cleave-switchboard", flags)?),
            slots * size_of::<Slot>(),
        );
        file.set_len(size as u64)?;
        // A function's host must not make the node fault.
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW)?;
        // SAFETY: the mapping is new, and any contents are valid for its atomic words.
        let slots = unsafe {
            let start = mmap(
                null_mut(),
                size,
                ProtFlags::READ | ProtFlags::WRITE,
                MapFlags::SHARED,
                &file,
                0,
            )?;
            std::slice::from_raw_parts(start.cast(), slots)
        };
        let mapping = Arc::new(Mapping {
            slots,
            is_closed: false.into(),
            news: 0.into(),
        });
        let lines = (0..members).map(|it| mapping.line(it)).collect();
        let (shared, listeners_bell) = (mapping.clone(), bell.clone());
        let listener = std::thread::Builder::new().spawn(move || shared.listen(&listeners_bell));
        listener.context("cannot start a thread")?;
        Ok(Self {
            lines,
            mapping,
            file,
            bell,
            muffled: None,
            skips: 0,
            skips_left: 0,
        })
    }

    /// For a member's host.
    pub fn file(&self) -> std::io::Result<File> {
        self.file.try_clone()
    }

    /// Before each run of a member.
    pub fn reset(&mut self, member: usize) {
        self.mapping.slots[member + 1].clear();
        self.lines[member] = self.mapping.line(member);
    }

    pub fn send(&mut self, member: usize, message: &[u8]) {
        if self.muffled.is_none() {
            self.muffled = Some(Futex::muffle(self.mapping.slots[0].bell()));
            self.bell.notify_one();
        }
        self.lines[member].send(message, &Futex);
    }

    fn linger(&mut self) {
        let (mapping, start) = (&self.mapping, Instant::now());
        let has_news = || mapping.slots[0].has_news() || mapping.news.load(SeqCst) != 0;
        if let Some(left) = self.skips_left.checked_sub(1) {
            self.skips_left = left;
            return;
        }
        while !has_news() && start.elapsed() < LINGER {
            std::thread::yield_now();
        }
        self.skips = if has_news() {
            0
        } else {
            (2 * self.skips).clamp(1, MOST_SKIPS)
        };
        self.skips_left = self.skips;
    }

    fn unmuffle(&mut self) {
        if let Some(ticket) = self.muffled.take() {
            Futex::unmuffle(self.mapping.slots[0].bell(), ticket);
        }
    }

    pub fn is_crowded(&self, member: usize) -> bool {
        self.lines[member].is_crowded()
    }

    /// What has come, each with its member.
    pub fn collect(&mut self) -> Vec<(usize, Vec<u8>)> {
        if self.muffled.is_some() {
            self.linger();
            self.unmuffle();
        }
        let news = self.mapping.news.swap(0, SeqCst) | self.mapping.slots[0].take_news();
        let (mut all, mut messages) = (Vec::new(), Vec::new());
        for (member, line) in self.lines.iter_mut().enumerate() {
            line.attend(news, &Futex, &mut messages);
            all.extend(messages.drain(..).map(|it| (member, it)));
        }
        all
    }

    /// Makes the next [`Self::collect`] look at every line.
    pub fn suspect_news(&self) {
        self.mapping.news.store(!0, SeqCst);
    }

    /// In the member's latest run.
    pub fn count(&self, member: usize, which: Count) -> usize {
        self.mapping.slots[member + 1].count(which as usize)
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.unmuffle();
        self.mapping.is_closed.store(true, SeqCst);
        self.mapping.slots[0].bell().ring(&Futex);
    }
}

impl Mapping {
    fn line(&self, member: usize) -> Line {
        Line::new(End::new(self.slots, member + 1, 0, member + 1).expect("each member has a slot"))
    }

    /// The cores are for the functions, so this never spins.
    fn listen(&self, bell: &Notify) {
        let (own, patience) = (&self.slots[0], Patience::fixed(false));
        while !self.is_closed.load(SeqCst) {
            own.bell().wait(&patience, &Futex, || {
                own.has_news() || self.is_closed.load(SeqCst)
            });
            self.news.fetch_or(own.take_news(), SeqCst);
            bell.notify_one();
        }
    }
}
