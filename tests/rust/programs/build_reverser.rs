//! A build script that makes reverser.c an enclave of the program.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=reverser.c");
    if env::var_os("CARGO_CFG_CLEAVE").is_some() {
        let object = env::var("OUT_DIR").unwrap() + "/reverser.o";
        let words = ["cc", "--enclave=reverser", "reverser.c", "-o", &object];
        assert!(
            Command::new("cleave")
                .args(words)
                .status()
                .unwrap()
                .success()
        );
        println!("cargo::rustc-link-arg={object}");
    }
}
