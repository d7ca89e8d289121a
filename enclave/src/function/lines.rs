//! The function's ends of the switchboard. The node says where each line leads, and may lie.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use cleave_boundary::switchboard::{End, Slot};
use cleave_cloud_wire::line::Line;
use cleave_cloud_wire::node::{Count, Direct, Notice, frame};
use cleave_cloud_wire::packet::Member;

use crate::start::platform;

const TO_NODE: usize = 0;

pub struct Lines {
    slots: &'static [Slot],
    own: &'static Slot,
    all: RefCell<Vec<Line>>,
    direct: RefCell<BTreeMap<Member, usize>>,
    /// An earlier run may have taken the news of what is on a new line.
    has_new_line: Cell<bool>,
    counts: [Cell<usize>; Count::KINDS],
}

impl Lines {
    pub fn new() -> Option<Self> {
        let layout = &platform().layout;
        // SAFETY: the platform keeps the whole channel mapped.
        let slots = unsafe { layout.switchboard(platform().channel) };
        let to_node = End::new(slots, layout.slot, layout.slot, 0)?;
        Some(Self {
            slots,
            own: slots.get(layout.slot)?,
            all: RefCell::new(vec![Line::new(to_node)]),
            direct: RefCell::default(),
            has_new_line: Cell::new(true),
            counts: Default::default(),
        })
    }

    pub fn add(&self, lines: &[Direct]) {
        let (mut all, own) = (self.all.borrow_mut(), platform().layout.slot);
        for it in lines {
            if let Some(end) = End::new(self.slots, it.line, own, it.mailbox) {
                self.direct.borrow_mut().insert(it.peer, all.len());
                all.push(Line::new(end));
            }
        }
        self.has_new_line.set(true);
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        self.own.has_news() || self.has_new_line.get()
    }

    pub fn collect(&self, messages: &mut Vec<Vec<u8>>) {
        let news = self.own.take_news() | if self.has_new_line.take() { !0 } else { 0 };
        for line in self.all.borrow_mut().iter_mut() {
            line.attend(news, platform(), messages);
        }
    }

    pub fn tell(&self, notice: &Notice<'_>) {
        self.all.borrow_mut()[TO_NODE].send(&frame(notice), platform());
    }

    /// Whether the node is far behind.
    pub fn is_crowded(&self) -> bool {
        self.all.borrow()[TO_NODE].is_crowded()
    }

    /// Replies are never dropped, as the peer's window bounds them.
    pub fn sender(&self, peer: Member) -> impl FnMut(&[u8]) {
        move |packet| {
            let position = self.direct.borrow().get(&peer).copied();
            let line = &mut self.all.borrow_mut()[position.unwrap_or(TO_NODE)];
            if !(line.is_crowded() && cleave_flows::is_for_callee(packet)) {
                line.send(packet, platform());
            }
        }
    }

    pub fn count(&self, which: Count) {
        let count = &self.counts[which as usize];
        count.update(|it| it + 1);
        self.own.set_count(which as usize, count.get());
    }
}
