//! What the `process` back end has in place of a processor's keys. A short-lived process reads the
//! platform's key, measures the enclaves, and leaves each only what follows from its own identity.

use bytemuck::Zeroable;
use cleave_boundary::evidence::Statement;
use cleave_boundary::image::{Bundle, Descriptor};
use cleave_loader::control::{Control, During, Failure, Step};
use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, syscall};
use cleave_sgx::identity::is_sound;
use cleave_sgx::measure::Unfinished;
use cleave_sgx::pages::Form;
use ed25519_dalek::{Signer, SigningKey};
use hmac::{Hmac, KeyInit, Mac};
use sgx_isa::{Attributes, AttributesFlags, Report, Sigstruct};
use sha2::{Digest, Sha256};

use crate::signature::is_signed;
use crate::{platform_key, services};

type Secret = [u8; 32];

/// One enclave's.
#[derive(Clone, Copy)]
pub struct Credentials {
    pub version: u16,
    pub signer: [u8; 32],
    pub product: u16,
    statement: Statement,
    signing_key: Secret,
    by_measurement: Secret,
    /// Versions go in series of 256. Within one, the secret of each is the hash of that of the next.
    by_signer: Secret,
    /// Likewise for whole series. It is that of the one before this version's, if there is one.
    by_series: Option<Secret>,
}

impl Credentials {
    pub fn statement(&self, data: &[u8; 64]) -> Statement {
        let mut statement = Statement {
            data: *data,
            ..self.statement
        };
        statement.signature = SigningKey::from(self.signing_key)
            .sign(statement.signed_by_enclave())
            .into();
        statement
    }

    /// As the body of a report.
    pub fn identity(&self) -> [u8; 384] {
        self.statement.identity
    }

    /// Without a version, that of this exact build.
    pub fn sealing_root(&self, version: Option<u16>) -> Option<Secret> {
        let Some(version) = version else {
            return Some(self.by_measurement);
        };
        let ([own_series, own], [series, number]) =
            (self.version.to_be_bytes(), version.to_be_bytes());
        match own_series.checked_sub(series)? {
            0 => Some(step_down(self.by_signer, own.checked_sub(number)?)),
            later => Some(within(&step_down(self.by_series?, later - 1), number)),
        }
    }
}

fn step_down(root: Secret, steps: u8) -> Secret {
    (0..steps).fold(root, |root, _| Sha256::digest(root).into())
}

fn within(series: &Secret, number: u8) -> Secret {
    step_down(derive(series, &[b"series"]), u8::MAX - number)
}

