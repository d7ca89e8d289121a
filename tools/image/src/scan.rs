//! Refuses instructions that fault under SGX or that leave the enclave.
//!
//! This reads the code as it is meant to run, from the start of each symbol. It does not look for
//! instructions hidden inside others: the back end stops those when they run.

use std::collections::BTreeMap;

use iced_x86::{Decoder, DecoderOptions, Mnemonic, OpKind};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::elf::{File, word};
use crate::jump_tables::JumpTables;
use crate::{Error, Spec};

pub fn refuse_forbidden_instructions(image: &[u8], spec: &Spec<'_>) -> Result<(), Error> {
    let file = File::parse(image)?;
    for section in file
        .sections()
        .filter(|section| section.kind() == SectionKind::Text)
    {
        let code = section.data()?;
        let mut starts = BTreeMap::from([(0, section.name()?)]);
        for symbol in file
            .symbols()
            .filter(|it| it.section_index() == Some(section.index()))
        {
            let offset = symbol.address().checked_sub(section.address()).map(word);
            if let Some(offset) = offset.filter(|&offset| offset < code.len()) {
                starts.insert(offset, symbol.name()?);
            }
        }
        let ends = starts.keys().skip(1).copied().chain([code.len()]);
        for ((&start, &function), end) in starts.iter().zip(ends) {
            check(&code[start..end], spec.color, function)?;
            if spec.is_hardened && !has_fenced_branches(&code[start..end]) {
                return Err(Error::NotHardened {
                    color: spec.color.into(),
                    function: function.into(),
                });
            }
        }
    }
    Ok(())
}

/// Whether no branch takes its target straight from memory. That tells code which was built without
/// hardening against LVI; which other loads need a fence is left to the compiler.
fn has_fenced_branches(code: &[u8]) -> bool {
    let mut last = Mnemonic::INVALID;
    Decoder::new(64, code, DecoderOptions::NONE)
        .iter()
        .all(|decoded| {
            match (
                std::mem::replace(&mut last, decoded.mnemonic()),
                decoded.mnemonic(),
            ) {
                (before, Mnemonic::Ret) => before == Mnemonic::Lfence,
                (_, Mnemonic::Call | Mnemonic::Jmp) => decoded.op0_kind() != OpKind::Memory,
                _ => true,
            }
        })
}

fn check(code: &[u8], color: &str, function: &str) -> Result<(), Error> {
    let mut decoder = Decoder::new(64, code, DecoderOptions::NONE);
    let mut tables = JumpTables::default();
    while decoder.can_decode() {
        let decoded = decoder.decode();
        if let Some(end) = tables.end_of_one_after(&decoded, code) {
            decoder.set_ip(end as u64);
            decoder
                .set_position(end)
                .expect("a table is within its function");
        }
        let instruction = match decoded.mnemonic() {
            Mnemonic::Syscall => "syscall",
            Mnemonic::Sysenter => "sysenter",
            Mnemonic::Int => "int",
            Mnemonic::Cpuid => "cpuid",
            Mnemonic::Rdtsc => "rdtsc",
            Mnemonic::Rdtscp => "rdtscp",
            Mnemonic::INVALID => {
                return Err(Error::Undecodable {
                    color: color.into(),
                    function: function.into(),
                });
            }
            _ => continue,
        };
        return Err(Error::Instruction {
            color: color.into(),
            instruction,
            function: function.into(),
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{Error, check};

    /// A switch of two cases. The first entry's bytes are not instructions.
    fn switch_then(case: &[u8]) -> Vec<u8> {
        let jump = b"\x48\x8d\x05\x0d\0\0\0\x48\x63\x0c\x98\x48\x01\xc8\xff\xe0\xf4\x0f\x0b\x90";
        [jump.as_slice(), b"\xec\xff\xff\xff\x08\0\0\0", case].concat()
    }

    #[test]
    fn a_jump_table_is_stepped_over_and_hides_nothing_after_it() {
        assert!(check(&switch_then(b"\x90\x90\x90\xc3"), "", "").is_ok());
        let refused = check(&switch_then(b"\x0f\x05\0\0\xc3"), "", "");
        assert!(matches!(refused, Err(Error::Instruction { .. })));
    }
}
