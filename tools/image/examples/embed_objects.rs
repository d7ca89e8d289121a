//! Makes enclaves of objects that were written by hand against the runtime's interface, and links
//! each with all the others. The tests under tests/runtime/ use it.
//!
//! `embed_objects LIB_DIR OUTPUT.o COLOR.o...` prints what else the host's link needs.

use std::error::Error;
use std::path::PathBuf;

use cleave_image::{Limits, Spec, build, embed, host_link_args};

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [lib_dir, output, objects @ ..] = paths.as_slice() else {
        return Err("usage: embed_objects LIB_DIR OUTPUT.o COLOR.o...".into());
    };
    let links: Vec<u32> = (0..).take(objects.len()).collect();
    let mut images = Vec::new();
    for (&index, object) in links.iter().zip(objects) {
        let color = &object.file_stem().unwrap_or_default().to_string_lossy();
        let limits = Limits::default();
        let spec = Spec {
            color,
            index,
            links: &links,
            limits,
            keep_debug_info: true,
        };
        let image = build(object, &spec, lib_dir)?;
        std::fs::write(object.with_extension("image"), &image.elf)?;
        images.push(image);
    }
    std::fs::write(output, embed(&images, lib_dir)?)?;
    for argument in host_link_args(lib_dir) {
        println!("{}", argument.display());
    }
    Ok(())
}
