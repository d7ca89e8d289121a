"""`cargo cleave` itself: cargo's features, its own options, and its errors."""

import json
import shutil
import signal

import pytest
from rust_support import CARGO_FAILED, OUTPUT, PROGRAMS, Package, manifest

from support import diagnostics, outcome, report, run, succeed

full = pytest.mark.full

PRELUDE = """#![allow(unused_imports)]
use cleave::{Secret, classify, declassify};
cleave::color!(Vault);
static PIN: Secret<u32, Vault> = Secret::new(1234);
"""
CHECKS = PRELUDE + "pub fn is_pin(guess: u32) -> bool { declassify(*PIN == classify(guess)) }\n"
GUESSES = (
    CHECKS
    + """fn main() {
    let words: Vec<_> = std::env::args().skip(1).collect();
    println!("{} {words:?}", cleave::IS_PARTITIONED);
    std::process::exit(if is_pin(words[0].parse().unwrap()) { 0 } else { 3 });
}"""
)
LEAKS = PRELUDE + "fn main() { std::process::exit(*PIN as i32) }"
EMPTY = "fn main() {}"


def has_compiled(result):
    return "Compiling app" in succeed(result).stderr


def mock_rustc(package, script):
    """The script can end by running the real one, which is `$rustc`."""
    path = package.folder / "mock-rustc"
    path.write_text(f"#!/bin/bash\nrustc={shutil.which('rustc')}\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_run_passes_arguments_and_status_and_plain_cargo_is_apart(package):
    package.write({"src/main.rs": GUESSES})
    words = ("--", "1", "two words", "--mode=x", "--help")
    printed = '["1", "two words", "--mode=x", "--help"]\n'
    assert outcome(package.cleave("run", *words)) == (3, f"true {printed}")
    assert outcome(package.cargo("run", *words)) == (3, f"false {printed}")

    again = package.cleave("run", "1234")
    assert not has_compiled(again)
    assert [it["color"] for it in report(package.program())["enclaves"]] == ["vault"]


@full
def test_tests_pass_fail_and_panic_as_usual_and_doctests_are_skipped(package):
    tests = """
    /// ```
    /// std::fs::write("doctest-ran", "").unwrap();
    /// ```
    pub fn documented() {}
    #[test] fn passes() { assert!(cleave::IS_PARTITIONED && is_pin(1234)) }
    #[test] fn fails() { assert!(is_pin(1), "not the PIN") }
    #[test] #[should_panic = "wrong"] fn panics() { assert!(is_pin(2), "wrong") }"""
    outside = "#[test] fn from_outside() { assert!(app::is_pin(1234)) }"
    package.write({"src/lib.rs": CHECKS + tests, "tests/outside.rs": outside})
    result = package.cleave("test")
    assert result.returncode == CARGO_FAILED
    assert "2 passed; 1 failed" in result.stdout, result.stderr
    assert "not the PIN" in result.stdout

    result = succeed(package.cleave("test", "--", "--skip", "fails"))
    assert "from_outside ... ok" in result.stdout
    assert "doctests cannot be partitioned" in result.stderr
    assert not (package.folder / "doctest-ran").exists()
    succeed(package.cargo("test", "--doc"))
    assert (package.folder / "doctest-ran").exists()


@full
def test_a_workspace_with_a_macro_a_build_script_and_a_native_library(package):
    script = """fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let make = r#"cc -c add.c -o "$OUT_DIR/add.o" && ar r "$OUT_DIR"/{libadd.a,add.o}"#;
        assert!(std::process::Command::new("bash").args(["-c", make]).status().unwrap().success());
        println!("cargo::rustc-link-search={out}\\ncargo::rustc-link-lib=static=add");
    }"""
    macro = """use proc_macro::TokenStream;
    #[proc_macro] pub fn thousand(_: TokenStream) -> TokenStream {
        "1000".parse().unwrap()
    }"""
    main = 'fn main() { println!("{}", keys::is_pin(keys::add(macros::thousand!(), 234))) }'
    uses = 'keys.path = "../keys"\nmacros.path = "../macros"'
    package.write(
        {
            "Cargo.toml": '[workspace]\nresolver = "3"\nmembers = ["app", "keys", "macros"]',
            "app/Cargo.toml": manifest("app", uses),
            "app/cleave.toml": '[enclave.vault]\nheap = "2 MiB"',
            "app/src/main.rs": main,
            "keys/Cargo.toml": manifest("keys", '[lib]\ncrate-type = ["lib", "staticlib"]'),
            "keys/add.c": "unsigned add(unsigned a, unsigned b) { return a + b; }",
            "keys/build.rs": script,
            "keys/src/lib.rs": CHECKS
            + 'unsafe extern "C" { pub safe fn add(a: u32, b: u32) -> u32; }',
            "macros/Cargo.toml": manifest("macros", "[lib]\nproc-macro = true"),
            "macros/src/lib.rs": macro,
        }
    )
    assert succeed(package.cleave("run", "-p", "app")).stdout == "true\n"
    assert report(package.program())["enclaves"][0]["heap_bytes"] == 2 << 20
    assert "a staticlib would be linked by another tool" in package.cleave("build").stderr


@full
def test_a_cdylib_holds_its_enclave(package):
    export = '#[unsafe(no_mangle)] pub extern "C" fn check(guess: u32) -> bool { is_pin(guess) }'
    kinds = '[lib]\ncrate-type = ["cdylib", "lib"]'
    package.write({"Cargo.toml": manifest("app", kinds), "src/lib.rs": CHECKS + export})
    succeed(package.cleave("build"))
    library = package.program("libapp.so")
    assert "app::check" in [it["function"] for it in report(library)["enclaves"][0]["entries"]]
    calls = (
        "import ctypes, sys; it = ctypes.CDLL(sys.argv[1]).check; print(it(1234) & 1, it(1) & 1)"
    )
    assert succeed(run("python3", "-c", calls, library)).stdout == "1 0\n"


@full
def test_settings_options_and_a_new_toolchain_each_link_again(package, cleave, tmp_path):
    def heap(*options):
        assert has_compiled(package.cleave("build", *options))
        return report(package.program())["enclaves"][0]["heap_bytes"] >> 20

    package.write({"src/main.rs": GUESSES})
    assert heap() == 256
    for size in (3, 4):
        package.write({"cleave.toml": f'[enclave.vault]\nheap = "{size} MiB"'})
        assert heap() == size
    package.write({"src/other.toml": '[enclave.vault]\nheap = "5 MiB"'})
    assert heap("--settings", "src/other.toml", "--mode=relaxed", "--debug") == 5
    shown = report(package.program())
    assert shown["mode"] == "relaxed"
    assert shown["enclaves"][0]["debug_file"]

    signer = succeed(cleave("keygen", package.folder / "key.pem")).stdout.strip()
    signing = ("--key=key.pem", "--security-version", "7")
    assert heap(*signing) == 4
    identity = succeed(cleave("measure", package.program())).stdout
    assert signer in identity
    assert "minimum_version = 7" in identity
    assert not has_compiled(package.cleave("build", *signing))

    (tmp_path / "lib").symlink_to(package.command.parent.parent / "lib")
    shutil.copytree(package.command.parent, tmp_path / "bin", symlinks=True)
    assert has_compiled(Package(package.folder, tmp_path / "bin/cleave").cleave("build", *signing))

    assert 'there is no mode "lax"' in package.cleave("build", "--mode=lax").stderr
    package.write({"cleave.toml": "[enclave.vault]\nheep = 1"})
    assert "heep" in package.cleave("build").stderr


@full
def test_hardening_against_lvi_is_reachable(package):
    package.write({"src/main.rs": GUESSES})
    succeed(package.cleave("run", "--lvi", "1234"))
    assert report(package.program())["enclaves"][0]["lvi"]


@full
def test_a_refusal_reads_as_a_compilers_from_any_folder(package):
    package.write({"src/main.rs": LEAKS})
    for within in (".", "src"):
        result = package.cleave("run", "--sarif=found.sarif", within=within)
        assert result.returncode == CARGO_FAILED
        (error,) = [it for it in diagnostics(result.stderr) if it.severity == "error"]
        assert (package.folder / within / error.file).samefile(package.folder / "src/main.rs")
        assert error.line == len(LEAKS.splitlines())
        assert "due to 1 previous error" in result.stderr
        assert "linking with" not in result.stderr
        assert "std::process::exit" in result.stderr
        assert json.loads((package.folder / within / "found.sarif").read_text())["runs"]
    assert not package.program().exists()


@full
def test_a_dependencys_source_is_not_taken_for_the_users(package):
    leak = "pub fn leak(pin: u32) { LAST.store(pin, std::sync::atomic::Ordering::Relaxed) }"
    last = "pub static LAST: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);"
    beside = Package(package.folder.with_name("lögger"))
    beside.write({"Cargo.toml": manifest("logger"), "src/lib.rs": f"{last}\n{leak}"})
    main = PRELUDE + "fn main() { logger::leak(*PIN) }"
    uses = 'logger.path = "../lögger"'
    package.write({"Cargo.toml": manifest("app", uses), "src/main.rs": main})
    named = {it.file for it in diagnostics(package.cleave("build").stderr)}
    assert {"src/main.rs", str(beside.folder / "src/lib.rs")} <= named


@full
def test_warnings_are_shown_even_when_nothing_is_built(package):
    main = """use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    static IS_KNOWN: AtomicBool = AtomicBool::new(false);
    fn main() {
        IS_KNOWN.store(is_pin(std::env::args().count() as u32), Relaxed);
        if IS_KNOWN.load(Relaxed) { println!("{}", declassify(*PIN)) }
    }"""
    package.write({"src/main.rs": CHECKS + main})
    for is_first in (True, False):
        result = package.cleave("build")
        assert has_compiled(result) == is_first
        warned = [it for it in diagnostics(result.stderr) if it.severity == "warning"]
        assert [it.file for it in warned] == ["src/main.rs"], result.stderr


@full
def test_no_flag_or_configuration_gives_an_unchecked_program(package):
    configuration = """[build]
    rustc-wrapper = "env"
    build-dir = "shared"
    incremental = true
    [target.x86_64-unknown-linux-gnu]
    linker = "cc"
    [profile.dev]
    lto = "off"
    debug = false
    strip = true
    codegen-units = 8"""
    package.write({"src/main.rs": LEAKS, ".cargo/config.toml": configuration})
    flags = {"RUSTFLAGS": "-Clinker=cc -C debuginfo=0 -Cembed-bitcode=no -Clink-arg=-fuse-ld=bfd"}
    succeed(package.cargo("build", "--target", "x86_64-unknown-linux-gnu", **flags))
    result = package.cleave("build", RUSTC_WRAPPER="env", **flags)
    assert result.returncode == CARGO_FAILED
    assert "vault" in diagnostics(result.stderr)[0].message

    result = package.cleave("build", RUSTFLAGS="-Cinstrument-coverage")
    assert "instrument-coverage is not supported" in result.stderr


@full
def test_a_profile_keeps_its_checks_and_its_way_of_panicking(package):
    main = 'fn main() { println!("{}", 255 + std::env::args().count() as u8) }'
    aborting = '[profile.aborting]\ninherits = "dev"\npanic = "abort"\nopt-level = "s"'
    package.write({"Cargo.toml": manifest("app", aborting), "src/main.rs": main})
    result = package.cleave("run", RUST_BACKTRACE="1")
    assert "attempt to add with overflow" in result.stderr
    assert "at ./src/main.rs:1" in result.stderr
    assert outcome(package.cleave("run", "--release")) == (0, "0\n")
    assert package.cleave("run", "--profile=aborting").returncode == -signal.SIGABRT


def test_what_a_later_llvm_spells_otherwise_keeps_its_meaning(build):
    source = PROGRAMS / "newer_ir.rs"
    expected = succeed(run(build.plain(source))).stdout
    assert "7fc01234\nff800001\n" in expected
    assert succeed(run(build.partitioned(source))).stdout == expected


def test_a_rustc_whose_llvm_is_too_new_is_named(package):
    package.write({"src/main.rs": EMPTY})
    script = """[[ $1 == -vV ]] || exec $rustc "$@"
    $rustc -vV | sed 's/^LLVM version: .*/LLVM version: 24.0.1/'"""
    result = package.cleave("build", RUSTC=mock_rustc(package, script))
    assert result.returncode == CARGO_FAILED
    assert "LLVM is too new" in result.stderr
    assert "has LLVM 24.0.1, and Cleave reads up to LLVM 23" in result.stderr


@full
@pytest.mark.parametrize(
    ("addition", "named"),
    [
        ("declare void @llvm.teleport(i32)", "llvm.teleport"),
        ("declare void @f() teleports", "teleports"),
        ("@x = global x86_fp80 1.5", "1.5"),
    ],
)
def test_ir_that_is_not_understood_is_refused(addition, named, package):
    package.write({"src/main.rs": EMPTY})
    script = f"""if [[ $1 == *.o || $1 == -m64 ]]; then
      echo '{addition}' >> "$module"
      exec "$linker" "$@"
    fi
    for word; do
      [[ $word == -Clinker=* ]] && export linker=${{word#*=}} && set -- "$@" "-Clinker=$0"
      [[ $word == *llvm-ir=* ]] && export module=${{word#*llvm-ir=}}
    done
    exec $rustc "$@" """
    result = package.cleave("build", RUSTC=mock_rustc(package, script))
    assert result.returncode == CARGO_FAILED
    assert "LLVM is too new" in result.stderr
    assert named in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bench"], "use build, run or test"),
        (["build", "--target=wasm32-wasip1"], "not wasm32-wasip1"),
        (["build", "--mode"], "--mode needs a value"),
        (["build", "--security-version=2"], "--security-version needs --key"),
        (["build", "--manifest-path", "absent/Cargo.toml"], "absent/Cargo.toml"),
        (["build", "--unheard-of"], "--unheard-of"),
        (["test", "--doc"], "doctests cannot be partitioned"),
    ],
)
def test_a_bad_command_line_is_explained_before_anything_is_built(words, message, package):
    result = package.write({"src/main.rs": EMPTY}).cleave(*words)
    assert result.returncode != 0
    assert message in result.stderr
    assert not (package.folder / OUTPUT).exists()


def test_help_names_the_options(package):
    assert "--mode=relaxed" in succeed(package.write({}).cleave("build", "--help")).stdout
