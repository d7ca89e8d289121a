//! `<cleave/function.h>`. Each function's pointers are as the header requires.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null;

use cleave_boundary::{c_buffer, c_buffer_mut};
use cleave_cloud_wire::charter::MAX_MESSAGE;
use cleave_cloud_wire::node::{MAX_LOG_LINE, Notice};
use cleave_flows::{Name, Reply, Status};
use linux_raw_sys::errno::{EEXIST, EINVAL, EMSGSIZE, ENOENT, ENOTCONN};

use super::calling::{Channel, Flow, peers};
use super::sessions::Session;
use super::timers::Timer;
use super::workers::Request;
use super::{function, wait_until};
use crate::Local;
use crate::libc::{errno, to_c};
use crate::station::station;
use crate::system::{Outcome, inside};

pub type Handler = extern "C" fn(*mut c_void, *mut c_void) -> c_int;
type Action = extern "C" fn(*mut c_void);

/// `struct cleave_request`, and then what C does not see of it.
#[repr(C)]
pub struct Served<'a> {
    name: *const u8,
    caller: *const u8,
    body: *const u8,
    size: usize,
    session: Option<&'a Session>,
    reply: Reply,
}

impl<'a> Served<'a> {
    pub fn by(
        handler: Handler,
        context: *mut c_void,
        request: &Request,
        session: Option<&'a Session>,
    ) -> Reply {
        let mut this = Self {
            name: request.name.0.as_ptr(),
            caller: request.origin.caller().as_ptr(),
            body: request.body.terminated().as_ptr(),
            size: request.body.len(),
            session,
            reply: Status::Done.into(),
        };
        let has_failed = handler((&raw mut this).cast(), context) != 0;
        if has_failed && this.reply.status == Status::Done {
            this.reply.status = Status::Failed;
        }
        this.reply
    }
}

unsafe fn text<'a>(start: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(start) }.to_bytes()
}

/// Sends a request that is in no session.
unsafe fn ask(
    key: Option<&[u8]>,
    to: *const c_char,
    name: *const c_char,
    body: &[u8],
) -> Outcome<Rc<Flow>> {
    // SAFETY: the caller's promise.
    let (to, name) = unsafe { (text(to), text(name)) };
    Channel::new(to, false)?.ask(key, name, body)
}

fn status(outcome: Outcome<()>) -> c_int {
    to_c(outcome.and(Ok(0)))
}

/// The result, or nothing with `errno` set.
fn nullable<T>(outcome: Outcome<T>) -> Option<T> {
    outcome
        .inspect_err(|error| errno().set(error.cast_signed()))
        .ok()
}

