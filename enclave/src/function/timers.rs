//! Time, as the node's alarms give it. An idle function has none set.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use core::cell::{Cell, RefCell};
use core::ffi::c_void;

use cleave_cloud_wire::node::{MAX_ALARMS, Notice};
use cleave_flows::Status;
use linux_raw_sys::errno::{EAGAIN, ENOENT};

use super::calling::Flow;
use super::workers::Job;
use super::{Stage, function, state};
use crate::system::Outcome;

/// The milliseconds between two looks at the links.
pub const TICK: u64 = 100;
const TICKS_IN_A_SECOND: u64 = 1000 / TICK;

/// The number of the tick's alarm.
const TICKING: u64 = 0;

#[derive(Clone)]
pub enum Timer {
    Delay(Rc<Flow>),
    /// With its period, if it is repeated.
    Action(extern "C" fn(*mut c_void), *mut c_void, Option<u64>),
}

#[derive(Default)]
pub struct Timers {
    /// Each with whether its alarm is set.
    all: RefCell<BTreeMap<u64, (Timer, bool)>>,
    last: Cell<u64>,
    is_ticking: Cell<bool>,
    ticks: Cell<u64>,
    requests_this_second: Cell<u32>,
}

fn set_alarm(number: u64, milliseconds: Option<u64>) {
    function().lines.tell(&Notice::Alarm(number, milliseconds));
}

impl Timers {
    pub fn start(&self, milliseconds: u64, timer: Timer) -> Outcome<u64> {
        let mut all = self.all.borrow_mut();
        if all.len() + 1 >= MAX_ALARMS {
            return Err(EAGAIN);
        }
        self.last.update(|it| it + 1);
        all.insert(self.last.get(), (timer, true));
        set_alarm(self.last.get(), Some(milliseconds));
        Ok(self.last.get())
    }

    /// A number of the other kind of timer is not found.
    pub fn cancel(&self, number: u64, is_delay: bool) -> Outcome<()> {
        let mut all = self.all.borrow_mut();
        all.get(&number)
            .filter(|it| matches!(it.0, Timer::Delay(_)) == is_delay)
            .ok_or(ENOENT)?;
        all.remove(&number);
        set_alarm(number, None);
        Ok(())
    }

    pub fn ring(&self, number: u64) {
        if number == TICKING {
            return self.tick();
        }
        let mut all = self.all.borrow_mut();
        match all.get_mut(&number) {
            Some((Timer::Delay(flow), _)) => {
                flow.finish(Status::Done.into());
                all.remove(&number);
            }
            Some((_, is_set @ true)) if function().stage.get() <= Stage::Serving => {
                *is_set = false;
                function().workers.push(Job::Timer(number), None);
            }
            _ => {}
        }
    }

    /// On a worker.
    pub fn act(&self, number: u64) {
        let Some((Timer::Action(action, context, period), _)) =
            self.all.borrow().get(&number).cloned()
        else {
            return;
        };
        if period.is_none() {
            self.all.borrow_mut().remove(&number);
        }
        state::as_transaction(&mut || action(context));
        if let Some((_, is_set)) = self.all.borrow_mut().get_mut(&number) {
            *is_set = true;
            set_alarm(number, period);
        }
    }

    #[inline]
    pub fn keep_ticking(&self) {
        if !self.is_ticking.replace(true) {
            set_alarm(TICKING, Some(TICK));
        }
    }

    /// Counts a request.
    #[inline]
    pub fn is_within_rate(&self) -> bool {
        self.keep_ticking();
        self.requests_this_second.update(|it| it.saturating_add(1));
        self.requests_this_second.get() <= function().charter.limits.rate
    }

    fn tick(&self) {
        let function = function();
        self.is_ticking.set(false);
        self.ticks.update(|it| it + 1);
        if self.ticks.get().is_multiple_of(TICKS_IN_A_SECOND) {
            self.requests_this_second.set(0);
            function.workers.retire_surplus();
        }
        let is_waiting = function.peers.get().is_some_and(|it| it.tick());
        if is_waiting || function.workers.has_threads() || self.requests_this_second.get() > 0 {
            self.keep_ticking();
        }
    }
}
