//! The parts that an image has only if `cleave.toml` asks for them: a witness that is a service, and an
//! owner who can recover the store.

use alloc::boxed::Box;

use bytemuck::{Zeroable, bytes_of, bytes_of_mut};
use cleave_boundary::calls::table::{DIAL_WITNESS, HEAR_WITNESS, TELL_WITNESS};
use cleave_boundary::witness::{Record, Reply, Request};
use cleave_store::transfer::{Owner, Recovery};
use cleave_store::{KeyId, Witness};
use cleave_tls::{Session, Wire};
use linux_raw_sys::errno::EINTR;

use crate::start::config;
use crate::system::{Outcome, address_of, relay_unchecked_paths};
use crate::{attest, tls};

crate::replaceable! {
    pub fn cleave_store_service() -> Box<dyn Witness> = || Box::new(Service(None));
    pub fn cleave_store_owner() -> Box<dyn Recovery> = || Box::new(Owner {
        public_key: config().store.recovery_key,
        attest: attest::evidence,
    });
}

/// The host makes the connection, but the enclave is the server of TLS: the witness checks its evidence,
/// and it checks the witness's key.
struct Service(Option<Session<Carrier>>);

struct Carrier;

impl Wire for Carrier {
    type Error = u32;

    fn receive(&mut self, bytes: &mut [u8]) -> Outcome {
        loop {
            // SAFETY: the slice has that size.
            match unsafe {
                relay_unchecked_paths(&HEAR_WITNESS, [address_of(bytes), bytes.len(), 0, 0, 0, 0])
            } {
                Err(EINTR) => {}
                outcome => return outcome,
            }
        }
    }

    fn send(&mut self, bytes: &[u8]) -> Outcome {
        let start = bytes.as_ptr().expose_provenance();
        // SAFETY: the slice has that size.
        unsafe { relay_unchecked_paths(&TELL_WITNESS, [start, bytes.len(), 0, 0, 0, 0]) }
    }
}

fn connect() -> Outcome<Session<Carrier>> {
    let identity = tls::identity()?;
    // SAFETY: it has no pointer.
    unsafe { relay_unchecked_paths(&DIAL_WITNESS, [0; 6]) }?;
    let accepted = Session::accept(identity, Carrier, &[config().store.witness_key]);
    Ok(accepted.map_err(tls::to_errno)?.0)
}

impl Service {
    fn exchange(&mut self, request: &Request) -> Outcome<Reply> {
        let (mut session, mut reply) = (self.0.take().map_or_else(connect, Ok)?, Reply::zeroed());
        session.write(bytes_of(request)).map_err(tls::to_errno)?;
        session
            .read_exactly(bytes_of_mut(&mut reply))
            .map_err(tls::to_errno)?;
        self.0 = Some(session);
        Ok(reply)
    }
}

impl Witness for Service {
    fn ask(&mut self, proposed: &Record) -> Outcome<Reply> {
        // Every version of the product has this key, whatever becomes of the processor's.
        let key = attest::sealing_key(&KeyId {
            binding: KeyId::THIS_PRODUCT,
            ..KeyId::zeroed()
        })?;
        let request = Request {
            store: cleave_store::derive(&key, &[b"Cleave witness", config().store.file()]),
            proposed: *proposed,
        };
        let was_connected = self.0.is_some();
        // The witness may have restarted since.
        self.exchange(&request)
            .or_else(|errno| match was_connected {
                true => self.exchange(&request),
                false => Err(errno),
            })
    }
}
