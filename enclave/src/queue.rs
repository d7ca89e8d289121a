//! Lists of fibers, which need no memory of their own.

use core::cell::Cell;

use crate::fiber::Fiber;

pub type Slot = Cell<Option<&'static Fiber>>;

/// A fiber's successor in a queue of each kind. All zeros is a fiber that is in none.
pub struct Successors([Slot; 2]);

/// Fibers in order of arrival. A fiber is in at most one queue of each `KIND`.
pub struct Queue<const KIND: usize> {
    first: Slot,
    last: Slot,
}

impl<const KIND: usize> Queue<KIND> {
    pub const fn new() -> Self {
        Self {
            first: Cell::new(None),
            last: Cell::new(None),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    fn after(&self, fiber: Option<&'static Fiber>) -> &Slot {
        fiber.map_or(&self.first, |fiber| &fiber.queued.0[KIND])
    }

    pub fn push(&self, fiber: &'static Fiber) {
        self.after(self.last.replace(Some(fiber))).set(Some(fiber));
    }

    pub fn take_first(&self, wanted: impl Fn(&Fiber) -> bool) -> Option<&'static Fiber> {
        let mut previous = None;
        loop {
            let fiber = self.after(previous).get()?;
            if wanted(fiber) {
                self.after(previous).set(fiber.queued.0[KIND].take());
                if is(self.last.get(), fiber) {
                    self.last.set(previous);
                }
                return Some(fiber);
            }
            previous = Some(fiber);
        }
    }
}

pub fn is(candidate: Option<&Fiber>, fiber: &Fiber) -> bool {
    candidate.is_some_and(|candidate| core::ptr::eq(candidate, fiber))
}
