"""The C library that is linked into enclaves."""

import re
from pathlib import Path

import pytest

from support import ROOT, run, succeed

LIBC = ROOT / "build/lib/cleave/libc.a"
FORBIDDEN = re.compile(r":\s+(syscall|sysenter|cpuid|rdtscp?)\b")


def disassembly(path):
    return succeed(run("llvm-objdump-22", "--disassemble", "--no-show-raw-insn", path)).stdout


def symbols(*options):
    listing = run("llvm-nm-22", "--extern-only", "--format=just-symbols", *options, LIBC)
    return {line for line in succeed(listing).stdout.split() if not line.endswith(":")}


def with_enclave_functions(build, source, *names):
    """Builds a plain program in which the enclave's function `f` is called `enclave_f`."""
    part = build.folder / "libc.o"
    succeed(run("ld.lld-22", "-r", *(f"-u{name}" for name in names), LIBC, "-o", part))
    succeed(run("llvm-objcopy-22", "--weaken", "--prefix-symbols=enclave_", part))
    return build.plain(source, "-fno-builtin", "-Wl,--gc-sections", part)


def test_it_has_no_instruction_that_an_enclave_cannot_run():
    glibc = succeed(run("cc", "-print-file-name=libc.a")).stdout.strip()
    assert FORBIDDEN.search(disassembly(glibc))
    assert not FORBIDDEN.search(disassembly(LIBC))


def test_it_needs_only_the_runtime_and_a_main():
    runtime = {"abort", "__assert_fail", "aligned_alloc", "calloc", "free", "malloc", "realloc"}
    complex_arithmetic = {"__muldc3", "__mulsc3", "__mulxc3"}
    tables = {f"__{a}_array_{b}" for a in ("init", "fini") for b in ("start", "end")}
    linker = {"_DYNAMIC", "__ehdr_start", *tables}
    needed = symbols("--undefined-only") - symbols("--defined-only")
    needed = {name for name in needed if not re.match("__cleave_syscall_|cleave_enclave_", name)}
    # These are left out, so that whatever relies on them does not link.
    needed -= {"pthread_cancel", "pthread_kill"}
    assert needed - linker - complex_arithmetic - runtime == {"main", "cleave_worker"}


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=3"]])
def test_it_has_the_names_that_glibcs_headers_use(tmp_path, flags):
    source = """
        #include <ctype.h>
        #include <errno.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        char to[9];
        long f(char *s, int n) {
          memcpy(to, s, n); memmove(to, to + 1, n); strcat(to, s); strncpy(to, s, n);
          sprintf(to, "%d", n); snprintf(to, n, "%s%d", s, n); sscanf(s, "%d", &n);
          return isalpha(n) + tolower(n) + errno + MB_CUR_MAX + (long)strerror_r(n, s, 9);
        }
    """
    compiled = tmp_path / "user.o"
    succeed(run("cc", "-w", *flags, "-c", "-xc", "-", "-o", compiled, stdin=source))
    listing = succeed(run("llvm-nm-22", "--undefined-only", "--format=just-symbols", compiled))
    used = set(listing.stdout.split())
    assert "__isoc99_sscanf" in used
    assert used <= symbols("--defined-only")


@pytest.mark.parametrize("instructions", ["sse2", "avx2"])
def test_string_functions_and_qsort_agree_with_glibc(build, instructions):
    if instructions not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this processor has no {instructions}")
    source = Path(__file__).with_name("libc_against_glibc.c")
    names = re.findall(r"^TWIN\((\w+)\);", source.read_text(), re.MULTILINE)
    program = with_enclave_functions(build, source, *names)
    assert succeed(run(program, instructions)).stdout == "agreed\n"


@pytest.mark.parametrize(
    "call",
    [
        'memcpy_chk(to, "abcd", 5, room)',
        "memset_chk(to, 0, 5, room)",
        'strcpy_chk(to, "abcd", room)',
        'stpcpy_chk(to, "abcd", room)',
        'strcat_chk(to, "cd", room)',
        'strncat_chk(to, "cdef", 2, room)',
    ],
)
def test_fortified_functions_stop_exactly_at_an_overflow(build, call):
    source = f"""
        #include <stdlib.h>
        void enclave_abort(void) {{ exit(99); }}
        void *enclave___{call.split("(")[0]}(...);
        int main(int argc, char **argv) {{
          char to[16] = "ab";
          size_t room = atoi(argv[1]);
          enclave___{call};
        }}
    """
    program = with_enclave_functions(build, source, "__memcpy_chk")
    assert run(program, "5").returncode == 0
    assert run(program, "4").returncode == 99
