//! All of a program's images, with what identifies them. [`cleave_boundary::image::Bundle`] has the layout.

use std::io::Write;

use cleave_boundary::PAGE;
use cleave_boundary::channel::MAX_ENCLAVES;
use cleave_boundary::image::{self, Descriptor, Span};
use cleave_sgx::identity::is_sound;
use cleave_sgx::measure::{Block, Measurement, Unfinished, record_image, record_table};
use cleave_sgx::pages::Form;
use sgx_isa::Sigstruct;

use crate::signing::{self, PrivateKey, PublicKey};
use crate::{Error, Image};

/// The contents of a program's section [`Bundle::SECTION`].
pub struct Bundle {
    bytes: Vec<u8>,
    descriptors: Vec<Descriptor>,
}

/// What a verifier sees of one form of one enclave.
pub struct Identity {
    /// The enclave's name.
    pub color: String,
    /// How it is built.
    pub form: Form,
    /// MRENCLAVE, as computed from the image.
    pub measurement: Measurement,
    /// MRSIGNER, if the signature is valid and is for that measurement.
    pub signer: Option<[u8; 32]>,
    /// ISVPRODID.
    pub product: u16,
    /// ISVSVN. It is 0 in a development build.
    pub version: u16,
    /// Whether debuggers can read it.
    pub is_debug: bool,
}

impl Bundle {
    /// Where a program has it.
    pub const SECTION: &str = ".cleave.bundle";

    /// Joins and measures images, which are in order of index. They are not yet signed.
    pub fn assemble(images: &[Image], loader: &[u8]) -> Self {
        let mut bytes =
            vec![0; size_of::<image::Bundle>() + images.len() * size_of::<Descriptor>()];
        let append = |bytes: &mut Vec<u8>, part: &[u8]| {
            bytes.extend(part);
            Span {
                start: bytes.len() - part.len(),
                size: part.len(),
            }
        };
        let mut descriptors = Vec::from_iter(images.iter().map(|image| image.descriptor));
        for (descriptor, image) in descriptors.iter_mut().zip(images) {
            // The loader maps its pages where they are.
            bytes.resize(bytes.len().next_multiple_of(PAGE), 0);
            let start = append(&mut bytes, &image.elf).start;
            descriptor
                .segments
                .iter_mut()
                .for_each(|it| it.file.start += start);
            if let Some(path) = &image.debug_file {
                let path = [path.as_os_str().as_encoded_bytes(), b"\0"].concat();
                descriptor.debug_file = append(&mut bytes, &path);
            }
        }

        for form in [Form::Growing, Form::Committed] {
            let has_form = |descriptor: &Descriptor| form.size(&descriptor.config) != 0;
            let measure = |it| has_form(it).then(|| Unfinished::of(it, &bytes, form));
            let unfinished: Vec<_> = descriptors.iter().map(measure).collect();
            let mut table = Vec::new();
            for (descriptor, entry) in descriptors.iter().zip(&unfinished) {
                // Enclaves without links stay out of each other's measurements.
                let entry = entry.filter(|_| descriptor.config.sgx.table_size != 0);
                table.extend(bytemuck::bytes_of(
                    &entry.unwrap_or(bytemuck::Zeroable::zeroed()),
                ));
            }
            let sizes = descriptors.iter().map(|it| it.config.sgx.table_size);
            table.resize(sizes.max().unwrap_or(0), 0);
            let table = append(&mut bytes, &table);
            for ((descriptor, entry), image) in descriptors.iter_mut().zip(unfinished).zip(images) {
                let Some(entry) = entry else { continue };
                let signed = &mut descriptor.forms[form as usize];
                signed.table = Span {
                    size: descriptor.config.sgx.table_size,
                    ..table
                };
                let measurement = entry.finish(signed.table.of(&bytes));
                let unsigned =
                    signing::unsigned(&descriptor.config, form, measurement, image.product);
                signed.signature = append(&mut bytes, unsigned.as_ref());
                if form == Form::Growing {
                    descriptor.measurement = measurement;
                }
            }
        }

        let header = image::Bundle {
            enclaves: images.len(),
            loader: append(&mut bytes, loader),
        };
        let start = [
            bytemuck::bytes_of(&header),
            bytemuck::cast_slice(&descriptors),
        ]
        .concat();
        bytes[..start.len()].copy_from_slice(&start);
        Self { bytes, descriptors }
    }

