//! System-call allow-lists.

use linux_raw_sys::ptrace::{
    AUDIT_ARCH_X86_64, BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W,
    SECCOMP_FILTER_FLAG_TSYNC, SECCOMP_FILTER_FLAG_TSYNC_ESRCH, SECCOMP_RET_ALLOW,
    SECCOMP_RET_KILL_PROCESS, SECCOMP_SET_MODE_FILTER, sock_filter, sock_fprog,
};

use crate::linux::{__NR_prctl, __NR_seccomp, Outcome, prctl};
use crate::syscall;

/// Offsets in the kernel's `struct seccomp_data`.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const ARGUMENTS: u32 = 16;

/// A system call that is allowed if, for each pair, the low 32 bits of the argument at that position
/// have that value.
pub struct Allow<'a>(pub u32, pub &'a [(u32, u32)]);

/// Whom a filter binds.
#[derive(Clone, Copy)]
pub enum Scope {
    /// The caller.
    Thread,
    /// All the threads of its process.
    Process,
}

/// From now on, any other system call kills the process.
pub fn allow_only(scope: Scope, rules: &[&[Allow<'_>]]) -> Outcome<()> {
    let flags = match scope {
        Scope::Thread => 0,
        Scope::Process => SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH,
    };
    let mut program = Program {
        instructions: [sock_filter {
            code: 0,
            jt: 0,
            jf: 0,
            k: 0,
        }; 144],
        length: 0,
    };
    // Numbers mean other calls to a 32-bit caller.
    program.test(ARCHITECTURE, AUDIT_ARCH_X86_64, [1, 0]);
    program.push(BPF_RET, SECCOMP_RET_KILL_PROCESS, [0, 0]);
    // The kernel runs the program for every number as it installs it, so that is loaded seldom.
    program.load(NUMBER);
    for &Allow(number, arguments) in rules.iter().copied().flatten() {
        let past_return = |tests_done: usize| 2 * (arguments.len() - tests_done) + 1;
        let reloads = !arguments.is_empty();
        let to_next_rule = past_return(0) + usize::from(reloads);
        program.push(BPF_JMP | BPF_JEQ, number, [0, to_next_rule]);
        for (index, &(position, value)) in arguments.iter().enumerate() {
            program.test(ARGUMENTS + 8 * position, value, [0, past_return(index + 1)]);
        }
        program.push(BPF_RET, SECCOMP_RET_ALLOW, [0, 0]);
        if reloads {
            program.load(NUMBER);
        }
    }
    program.push(BPF_RET, SECCOMP_RET_KILL_PROCESS, [0, 0]);

    let filter = sock_fprog {
        len: program.length,
        filter: program.instructions.as_mut_ptr(),
    };
    // SAFETY: the kernel only reads the program.
    unsafe {
        syscall!(__NR_prctl, prctl::PR_SET_NO_NEW_PRIVS, 1)?;
        syscall!(
            __NR_seccomp,
            SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const filter
        )?;
    }
    Ok(())
}

struct Program {
    instructions: [sock_filter; 144],
    length: u16,
}

impl Program {
    /// Skips `skips[0]` instructions if the field has this value, and `skips[1]` if not.
    fn test(&mut self, field: u32, value: u32, skips: [usize; 2]) {
        self.load(field);
        self.push(BPF_JMP | BPF_JEQ, value, skips);
    }

    fn load(&mut self, field: u32) {
        self.push(BPF_LD | BPF_W | BPF_ABS, field, [0, 0]);
    }

    fn push(&mut self, code: u32, k: u32, skips: [usize; 2]) {
        let code = code.try_into().expect("operation codes have 16 bits");
        let [jt, jf] = skips.map(|skip| skip.try_into().expect("rules are short"));
        self.instructions[usize::from(self.length)] = sock_filter { code, jt, jf, k };
        self.length += 1;
    }
}
