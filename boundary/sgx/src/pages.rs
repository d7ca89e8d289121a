//! The pages that an enclave is built from, in order of address.
//!
//! ```text
//! enclave:   segments | executors | heap | stacks ... | the table of peers, if it has links
//! executor:  first stack | state | TCS | two SSA frames | gap | stack for exceptions
//! ```

use cleave_boundary::PAGE;
use cleave_boundary::image::{Config, Descriptor, EXECUTOR_STACK, FIBER_STATE, Segment, Span};
use sgx_isa::{PageType, SecinfoFlags, Tcs};

/// From an executor's state to its TCS.
pub const TCS: usize = PAGE;
/// To its first SSA frame. Each has one page.
pub const SSA: usize = 2 * PAGE;
/// One for the program, and one for the handler of its exceptions.
pub const SSA_FRAMES: usize = 2;
/// The stack of that handler.
pub const HANDLER_STACK: Span = Span {
    start: 5 * PAGE,
    size: 4 * PAGE,
};

/// The two ways to build an image, which have different measurements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// For SGX2: heap and stacks are added as they are used. It is also the identity on `process`.
    Growing,
    /// For SGX1: they are all added at the start.
    Committed,
}

impl Form {
    /// The one that an enclave has been built in.
    pub fn of(config: &Config) -> Self {
        match config.sgx.is_committed {
            0 => Self::Growing,
            _ => Self::Committed,
        }
    }

    /// Those that an image has.
    pub fn all(config: &Config) -> impl Iterator<Item = Self> {
        [Self::Growing, Self::Committed]
            .into_iter()
            .filter(|form| form.size(config) != 0)
    }

    /// The addresses that the enclave takes, a power of two; 0 if the image lacks this form.
    pub fn size(self, config: &Config) -> usize {
        config.sgx.sizes[self as usize]
    }

    /// Where the table of peers is.
    pub fn table(self, config: &Config) -> Span {
        Span {
            start: self.size(config) - config.sgx.table_size,
            size: config.sgx.table_size,
        }
    }

    /// How many lanes can have a stack.
    pub fn stacks(self, config: &Config) -> usize {
        let stride = config.stack(1).start - config.first_stack.start;
        match self {
            Self::Growing => (self.table(config).start - config.first_stack.start) / stride,
            Self::Committed => config.sgx.committed_stacks,
        }
    }
}

/// Pages that are added together.
pub struct Run<'a> {
    /// From the start of the enclave.
    pub span: Span,
    /// Their type and permissions.
    pub flags: SecinfoFlags,
    /// What each holds. Without this they are not measured, and the enclave clears them.
    pub contents: Option<&'a [u8; PAGE]>,
}

fn regular(permissions: usize) -> SecinfoFlags {
    SecinfoFlags::from_bits_truncate(permissions as u64) | PageType::Reg.into()
}

/// Shows `add` every page but those of the table of peers. Stops at its first error.
pub fn walk<E>(
    descriptor: &Descriptor,
    bundle: &[u8],
    form: Form,
    mut add: impl FnMut(Run<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let mut config = descriptor.config;
    config.sgx.is_committed = form as usize;
    let run = |start, size, flags, contents| Run {
        span: Span { start, size },
        flags,
        contents,
    };
    for Segment {
        file,
        memory,
        permissions,
    } in descriptor.segments
    {
        for address in (memory.start / PAGE * PAGE..memory.start + memory.size).step_by(PAGE) {
            let mut page = [0; PAGE];
            overlay(&mut page, address, memory.start, file.of(bundle));
            overlay(
                &mut page,
                address,
                descriptor.config_at,
                bytemuck::bytes_of(&config),
            );
            let (span, flags) = (
                Span {
                    start: address,
                    size: PAGE,
                },
                regular(permissions),
            );
            add(Run {
                span,
                flags,
                contents: Some(&page),
            })?;
        }
    }

    let (data, zeros) = (regular(0b11), Some(&[0; PAGE]));
    for state in (0..config.executors).map(|executor| config.executor_state(executor)) {
        add(run(
            state - EXECUTOR_STACK,
            EXECUTOR_STACK + PAGE,
            data,
            zeros,
        ))?;
        let tcs = control_structure(descriptor, state);
        let (span, contents) = (
            Span {
                start: state + TCS,
                size: PAGE,
            },
            tcs.as_ref().try_into().ok(),
        );
        add(Run {
            span,
            flags: PageType::Tcs.into(),
            contents,
        })?;
        add(run(state + SSA, SSA_FRAMES * PAGE, data, zeros))?;
        add(run(
            state + HANDLER_STACK.start,
            HANDLER_STACK.size,
            data,
            zeros,
        ))?;
    }
    if form == Form::Committed {
        add(run(config.heap.start, config.heap.size, data, None))?;
        for stack in (0..form.stacks(&config)).map(|lane| config.stack(lane)) {
            add(run(stack.start, stack.size + FIBER_STATE, data, None))?;
        }
    }
    Ok(())
}

/// The same for the table of peers, which goes at `start`.
pub fn walk_table<E>(
    start: usize,
    table: &[u8],
    mut add: impl FnMut(Run<'_>) -> Result<(), E>,
) -> Result<(), E> {
    (table.as_chunks().0.iter().enumerate()).try_for_each(|(index, page)| {
        add(Run {
            span: Span {
                start: start + index * PAGE,
                size: PAGE,
            },
            flags: regular(0b1),
            contents: Some(page),
        })
    })
}

/// Copies what the page at `address` has of the `bytes` at `start`.
fn overlay(page: &mut [u8; PAGE], address: usize, start: usize, bytes: &[u8]) {
    let from = bytes
        .get(address.saturating_sub(start)..)
        .unwrap_or_default();
    let to = page
        .get_mut(start.saturating_sub(address)..)
        .unwrap_or_default();
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

fn control_structure(descriptor: &Descriptor, state: usize) -> Tcs {
    Tcs {
        ossa: (state + SSA) as u64,
        nssa: SSA_FRAMES.try_into().unwrap_or_default(),
        oentry: descriptor.config.sgx_entry as u64,
        ofsbasgx: state as u64,
        ogsbasgx: state as u64,
        // Only 32-bit enclaves use these, but their low twelve bits must be set.
        fslimit: 0xfff,
        gslimit: 0xfff,
        ..Tcs::default()
    }
}
