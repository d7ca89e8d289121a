//! Handlers, their requests, and the state of their sessions.

use std::any::Any;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;

use super::{Error, block_on, c_name, log, sys};

/// Why a handler has failed. The caller is told its text, and the host is not.
pub type Failure = Box<dyn std::error::Error>;

/// What a handler is given.
pub struct Request<'a> {
    raw: *mut sys::Request,
    lifetime: PhantomData<&'a sys::Request>,
}

impl<'a> Request<'a> {
    /// The bytes that the caller sent.
    pub fn body(&self) -> &'a [u8] {
        // SAFETY: a request and all that it points to last until its handler returns.
        unsafe { sys::bytes((*self.raw).body, (*self.raw).size) }
    }

    /// The body, if it is UTF-8.
    pub fn text(&self) -> Result<&'a str, std::str::Utf8Error> {
        str::from_utf8(self.body())
    }

    /// The type that it was sent with.
    pub fn kind(&self) -> &'a str {
        self.name(|raw| raw.kind)
    }

    /// A function's name; or `client:`, and then the hash of a client's key unless anyone may call.
    pub fn caller(&self) -> &'a str {
        self.name(|raw| raw.caller)
    }

    fn name(&self, field: fn(&sys::Request) -> *const c_char) -> &'a str {
        // SAFETY: as for the body, and each name ends in a NUL.
        let name = unsafe { CStr::from_ptr(field(&*self.raw)) };
        name.to_str().expect("the runtime's names are ASCII")
    }
}

/// Handles requests of this type, several at once. The reply is any bytes or text.
///
/// # Panics
///
/// After logging why, if the type has a handler already, or is not up to 63 letters, digits, `-`
/// and `_`.
pub fn on<F, R>(kind: &str, handler: F)
where
    F: AsyncFn(Request<'_>) -> Result<R, Failure> + Send + Sync + 'static,
    R: AsRef<[u8]>,
{
    let added = c_name(kind).and_then(|kind| {
        // A handler is never removed.
        let context = Box::into_raw(Box::new(handler)).cast();
        // SAFETY: the name ends in a NUL, and `handle` is given the type that it expects.
        let status = unsafe { sys::cleave_on(kind.as_ptr(), handle::<F, R>, context) };
        (status == 0).then_some(()).ok_or_else(Error::last)
    });
    let why = match added {
        Ok(()) => return,
        Err(Error::Conflict) => "it has a handler already".into(),
        Err(Error::Invalid) => "a type has up to 63 letters, digits, '-' and '_'".into(),
        Err(error) => error.to_string(),
    };
    let message = format!("cannot handle {kind:?}: {why}");
    log(&message);
    panic!("{message}");
}

unsafe extern "C" fn handle<F, R>(raw: *mut sys::Request, handler: *mut c_void) -> c_int
where
    F: AsyncFn(Request<'_>) -> Result<R, Failure> + Sync,
    R: AsRef<[u8]>,
{
    // SAFETY: `on` has leaked it, and it is `Sync`.
    let handler = unsafe { &*handler.cast::<F>() };
    // SAFETY: the request is live. If the reply is too large, the runtime fails the request.
    let reply = |bytes: &[u8]| unsafe { sys::cleave_reply(raw, bytes.as_ptr(), bytes.len()) };
    let lifetime = PhantomData;
    match block_on(handler(Request { raw, lifetime })) {
        Ok(bytes) => reply(bytes.as_ref()),
        Err(failure) => {
            reply(failure.to_string().as_bytes());
            -1
        }
    }
}

/// As [`on`], with state that lasts for the caller's [`Session`](super::Session), or a client's
/// connection. A request that is in neither fails.
///
/// Handlers that name one type share one value of it. That starts as its default, and is dropped
/// when the session ends.
///
/// ```no_run
/// cleave::function::on_session("add", async |request, total: &mut u64| {
///     *total += request.text()?.parse::<u64>()?;
///     Ok(total.to_string())
/// });
/// ```
pub fn on_session<F, S, R>(kind: &str, handler: F)
where
    F: AsyncFn(Request<'_>, &mut S) -> Result<R, Failure> + Send + Sync + 'static,
    S: Default + Send + 'static,
    R: AsRef<[u8]>,
{
    on(kind, async move |request| {
        // SAFETY: a session handles one request at a time, and ends only between them.
        let states = unsafe { states_of(&request).as_mut() };
        let states = states.ok_or("this type of request needs a session")?;
        let index = states.iter().position(|it| it.is::<S>());
        let state = match index {
            Some(index) => &mut states[index],
            None => states.push_mut(Box::new(S::default())),
        };
        handler(request, state.downcast_mut().expect("it has that type")).await
    });
}

type States = Vec<Box<dyn Any + Send>>;

/// Null if the request is in no session.
fn states_of(request: &Request<'_>) -> *mut States {
    unsafe extern "C" fn end(states: *mut c_void) {
        // SAFETY: it is the box from below, which the runtime has given up or never took.
        drop(unsafe { Box::from_raw(states.cast::<States>()) });
    }
    // SAFETY: the request is live, and nothing else sets the state of its session.
    unsafe {
        let mut states = sys::cleave_session_state(request.raw);
        if states.is_null() {
            states = Box::into_raw(Box::<States>::default()).cast();
            if sys::cleave_set_session_state(request.raw, states, end) < 0 {
                end(states);
                return std::ptr::null_mut();
            }
        }
        states.cast()
    }
}
