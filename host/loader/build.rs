//! Links the loader as a static position-independent executable with no C library.

fn main() {
    for argument in ["-nostdlib", "-static-pie", "-Wl,--strip-all"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