    /// One from a file, which may be damaged.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let (header, rest) = bytes
            .split_at_checked(size_of::<image::Bundle>())
            .ok_or(Error::Damaged)?;
        let count = bytemuck::pod_read_unaligned::<image::Bundle>(header).enclaves;
        let (all, _) = rest.as_chunks::<{ size_of::<Descriptor>() }>();
        let wanted = all.iter().take(count.min(MAX_ENCLAVES));
        let descriptors: Vec<Descriptor> =
            wanted.map(|it| bytemuck::pod_read_unaligned(it)).collect();
        if descriptors.len() != count || !descriptors.iter().all(|it| is_sound(it, bytes)) {
            return Err(Error::Damaged);
        }
        let bytes = bytes.to_vec();
        Ok(Self { bytes, descriptors })
    }

    /// As a program holds it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// That of the growing form of each enclave, as it was when they were assembled.
    pub fn measurement(&self, enclave: usize) -> Measurement {
        self.descriptors[enclave].measurement
    }

    /// Measures every form of every enclave afresh.
    pub fn identities(&self) -> Vec<Identity> {
        let identify = |(descriptor, form): (Descriptor, Form)| {
            let table = descriptor.forms[form as usize].table.of(&self.bytes);
            let measurement = Unfinished::of(&descriptor, &self.bytes, form).finish(table);
            let signature = self.signature(&descriptor, form);
            Identity {
                color: String::from_utf8_lossy(descriptor.config.color()).into(),
                form,
                measurement,
                signer: signing::signer(&signature)
                    .filter(|_| signature.enclavehash == measurement),
                product: signature.isvprodid,
                version: signature.isvsvn,
                is_debug: descriptor.config.is_debug != 0,
            }
        };
        self.forms().into_iter().map(identify).collect()
    }

    /// Writes what SGX measures of the form at this position in [`Self::identities`].
    pub fn write_sgxs(&self, position: usize, mut out: impl Write) -> std::io::Result<()> {
        let (descriptor, form) = self.forms()[position];
        let mut outcome = Ok(());
        let mut write = |blocks: &[Block]| {
            if outcome.is_ok() {
                outcome = out.write_all(blocks.as_flattened());
            }
        };
        record_image(&descriptor, &self.bytes, form, &mut write);
        let table = descriptor.forms[form as usize].table.of(&self.bytes);
        record_table(form.table(&descriptor.config).start, table, &mut write);
        outcome.and_then(|()| out.flush())
    }

    /// The SIGSTRUCT of each form, in the same order.
    pub fn signatures(&self) -> Vec<Sigstruct> {
        self.forms()
            .iter()
            .map(|(it, form)| self.signature(it, *form))
            .collect()
    }

    /// What must be signed for each form to have this version, in the same order.
    pub fn messages(&self, version: u16) -> Vec<Vec<u8>> {
        let message = |signature| {
            signing::message(&Sigstruct {
                isvsvn: version,
                ..signature
            })
        };
        self.signatures().into_iter().map(message).collect()
    }

    /// Stores the signatures of those messages, unless one is wrong. Then it returns its position.
    pub fn attach(
        &mut self,
        version: u16,
        key: &PublicKey,
        signatures: &[Vec<u8>],
    ) -> Result<(), usize> {
        for (position, (descriptor, form)) in self.forms().into_iter().enumerate() {
            let unsigned = Sigstruct {
                isvsvn: version,
                ..self.signature(&descriptor, form)
            };
            let signed = signatures
                .get(position)
                .and_then(|it| signing::complete(unsigned, key, it));
            let Span { start, size } = descriptor.forms[form as usize].signature;
            self.bytes[start..][..size].copy_from_slice(signed.ok_or(position)?.as_ref());
        }
        Ok(())
    }

    /// Both steps at once.
    pub fn sign(&mut self, version: u16, key: &PrivateKey) -> Result<(), Error> {
        use rayon::prelude::*;
        let messages = self.messages(version).into_par_iter();
        let signatures: Vec<_> = messages.map(|it| key.sign(&it)).collect::<Result<_, _>>()?;
        (self.attach(version, &key.public(), &signatures))
            .map_err(|_| Error::Key("is inconsistent"))
    }

    fn forms(&self) -> Vec<(Descriptor, Form)> {
        let forms = |&it: &Descriptor| Vec::from_iter(Form::all(&it.config).map(|form| (it, form)));
        self.descriptors.iter().flat_map(forms).collect()
    }

    fn signature(&self, descriptor: &Descriptor, form: Form) -> Sigstruct {
        let bytes = descriptor.forms[form as usize].signature.of(&self.bytes);
        Sigstruct::try_copy_from(bytes).expect("its size has been checked")
    }
}
