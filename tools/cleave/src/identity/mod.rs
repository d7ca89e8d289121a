//! `cleave keygen`, `cleave sign` and `cleave measure`.

pub mod keys;
pub mod measure;
pub mod sign;

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use cleave_image::{Bundle, Form, Identity};
use object::{Object, ObjectSection};

/// A program or shared library that has enclaves.
pub struct Program {
    pub bytes: Vec<u8>,
    /// Where in those the bundle is.
    pub place: Range<usize>,
    pub bundle: Bundle,
}

impl Program {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(crate::program_file::read(path)?, path.display())
    }

    /// `name` is for errors.
    pub fn parse(bytes: Vec<u8>, name: impl std::fmt::Display) -> Result<Self> {
        let find = || {
            let (start, size) = (object::File::parse(&*bytes).ok()?)
                .section_by_name(Bundle::SECTION)?
                .file_range()?;
            let place =
                usize::try_from(start).ok()?..usize::try_from(start.checked_add(size)?).ok()?;
            Some((bytes.get(place.clone())?, place))
        };
        let (section, place) = find().with_context(|| {
            format!("{name} has no enclaves; name a program that `cleave cc` has linked")
        })?;
        let bundle = Bundle::parse(section).with_context(|| format!("cannot use {name}"))?;
        Ok(Self {
            bytes,
            place,
            bundle,
        })
    }
}

/// The start of the name of each file about one form of an enclave.
fn stem(identity: &Identity) -> String {
    let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || *letter == '_';
    let color: String = identity.color.chars().filter(is_plain).collect();
    match identity.form {
        Form::Growing => color,
        Form::Committed => format!("{color}.sgx1"),
    }
}

pub fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))
}
