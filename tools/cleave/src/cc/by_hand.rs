//! `--enclave`: code that is written by hand for one enclave.
//!
//! Its files are gathered by a partial link, which is then sealed in an object that has no symbols.
//! So no later link can take any of it for host code. The program's link builds the image.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use super::arguments::Input;
use super::parts::{Bitcode, Code, Part};
use super::whole::PARTS_OF_LIBC;
use super::{Build, output};
use crate::{elf, toolchain};

/// A linker joins these sections end to end. Each is `MAGIC`, and then the name and the partial link,
/// each after its length in 8 bytes.
pub const ENCLAVES: &str = ".cleave.enclaves";
const MAGIC: &[u8] = b"Cleave\0E\x01";

const WORKER: &str = "cleave_worker";

/// An enclave that has been gathered.
pub struct Gathered {
    pub name: String,
    object: Vec<u8>,
}

/// Those in a linker's output section, in the order of the link.
pub fn gathered(section: &[u8]) -> Result<Vec<Gathered>> {
    super::object_file::records(section, take).context(
        "an enclave's object is damaged, or from another version of Cleave; build it again",
    )
}

/// Whether the enclave in an object that `--enclave` has made defines this symbol.
pub fn enclave_defines(object: &[u8], symbol: &str) -> Result<bool> {
    let file = object::File::parse(object)?;
    let section = file.section_by_name(ENCLAVES);
    let enclaves = gathered(section.map_or(Ok(&[][..]), |it| it.data())?)?;
    let enclave = enclaves.first().context("the object holds no enclave")?;
    Ok(defines(&object::File::parse(&*enclave.object)?, symbol))
}

fn defines(file: &object::File<'_>, symbol: &str) -> bool {
    (file.symbols()).any(|it| it.name() == Ok(symbol) && it.is_global() && !it.is_undefined())
}

fn take(section: &mut &[u8]) -> Option<Gathered> {
    *section = section.strip_prefix(MAGIC)?;
    let mut field = || {
        let (length, rest) = section.split_first_chunk()?;
        let field;
        (field, *section) = rest.split_at_checked(usize::from_le_bytes(*length))?;
        Some(field.to_vec())
    };
    Some(Gathered {
        name: String::from_utf8(field()?).ok()?,
        object: field()?,
    })
}

impl Build {
    pub(super) fn gather(&self, name: &str, inputs: &[Input], output: &Path) -> Result<()> {
        let is_libc = |input: &&Input| matches!(input, Input::Library(name) if PARTS_OF_LIBC.contains(&name.as_str()));
        let path = self.scratch.path().join("gathered.o");
        let mut linker = self.linker(&[], inputs.iter().filter(|input| !is_libc(input)));
        linker.args(["-r", "-static", "-u", WORKER, "-o"]);
        toolchain::run(linker.arg(&path))?;

        let bytes = std::fs::read(&path).context("the linker wrote no object")?;
        let file = object::File::parse(&*bytes)?;
        ensure!(
            file.section_by_name(ENCLAVES).is_none(),
            "enclave \"{name}\" would have another inside it; compile its files without \
             --enclave, and give that option only to the command that joins them"
        );
        ensure!(
            defines(&file, WORKER),
            "enclave \"{name}\" does not define `void {WORKER}(void)`; give --enclave all of its \
             files in one command"
        );
        let mut contents = MAGIC.to_vec();
        for field in [name.as_bytes(), &bytes] {
            contents.extend(field.len().to_le_bytes().iter().chain(field));
        }
        let mut object = elf::new_object();
        let section = elf::add_section(&mut object, ENCLAVES, SectionKind::Other);
        object.set_section_data(section, contents, 1);
        output::write(output, &object.write()?)
    }

    /// Takes it as far as bitcode.
    pub(super) fn prepare_by_hand(&self, index: usize, enclave: &Gathered) -> Result<Part> {
        let folder = self.scratch.path().join(format!("by-hand-{index}"));
        std::fs::create_dir(&folder).context("cannot make a temporary folder")?;
        let path = folder.join(&enclave.name).with_extension("o");
        std::fs::write(&path, &enclave.object).context("cannot write a temporary file")?;

        let inputs = [Input::File(path)];
        let mut survey = self.survey(&inputs)?;
        survey.exports.insert(WORKER.into());
        let mut codegen = self.codegen_of(&survey).with_context(|| {
            format!(
                "enclave \"{}\" has no C that `cleave cc` has compiled",
                enclave.name
            )
        })?;
        codegen.whole = true;
        let mut plan = self.split(&survey, codegen, &folder, Some(&enclave.name))?;
        Ok(Part {
            plan: plan
                .enclaves
                .pop()
                .context("cleave-split made no enclave")?,
            code: Code::ByHand {
                bitcode: Bitcode {
                    path: folder.join("enclave-0.bc"),
                    codegen,
                },
                rest: self.inputs_of_image(&inputs)?,
            },
        })
    }
}
