//! `<cleave/function.h>`.

use std::ffi::{c_char, c_int, c_void};

use crate::runtime::functions;

#[repr(C)]
pub struct Request {
    pub kind: *const c_char,
    pub caller: *const c_char,
    pub body: *const u8,
    pub size: usize,
}

#[repr(C)]
pub struct Flow([u8; 0]);

#[repr(C)]
pub struct Session([u8; 0]);

pub type Handler = unsafe extern "C" fn(*mut Request, *mut c_void) -> c_int;
pub type Action = unsafe extern "C" fn(*mut c_void);
pub type Test = unsafe extern "C" fn(*mut c_void) -> bool;

functions! {
    fn cleave_setting(name: *const c_char) -> *const c_char = std::ptr::null();
    fn cleave_instance() -> c_int;
    fn cleave_instances(function: *const c_char) -> c_int;
    fn cleave_log(text: *const c_char) -> () = ();

    fn cleave_on(kind: *const c_char, handler: Handler, context: *mut c_void) -> c_int;
    fn cleave_reply(request: *mut Request, bytes: *const u8, size: usize) -> c_int;
    fn cleave_session_state(request: *mut Request) -> *mut c_void = std::ptr::null_mut();
    fn cleave_set_session_state(request: *mut Request, state: *mut c_void, end: Action) -> c_int;

    fn cleave_ask(to: *const c_char, kind: *const c_char, body: *const u8, size: usize)
        -> *mut Flow = std::ptr::null_mut();
    fn cleave_ask_once(
        key: *const c_char, to: *const c_char, kind: *const c_char, body: *const u8, size: usize
    ) -> *mut Flow = std::ptr::null_mut();
    fn cleave_delay(milliseconds: u64) -> *mut Flow = std::ptr::null_mut();
    fn cleave_flow_is_done(flow: *const Flow) -> bool = true;
    fn cleave_await(flow: *mut Flow, reply: *mut *const u8, size: *mut usize) -> c_int;
    fn cleave_flow_free(flow: *mut Flow) -> () = ();
    fn cleave_wait_until(is_ready: Test, context: *mut c_void) -> () = std::thread::yield_now();

    fn cleave_session_open(to: *const c_char) -> *mut Session = std::ptr::null_mut();
    fn cleave_session_ask(session: *mut Session, kind: *const c_char, body: *const u8, size: usize)
        -> *mut Flow = std::ptr::null_mut();
    fn cleave_session_close(session: *mut Session) -> () = ();

    fn cleave_after(milliseconds: u64, action: Action, context: *mut c_void) -> i64;
    fn cleave_every(milliseconds: u64, action: Action, context: *mut c_void) -> i64;
    fn cleave_cancel(timer: i64) -> c_int;
}

/// A body or a reply, whose pointer may be null if it is empty.
///
/// # Safety
///
/// That many bytes stay as they are for `'a`.
pub unsafe fn bytes<'a>(start: *const u8, size: usize) -> &'a [u8] {
    match size {
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { std::slice::from_raw_parts(start, size) },
    }
}
