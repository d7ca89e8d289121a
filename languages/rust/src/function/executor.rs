//! Drives one future on the current thread, and makes the runtime's flows into futures.

use std::cell::RefCell;
use std::ffi::c_void;
use std::future::poll_fn;
use std::pin::pin;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use super::{Error, sys};

thread_local! {
    /// This thread's flows that are awaited. Each is live, since it leaves when it is dropped.
    static AWAITED: RefCell<Vec<Awaited>> = const { RefCell::new(Vec::new()) };
}

struct Awaited {
    flow: NonNull<sys::Flow>,
    waker: Waker,
}

impl Awaited {
    fn is_done(&self) -> bool {
        // SAFETY: a flow is live while it is in the list.
        unsafe { sys::cleave_flow_is_done(self.flow.as_ptr()) }
    }
}

#[derive(Default)]
struct Signal(AtomicBool);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.store(true, Ordering::Release);
    }
}

/// Runs a future to its end, while the function's other threads go on. Handlers are already run
/// this way. Calls and sleeps make progress under no other executor.
pub fn block_on<F: Future>(future: F) -> F::Output {
    let signal = Arc::new(Signal::default());
    let waker = Waker::from(signal.clone());
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        // At least once, or a future that keeps waking itself would hide the flows that are done.
        wait_for(&signal);
        while !signal.0.swap(false, Ordering::Acquire) {
            wait_for(&signal);
        }
    }
}

/// Waits for the signal or a flow, and wakes whatever awaits the flows that are done.
fn wait_for(signal: &Signal) {
    let done: Vec<_> = AWAITED.with_borrow_mut(|awaited| {
        wait_until(|| signal.0.load(Ordering::Relaxed) || awaited.iter().any(Awaited::is_done));
        awaited.extract_if(.., |it| it.is_done()).collect()
    });
    // A waker is anyone's code, so it runs once the list is free again.
    done.into_iter().for_each(|it| it.waker.wake());
}

fn wait_until<F: Fn() -> bool>(is_ready: F) {
    unsafe extern "C" fn ask<F: Fn() -> bool>(is_ready: *mut c_void) -> bool {
        // SAFETY: this is the closure below, whose thread does nothing until the wait is over.
        unsafe { (*is_ready.cast::<F>())() }
    }
    // SAFETY: `ask` is given the type that it expects, and only during the call.
    unsafe { sys::cleave_wait_until(ask::<F>, (&raw const is_ready).cast_mut().cast()) }
}

/// A request or a delay. It is not `Send`, since it may be in its thread's list.
pub struct Flow(NonNull<sys::Flow>);

impl Flow {
    /// # Safety
    ///
    /// `flow` has just been returned by the runtime, and is null if that call failed.
    pub unsafe fn new(flow: *mut sys::Flow) -> Result<Self, Error> {
        NonNull::new(flow).map(Self).ok_or_else(Error::last)
    }

    pub async fn reply(self) -> Result<Vec<u8>, Error> {
        poll_fn(|context| self.poll(context)).await;
        let (mut start, mut size) = (ptr::null(), 0);
        // SAFETY: the flow is live.
        let status = unsafe { sys::cleave_await(self.0.as_ptr(), &mut start, &mut size) };
        let error = (status < 0).then(Error::last);
        // SAFETY: the reply lasts as long as the flow.
        let reply = unsafe { sys::bytes(start, size) }.to_vec();
        match error {
            None => Ok(reply),
            Some(Error::Failed(_)) => Err(Error::Failed(reply)),
            Some(error) => Err(error),
        }
    }

    fn poll(&self, context: &Context<'_>) -> Poll<()> {
        // SAFETY: the flow is live.
        if unsafe { sys::cleave_flow_is_done(self.0.as_ptr()) } {
            return Poll::Ready(());
        }
        self.stop_awaiting();
        let (flow, waker) = (self.0, context.waker().clone());
        AWAITED.with_borrow_mut(|awaited| awaited.push(Awaited { flow, waker }));
        Poll::Pending
    }

    fn stop_awaiting(&self) {
        // The list is gone already if this is dropped with another thread-local.
        let removed = AWAITED.try_with(|awaited| {
            let mut awaited = awaited.borrow_mut();
            let index = awaited.iter().position(|it| it.flow == self.0)?;
            Some(awaited.swap_remove(index))
        });
        drop(removed);
    }
}

impl Drop for Flow {
    fn drop(&mut self) {
        self.stop_awaiting();
        // SAFETY: nothing else refers to it now.
        unsafe { sys::cleave_flow_free(self.0.as_ptr()) }
    }
}
