//! Compiles the parts of a split program: the host's code, and an image for each enclave.

use std::path::{Path, PathBuf};

use anyhow::Result;
use cleave_image::{Image, Limits, Spec};

use super::arguments::Codegen;
use super::{Build, in_parallel};
use crate::report::{self, sizes};
use crate::{plan, settings, toolchain};

impl Build {
    /// The objects to link, and what they hold.
    pub(super) fn compile_parts(
        &self,
        enclaves: Vec<plan::Enclave>,
        codegen: Codegen,
    ) -> Result<(Vec<PathBuf>, Vec<report::Enclave>)> {
        let model = if self.is_shared() { "-fPIC" } else { "-fPIE" };
        let compile_host = || self.compile_part("host", codegen, model);
        // Settings are not read, so that a build system's probes pass beside any cleave.toml.
        if enclaves.is_empty() {
            return Ok((vec![compile_host()?], Vec::new()));
        }

        let colors: Vec<_> = enclaves.iter().map(|enclave| &*enclave.color).collect();
        let limits = settings::limits(self.invocation.settings.as_deref(), &colors)?;
        let (host, images) = rayon::join(compile_host, || {
            in_parallel(&enclaves, |index, enclave| {
                self.build_image(index, enclave, limits[index], codegen)
            })
        });
        let host = host?;
        let (images, functions): (Vec<_>, Vec<_>) = images?.into_iter().unzip();
        let embedded =
            self.scratch_file("images.o", &cleave_image::embed(&images, &self.library)?)?;

        let summaries = enclaves.into_iter().zip(&images).zip(limits).zip(functions);
        let summaries = summaries.map(|(((enclave, image), limits), functions)| report::Enclave {
            color: enclave.color,
            measurement: image.measurement.map(|byte| format!("{byte:02x}")).concat(),
            code_bytes: image.code_bytes,
            heap_bytes: limits.heap,
            stack_bytes: limits.stack,
            links: (enclave.links.iter())
                .map(|&peer| images[peer as usize].color.clone())
                .collect(),
            boundary: enclave.boundary,
            io: report::Io::default(),
            functions,
        });
        Ok((vec![host, embedded], summaries.collect()))
    }

    fn build_image(
        &self,
        index: usize,
        enclave: &plan::Enclave,
        limits: Limits,
        codegen: Codegen,
    ) -> Result<(Image, Vec<sizes::Function>)> {
        let object = self.compile_part(&format!("enclave-{index}"), codegen, "-fPIE")?;
        let spec = Spec {
            color: &enclave.color,
            index: index.try_into()?,
            links: &enclave.links,
            limits,
            keep_debug_info: true,
        };
        let mut image = cleave_image::build(&object, &spec, &self.library)?;
        let functions = self.take_sizes(&mut image, &object, codegen)?;
        Ok((image, functions))
    }

    /// Reads the symbols of an image that has kept them, and drops them unless `-g` was given.
    pub(super) fn take_sizes(
        &self,
        image: &mut Image,
        object: &Path,
        codegen: Codegen,
    ) -> Result<Vec<sizes::Function>> {
        let symbols = image.for_debuggers.as_deref().unwrap_or_default();
        let functions =
            sizes::measure(symbols, &image.color, object, &self.library.join("libc.a"))?;
        image.for_debuggers.take_if(|_| !codegen.debug_info);
        Ok(functions)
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
