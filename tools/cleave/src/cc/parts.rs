//! Compiles the parts of a split program: the host's code, and an image for each enclave.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use cleave_image::{Image, Spec};

use super::arguments::{Codegen, Input};
use super::{Build, in_parallel};
use crate::report::{self, sizes};
use crate::settings::{self, Settings};
use crate::{plan, toolchain};

impl Build {
    /// The objects to link, and what they hold.
    pub(super) fn compile_parts(
        &self,
        enclaves: Vec<plan::Enclave>,
        codegen: Codegen,
        inputs: &[Input],
    ) -> Result<(Vec<PathBuf>, Vec<report::Enclave>)> {
        let model = if self.is_shared() { "-fPIC" } else { "-fPIE" };
        let compile_host = || {
            (!codegen.whole)
                .then(|| self.compile_part("host", codegen, model))
                .transpose()
        };
        // Settings are not read, so that a build system's probes pass beside any cleave.toml.
        if enclaves.is_empty() {
            return Ok((Vec::from_iter(compile_host()?), Vec::new()));
        }

        let colors: Vec<_> = enclaves.iter().map(|enclave| &*enclave.color).collect();
        let settings = settings::read(self.invocation.settings.as_deref(), &colors)?;
        let whole = codegen
            .whole
            .then(|| self.inputs_of_image(inputs))
            .transpose()?;
        let (host, images) = rayon::join(compile_host, || {
            in_parallel(&enclaves, |index, enclave| {
                self.build_image(index, enclave, &settings[index], codegen, whole.as_deref())
            })
        });
        let mut objects = Vec::from_iter(host?);
        let (images, functions): (Vec<_>, Vec<_>) = images?.into_iter().unzip();
        let embedded = cleave_image::embed(&images, &self.library)?;
        objects.push(self.scratch_file("images.o", &embedded)?);

        let summaries = enclaves
            .into_iter()
            .zip(&images)
            .zip(settings)
            .zip(functions);
        let summaries =
            summaries.map(
                |(((enclave, image), settings), functions)| report::Enclave {
                    color: enclave.color,
                    measurement: image.measurement.map(|byte| format!("{byte:02x}")).concat(),
                    code_bytes: image.code_bytes,
                    heap_bytes: settings.limits.heap,
                    stack_bytes: settings.limits.stack,
                    links: (enclave.links.iter())
                        .map(|&peer| images[peer as usize].color.clone())
                        .collect(),
                    boundary: enclave.boundary,
                    io: report::Io::new(&image.calls, settings.permissions),
                    functions,
                },
            );
        Ok((objects, summaries.collect()))
    }

    fn build_image(
        &self,
        index: usize,
        enclave: &plan::Enclave,
        settings: &Settings,
        codegen: Codegen,
        whole: Option<&[OsString]>,
    ) -> Result<(Image, Vec<sizes::Function>)> {
        let object = self.compile_part(&format!("enclave-{index}"), codegen, "-fPIE")?;
        let spec = Spec {
            color: &enclave.color,
            index: index.try_into()?,
            links: &enclave.links,
            limits: settings.limits,
            permissions: &settings.permissions,
            uses: &enclave.uses,
            has_threads: enclave.has_threads,
            whole,
        };
        let mut image = cleave_image::build(&object, &spec, &self.library)?;
        let symbols = image.for_debuggers.as_deref().unwrap_or_default();

        let functions = sizes::measure(symbols, &image.color, &object, &self.library)?;
        image.for_debuggers.take_if(|_| !codegen.debug_info);
        Ok((image, functions))
    }

    /// Options such as `-march` need not be repeated: each function's attributes hold them.
    fn compile_part(&self, name: &str, codegen: Codegen, model: &str) -> Result<PathBuf> {
        let object = self.scratch.path().join(name).with_extension("o");
        let mut clang = toolchain::clang();
        clang.args(["-c", "-ffunction-sections", "-fdata-sections"]);
        clang.args([codegen.level_option(), model]);
        clang.arg(object.with_extension("bc"));
        toolchain::run(clang.arg("-o").arg(&object))?;
        Ok(object)
    }
}
