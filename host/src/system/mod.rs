//! Performs the system calls that an enclave relays, on the thread whose fiber made them.

mod quoting;
mod special;
pub mod store;
mod warnings;
mod whole;

use core::cell::Cell;
use core::ptr::NonNull;

use cleave_boundary::bell::Bell;
use cleave_boundary::calls::{Argument, Call, Numbers, table};
use cleave_boundary::channel::Relay;
use cleave_boundary::image::{Bundle, Config};
use cleave_boundary::patience::Patience;
use cleave_boundary::ring::{Message, Reader, Writer};
use cleave_boundary::{PAGE, WORD, c_buffer_mut};
use cleave_loader::linux::{__NR_munmap, Errno};
use cleave_loader::syscall;
use cleave_loader::waiting::Futex;

pub use self::special::flush_streams;
use crate::fatal::fail;
use crate::outbox::allocate;
use crate::profile::{Facts, Kind, Stopwatch};
use crate::program::bundle;
use crate::stats::Counter;

/// Buffers up to this size are kept for the next call.
const KEPT_BYTES: usize = 4 << 20;

pub fn configs() -> impl Iterator<Item = &'static Config> {
    Bundle::descriptors(bundle()).iter().map(|it| &it.config)
}

/// One lane's end of the calls of one enclave.
pub struct Server {
    config: &'static Config,
    relay: &'static Relay,
    own_bell: &'static Bell,
    enclave_bell: &'static Bell,
    calls: Reader,
    answers: Writer,
    buffers: Cell<(NonNull<u8>, usize)>,
    pub served: Counter,
}

impl Server {
    pub fn new(
        config: &'static Config,
        relay: &'static Relay,
        own_bell: &'static Bell,
        enclave_bell: &'static Bell,
    ) -> Self {
        Self {
            config,
            relay,
            own_bell,
            enclave_bell,
            calls: Reader::default(),
            answers: Writer::default(),
            buffers: Cell::new((NonNull::dangling(), 0)),
            served: Counter::default(),
        }
    }

    #[inline]
    pub fn has_call(&self) -> bool {
        self.calls.has_frame(&self.relay.calls)
    }

    pub fn serve(&self) {
        let (stopwatch, mut bytes) = (Stopwatch::start(), 0);
        self.served.raise();
        let head = self.word();
        let numbers: Numbers = core::array::from_fn(|_| self.word());
        let (row, nulls) = (head % (1 << 16), head >> 16);
        let is_linked = self.config.system.can_call(row);
        let call = self.expect(table::ALL.get(row).copied().filter(|_| is_linked));

        let mut room = [None; 6];
        let mut registers = [0; 6];
        for (position, argument) in call.arguments.iter().enumerate() {
            let bytes = self.expect(argument.room(position, &numbers));
            match argument {
                Argument::Int | Argument::Long | Argument::OneOf(_) => {
                    registers[position] = numbers[position];
                }
                Argument::Unused => {}
                _ => room[position] = (nulls >> position & 1 == 0).then_some(bytes),
            }
        }
        self.receive_buffers(call, &room, &mut registers);
        self.release();

        // SAFETY: each pointer is to a buffer of the size that the table gives it.
        let outcome = unsafe { special::perform(self, call, registers) };
        let result = [outcome.unwrap_or_else(|Errno(errno)| errno.wrapping_neg())];
        let mut words = &result[..];
        for ((argument, room), start) in call.arguments.iter().zip(room).zip(registers) {
            let Some(room) = room else { continue };
            // SAFETY: that is its buffer.
            let buffer =
                unsafe { c_buffer_mut(core::ptr::with_exposed_provenance_mut(start), room) };
            let returned = argument.returned(room, outcome.ok());
            if returned > 0 {
                self.write(core::mem::take(&mut words), &buffer[..returned]);
            }
            bytes += returned + if argument.is_sent() { room } else { 0 };
            // An over-read in the host must not find what has merely passed through.
            buffer[..if argument.is_sent() { room } else { returned }].fill(0);
        }
        self.write(words, &[]);
        if core::ptr::eq(call, &table::NAP) {
            self.word();
            self.release();
        }
        if self.buffers.get().1 > KEPT_BYTES {
            self.resize_buffers(0);
        }
        if let (Some(stopwatch), Ok(site)) = (stopwatch, row.try_into()) {
            let (kind, enclave) = (Kind::Call, self.config.index);
            stopwatch.stop(Facts {
                kind,
                enclave,
                site,
                bytes,
                has_waited: true,
            });
        }
    }

    /// Lays the buffers out, each with a null byte after it, and fills those that the enclave sends.
    fn receive_buffers(&self, call: &Call, room: &[Option<usize>; 6], registers: &mut Numbers) {
        let padded = |bytes: usize| (bytes + 1).next_multiple_of(2 * WORD);
        let total: usize = room.iter().flatten().copied().map(padded).sum();
        if total > self.buffers.get().1 {
            self.resize_buffers(total.next_multiple_of(16 * PAGE));
        }
        let (start, size) = self.buffers.get();
        // SAFETY: the mapping is this server's own, and one call uses it at a time.
        let mut rest = unsafe { c_buffer_mut(start.as_ptr(), size) };
        for ((argument, room), register) in call.arguments.iter().zip(room).zip(registers) {
            let Some(size) = *room else { continue };
            let buffer;
            (buffer, rest) = rest.split_at_mut(padded(size));
            buffer[size] = 0;
            if argument.is_sent() {
                let ring = &self.relay.calls;
                (self.calls).bytes(ring, &mut buffer[..size], || self.next_frame());
            }
            *register = buffer.as_mut_ptr().expose_provenance();
        }
    }

    fn resize_buffers(&self, size: usize) {
        let new = match size {
            0 => NonNull::dangling(),
            _ => allocate(size),
        };
        if let (old, size @ 1..) = self.buffers.replace((new, size)) {
            // SAFETY: nothing refers to it any more.
            let _ = unsafe { syscall!(__NR_munmap, old.as_ptr(), size) };
        }
    }

    fn word(&self) -> usize {
        self.calls.word(&self.relay.calls, || self.next_frame())
    }

    fn release(&self) {
        if self.calls.release(&self.relay.calls) {
            self.enclave_bell.ring(&Futex);
        }
    }

    fn next_frame(&self) {
        self.release();
        self.own_bell.wait(&Patience::new(), &Futex, || {
            self.expect(self.calls.open(&self.relay.calls, |_| true).ok())
        });
    }

    fn write(&self, words: &[usize], bytes: &[u8]) {
        self.answers.write(
            &self.relay.answers,
            Message { words, bytes },
            || self.enclave_bell.ring(&Futex),
            |ready| self.own_bell.wait(&Patience::new(), &Futex, ready),
        );
    }

    fn expect<T>(&self, part_of_call: Option<T>) -> T {
        part_of_call.unwrap_or_else(|| {
            fail(format_args!(
                "enclave \"{}\" asked for a system call that its code does not make; \
                 look for memory corruption in it",
                self.config.color().escape_ascii()
            ))
        })
    }
}