fn to_pointer(flow: Outcome<Rc<Flow>>) -> *const Flow {
    nullable(flow).map_or(null(), Rc::into_raw)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_setting(name: *const c_char) -> *const u8 {
    static TERMINATED: Local<RefCell<BTreeMap<usize, Vec<u8>>>> =
        Local(RefCell::new(BTreeMap::new()));
    // SAFETY: the caller's promise.
    let (name, settings) = (unsafe { text(name) }, &function().charter.settings);
    let position = settings.iter().position(|it| it.0.as_bytes() == name);
    nullable(position.ok_or(ENOENT)).map_or(null(), |position| {
        let terminate = || [settings[position].1.as_bytes(), b"\0"].concat();
        TERMINATED
            .borrow_mut()
            .entry(position)
            .or_insert_with(terminate)
            .as_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_instance() -> c_int {
    to_c(peers().map(|it| it.instance.cast_signed()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_instances(name: *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    let name = str::from_utf8(unsafe { text(name) }).unwrap_or_default();
    let callee = peers().and_then(|it| it.callee(name));
    to_c(callee.map(|it| it.peer.keys.len().try_into().unwrap_or_default()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_log(line: *const c_char) {
    inside::commit_before_output();
    // SAFETY: the caller's promise.
    for part in unsafe { text(line) }.chunks(MAX_LOG_LINE) {
        function().lines.tell(&Notice::Log(part));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_on(
    name: *const c_char,
    handler: Option<Handler>,
    context: *mut c_void,
) -> c_int {
    let mut handlers = function().workers.handlers.borrow_mut();
    // SAFETY: the caller's promise.
    status(match Name::new(unsafe { text(name) }).zip(handler) {
        None => Err(EINVAL),
        Some((name, _)) if handlers.iter().any(|it| it.0 == name) => Err(EEXIST),
        Some((name, handler)) => {
            handlers.push((name, handler, context));
            Ok(())
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_reply(
    request: &mut Served<'_>,
    start: *const u8,
    size: usize,
) -> c_int {
    if request.reply.status == Status::TooLarge || size > MAX_MESSAGE - request.reply.body.len() {
        request.reply = Status::TooLarge.into();
        return status(Err(EMSGSIZE));
    }
    // SAFETY: the caller's promise.
    request.reply.body.extend(unsafe { c_buffer(start, size) });
    0
}

#[unsafe(no_mangle)]
extern "C" fn cleave_session_state(request: &Served<'_>) -> *mut c_void {
    nullable(request.session.ok_or(ENOTCONN))
        .map(|it| it.state.get())
        .unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_set_session_state(
    request: &Served<'_>,
    state: *mut c_void,
    end: Option<Action>,
) -> c_int {
    status(request.session.ok_or(ENOTCONN).map(|session| {
        session.state.set(state);
        session.end.set(end);
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_call(
    to: *const c_char,
    name: *const c_char,
    body: *const u8,
    size: usize,
    room: *mut u8,
    capacity: usize,
) -> isize {
    // SAFETY: the caller's promise. The body has been copied before `room` is used.
    to_c(unsafe {
        ask(None, to, name, c_buffer(body, size)).and_then(|flow| {
            let reply = flow.wait();
            let size = reply.body.len().min(capacity);
            c_buffer_mut(room, size).copy_from_slice(&reply.body[..size]);
            outcome_of(reply).and(Ok(reply.body.len().cast_signed()))
        })
    })
}

fn outcome_of(reply: &Reply) -> Outcome<()> {
    match reply.status.errno() {
        0 => Ok(()),
        errno => Err(errno),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_ask(
    to: *const c_char,
    name: *const c_char,
    body: *const u8,
    size: usize,
) -> *const Flow {
    // SAFETY: the caller's promise.
    to_pointer(unsafe { ask(None, to, name, c_buffer(body, size)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_ask_once(
    key: *const c_char,
    to: *const c_char,
    name: *const c_char,
    body: *const u8,
    size: usize,
) -> *const Flow {
    // SAFETY: the caller's promise.
    to_pointer(unsafe { ask(Some(text(key)), to, name, c_buffer(body, size)) })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_delay(milliseconds: u64) -> *const Flow {
    let flow = Rc::new(Flow::default());
    let alarm = peers().and_then(|_| {
        function()
            .timers
            .start(milliseconds, Timer::Delay(flow.clone()))
    });
    flow.alarm.set(alarm.ok());
    to_pointer(alarm.and(Ok(flow)))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_flow_is_done(flow: &Flow) -> bool {
    flow.is_done()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_await(
    flow: Option<&Flow>,
    start: Option<&mut *const u8>,
    size: Option<&mut usize>,
) -> c_int {
    let reply = flow.map(Flow::wait);
    let bytes = reply.map_or(&b"\0"[..], |it| it.body.terminated());
    start.into_iter().for_each(|it| *it = bytes.as_ptr());
    size.into_iter().for_each(|it| *it = bytes.len() - 1);
    // What gave a null flow has set `errno`.
    reply.map_or(-1, |it| status(outcome_of(it)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_flow_free(flow: *const Flow) {
    // SAFETY: `to_pointer` has made it.
    let flow = (!flow.is_null()).then(|| unsafe { Rc::from_raw(flow) });
    if let Some(alarm) = flow.and_then(|it| it.alarm.get()) {
        let _ = function().timers.cancel(alarm, true);
    }
}

#[unsafe(no_mangle)]
extern "C" fn cleave_wait_until(
    is_ready: extern "C" fn(*mut c_void) -> bool,
    context: *mut c_void,
) {
    wait_until(|| {
        station().is_in_condition.set(true);
        let is_ready = is_ready(context);
        station().is_in_condition.set(false);
        is_ready
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_session_open(to: *const c_char) -> Option<Box<Channel>> {
    // SAFETY: the caller's promise.
    nullable(Channel::new(unsafe { text(to) }, true)).map(Box::new)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_session_ask(
    session: &Channel,
    name: *const c_char,
    body: *const u8,
    size: usize,
) -> *const Flow {
    // SAFETY: the caller's promise.
    to_pointer(unsafe { session.ask(None, text(name), c_buffer(body, size)) })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_session_close(session: Option<Box<Channel>>) {
    session.into_iter().for_each(|it| it.close());
}

fn start_timer(milliseconds: u64, timer: Timer) -> i64 {
    to_c(
        function()
            .timers
            .start(milliseconds, timer)
            .map(u64::cast_signed),
    )
}

#[unsafe(no_mangle)]
extern "C" fn cleave_after(milliseconds: u64, action: Action, context: *mut c_void) -> i64 {
    start_timer(milliseconds, Timer::Action(action, context, None))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_every(milliseconds: u64, action: Action, context: *mut c_void) -> i64 {
    start_timer(
        milliseconds,
        Timer::Action(action, context, Some(milliseconds)),
    )
}

#[unsafe(no_mangle)]
extern "C" fn cleave_cancel(timer: i64) -> c_int {
    status(function().timers.cancel(timer.cast_unsigned(), false))
}
