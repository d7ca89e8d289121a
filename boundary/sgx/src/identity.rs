//! Checks on an image that may have come from anyone.

use cleave_boundary::PAGE;
use cleave_boundary::channel::MAX_EXECUTORS;
use cleave_boundary::image::{Config, Descriptor, Span};
use sgx_isa::Sigstruct;

use crate::pages::Form;

/// An image whose heap and stacks are larger has no committed form, which would take minutes to build.
pub const MOST_COMMITTED: usize = 16 << 30;

/// An image has the offset of its [`Config`] here, in place of that of ELF's section headers.
pub const CONFIG_POINTER: usize = 40;

/// Whether it can be measured soon and within range, and whether that covers all that a loader uses.
pub fn is_sound(descriptor: &Descriptor, bundle: &[u8]) -> bool {
    const HUGE: usize = 1 << 48;
    let ends_by = |span: Span, end| {
        span.start
            .checked_add(span.size)
            .is_some_and(|it| it <= end)
    };
    let config = &descriptor.config;
    let is_sound_form = |form: Form| {
        let signed = descriptor.forms[form as usize];
        ends_by(signed.signature, bundle.len())
            && signed.signature.size == Sigstruct::UNPADDED_SIZE
            && ends_by(signed.table, bundle.len())
            && signed.table.size == config.sgx.table_size
            && (config.sgx.table_size..HUGE).contains(&form.size(config))
    };
    let stacks = (config.sgx.committed_stacks).saturating_mul(config.first_stack.size.max(PAGE));
    descriptor.segments.iter().all(|it| {
        ends_by(it.file, bundle.len())
            && ends_by(it.memory, MOST_COMMITTED)
            && it.file.size <= it.memory.size
            && (it.memory.size > 0 || it.memory.start == 0)
            && it.permissions <= 0b111
    }) && loaded(descriptor, bundle, CONFIG_POINTER, 8) == Some(&descriptor.config_at.to_le_bytes())
        && loaded(
            descriptor,
            bundle,
            descriptor.config_at,
            size_of::<Config>(),
        ) == Some(bytemuck::bytes_of(config))
        && [config.heap, config.first_stack]
            .iter()
            .all(|&it| ends_by(it, HUGE))
        && config.first_executor < HUGE
        && config.executors <= MAX_EXECUTORS
        && Form::Growing.size(config) != 0
        && Form::all(config).all(is_sound_form)
        && (Form::Committed.size(config) == 0
            || stacks.saturating_add(config.heap.size) <= MOST_COMMITTED)
}

fn loaded<'a>(
    descriptor: &Descriptor,
    bundle: &'a [u8],
    address: usize,
    size: usize,
) -> Option<&'a [u8]> {
    descriptor.segments.iter().find_map(|segment| {
        let within = address.checked_sub(segment.memory.start)?;
        segment.file.of(bundle).get(within..)?.get(..size)
    })
}
