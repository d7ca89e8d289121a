//! Requests to other functions.

use std::ptr::NonNull;

use super::executor::Flow;
use super::{Error, c_name, sys};

/// Sends a request, and gives its reply. `to` is a function, whose instances take turns, or one of
/// them, such as `"echo/3"`.
///
/// The request goes when the future is first polled, and is delivered even if that is then dropped.
/// That poll holds up the whole handler while the receiver has all the work that it takes.
pub async fn call(to: &str, kind: &str, body: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
    let (to, kind, body) = (c_name(to)?, c_name(kind)?, body.as_ref());
    let (to, kind, start) = (to.as_ptr(), kind.as_ptr(), body.as_ptr());
    // SAFETY: the names end in NULs, the body is a slice, and the flow is new.
    let flow = unsafe { Flow::new(sys::cleave_ask(to, kind, start, body.len())) };
    flow?.reply().await
}

/// As [`call`]. All calls with this key, from any instance of this function, count as tries of one
/// request. So it is safe to repeat after a timeout.
pub async fn call_once(
    key: &str,
    to: &str,
    kind: &str,
    body: impl AsRef<[u8]>,
) -> Result<Vec<u8>, Error> {
    let (names, body) = ([c_name(key)?, c_name(to)?, c_name(kind)?], body.as_ref());
    let [key, to, kind] = names.each_ref().map(|it| it.as_ptr());
    // SAFETY: as in `call`.
    let flow = unsafe {
        Flow::new(sys::cleave_ask_once(
            key,
            to,
            kind,
            body.as_ptr(),
            body.len(),
        ))
    };
    flow?.reply().await
}

/// Requests that go to one instance, which handles them one at a time and in order. Dropping it
/// ends the session.
#[derive(Debug)]
pub struct Session(NonNull<sys::Session>);

// SAFETY: any of the function's threads may use a session of the runtime's.
unsafe impl Send for Session {}
// SAFETY: and several may ask in one, since they take turns on one executor.
unsafe impl Sync for Session {}

impl Session {
    /// `to` is as for [`call`].
    pub fn open(to: &str) -> Result<Self, Error> {
        let to = c_name(to)?;
        // SAFETY: the name ends in a NUL.
        let session = unsafe { sys::cleave_session_open(to.as_ptr()) };
        NonNull::new(session).map(Self).ok_or_else(Error::last)
    }

    /// As [`call`]. The order is that in which the futures are first polled.
    pub async fn call(&self, kind: &str, body: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
        let (kind, body) = (c_name(kind)?, body.as_ref());
        let (session, kind, start) = (self.0.as_ptr(), kind.as_ptr(), body.as_ptr());
        // SAFETY: the session is open, and the rest is as in `call`.
        let flow = unsafe { Flow::new(sys::cleave_session_ask(session, kind, start, body.len())) };
        flow?.reply().await
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: it is open, and each call in it has borrowed it.
        unsafe { sys::cleave_session_close(self.0.as_ptr()) }
    }
}