/// Those of all the enclaves, in pages of their own.
pub struct Issued(&'static mut [Credentials]);

impl Issued {
    pub fn of(&self, enclave: usize) -> &Credentials {
        &self.0[enclave]
    }

    pub fn forget(self) -> Outcome {
        // SAFETY: this consumes the only reference.
        unsafe { syscall!(__NR_munmap, self.0.as_ptr(), size_of_val(self.0)) }
    }
}

/// If it fails, the control page may already say why. Unless they are needed, there are none where there
/// can be no platform key.
pub fn issue(
    bundle: &[u8],
    key_folder: &[u8],
    is_needed: bool,
    control: &Control,
) -> Result<Option<Issued>, Failure> {
    const NO_KEY: u32 = 2;
    let count = Bundle::descriptors(bundle).len();
    let start = map_for_children(count * size_of::<Credentials>()).during(Step::Share)?;
    // SAFETY: the pages are new, and zeros are valid.
    let issued = unsafe { core::slice::from_raw_parts_mut(start.cast().as_ptr(), count) };
    let helper = plain_syscall!(__NR_fork).during(Step::Fork)?;
    if helper == 0 {
        match fill(issued, bundle, key_folder) {
            Ok(()) => exit(0),
            Err(Failure(Step::PlatformKey, _)) if !is_needed => exit(NO_KEY as usize),
            Err(failure) => control.fail(failure),
        }
        exit(1);
    }
    let mut status = 1_u32;
    // SAFETY: the status is writable.
    unsafe { syscall!(__NR_wait4, helper, &raw mut status) }.during(Step::Fork)?;
    if status == NO_KEY << 8 {
        return Issued(issued).forget().during(Step::LockDown).map(|_| None);
    }
    (status == 0)
        .then_some(Some(Issued(issued)))
        .ok_or(Failure(Step::Measure, Errno(0)))
}

fn fill(issued: &mut [Credentials], bundle: &[u8], key_folder: &[u8]) -> Result<(), Failure> {
    let refusal = Failure(Step::Measure, Errno(0));
    let descriptors = Bundle::descriptors(bundle);
    let is_in_place =
        |(index, it): (usize, &Descriptor)| it.config.index == index && is_sound(it, bundle);
    descriptors
        .iter()
        .enumerate()
        .all(is_in_place)
        .then_some(())
        .ok_or(refusal)?;

    let platform = platform_key::read_or_make(key_folder, |key| {
        signing_key(key).verifying_key().to_bytes()
    });
    let platform = platform.during(Step::PlatformKey)?;
    for (credentials, descriptor) in issued.iter_mut().zip(descriptors) {
        let identity = identify(descriptor, bundle).ok_or(refusal)?;
        *credentials = certify(&platform, identity).during(Step::PlatformKey)?;
    }
    Ok(())
}

/// As EINIT and local attestation would: the signature is of this image, and each enclave that is to
/// share a key with this one is the one that it expects.
fn identify(descriptor: &Descriptor, bundle: &[u8]) -> Option<Report> {
    let signed = descriptor.forms[Form::Growing as usize];
    let (table, config) = (signed.table.of(bundle), &descriptor.config);
    let unfinished = Unfinished::of(descriptor, bundle, Form::Growing);
    let signature = Sigstruct::try_copy_from(signed.signature.of(bundle))?;
    let own_entry = table.chunks(size_of::<Unfinished>()).nth(config.index);
    let has_same_table =
        |peer: &Descriptor| peer.forms[Form::Growing as usize].table.of(bundle) == table;
    let mut peers = Bundle::descriptors(bundle)
        .iter()
        .filter(|it| config.is_linked_to(it.config.index));
    let mut flags = AttributesFlags::INIT | AttributesFlags::MODE64BIT;
    flags.set(AttributesFlags::DEBUG, config.is_debug != 0);
    let is_genuine = (table.is_empty() || own_entry == Some(bytemuck::bytes_of(&unfinished)))
        && peers.all(has_same_table)
        && signature.enclavehash == unfinished.finish(table)
        && is_signed(&signature)
        && (config.is_debug != 0) == Bundle::is_debug(bundle);
    is_genuine.then(|| Report {
        attributes: Attributes { flags, xfrm: 0 },
        mrenclave: signature.enclavehash,
        mrsigner: Sha256::digest(signature.modulus).into(),
        isvprodid: signature.isvprodid,
        isvsvn: signature.isvsvn,
        ..Report::default()
    })
}

/// Each purpose has a name, and then fields of fixed sizes.
fn derive(platform: &Secret, parts: &[&[u8]]) -> Secret {
    let mut mac = Hmac::<Sha256>::new_from_slice(platform).expect("a key may have any size");
    parts.iter().for_each(|part| mac.update(part));
    mac.finalize().into_bytes().into()
}

fn signing_key(platform: &Secret) -> SigningKey {
    derive(platform, &[b"evidence"]).into()
}

fn certify(platform: &Secret, mut identity: Report) -> Outcome<Credentials> {
    let mut own_key = Secret::default();
    services::fill_random(&mut own_key)?;
    identity.reportdata[..32].copy_from_slice(SigningKey::from(own_key).verifying_key().as_bytes());
    let mut statement = Statement {
        magic: Statement::MAGIC,
        platform: signing_key(platform).verifying_key().to_bytes(),
        identity: *identity.mac_data(),
        ..Statement::zeroed()
    };
    statement.platform_signature = signing_key(platform)
        .sign(statement.signed_by_platform())
        .into();
    let (attributes, product) = (
        identity.attributes.as_ref(),
        identity.isvprodid.to_le_bytes(),
    );
    let last = derive(
        platform,
        &[b"signer", attributes, &identity.mrsigner, &product],
    );
    let [series, number] = identity.isvsvn.to_be_bytes();
    let own_series = step_down(last, u8::MAX - series);
    Ok(Credentials {
        version: identity.isvsvn,
        signer: identity.mrsigner,
        product: identity.isvprodid,
        statement,
        signing_key: own_key,
        by_measurement: derive(platform, &[b"measurement", attributes, &identity.mrenclave]),
        by_signer: within(&own_series, number),
        by_series: (series > 0).then(|| step_down(own_series, 1)),
    })
}
