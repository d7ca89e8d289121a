//! `--whole`: the link's own inputs go into the image, and the host is only the runtime.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::Build;
use super::arguments::Input;
use crate::toolchain;

/// The enclave's own libraries have what these have.
pub const PARTS_OF_LIBC: [&str; 10] = [
    "c", "m", "pthread", "dl", "rt", "util", "resolv", "anl", "gcc_s", "stdc++",
];

/// These would undo what makes an image, and mean nothing for one.
const FOR_THE_HOST: [&str; 10] = [
    "-s",
    "-strip-all",
    "--strip-all",
    "-E",
    "-export-dynamic",
    "--export-dynamic",
    "-Bdynamic",
    "-dy",
    "-call_shared",
    "--no-undefined",
];

impl Build {
    /// Native objects and static libraries are linked as they are, and scanned like all the rest.
    pub(super) fn inputs_of_image(&self, inputs: &[Input]) -> Result<Vec<OsString>> {
        let mut arguments = self.placeholder_options()?;
        let mut options = self.invocation.options.iter();
        while let Some(option) = options.next() {
            if option.starts_with("-L") {
                arguments.push(option.into());
            }
            if option == "-L" {
                arguments.extend(options.next().map(OsString::from));
            }
        }
        let answer = toolchain::run_quietly(toolchain::clang().arg("-print-search-dirs"))?;
        let answer = String::from_utf8_lossy(&answer);
        let folders = answer
            .lines()
            .find_map(|it| it.strip_prefix("libraries: ="));
        let folders = folders.into_iter().flat_map(|list| list.split(':'));
        arguments.extend(folders.map(|folder| format!("-L{folder}").into()));

        for input in inputs.iter().filter(|it| !it.is_one_of(&FOR_THE_HOST)) {
            match input {
                Input::File(path) => arguments.push(Path::new(".").join(path).into()),
                Input::Library(name) if PARTS_OF_LIBC.contains(&name.as_str()) => {}
                Input::Library(name) => arguments.push(format!("-l{name}").into()),
                Input::LinkerOption(option) => arguments.push(option.into()),
                Input::Source(_) => unreachable!("sources are compiled before the link"),
            }
        }
        Ok(arguments)
    }
}
