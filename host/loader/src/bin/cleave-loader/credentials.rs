//! What the `process` back end has in place of a processor's keys. A short-lived process reads the
//! platform's key, measures the enclaves, and leaves each only what follows from its own identity.

use core::ptr::NonNull;

use bytemuck::Zeroable;
use cleave_boundary::PAGE;
use cleave_boundary::evidence::Statement;
use cleave_boundary::image::{Bundle, Descriptor};
use cleave_loader::control::{Control, During, Failure, Step};
use cleave_loader::linux::*;
use cleave_loader::syscall;
use cleave_sgx::identity::is_sound;
use cleave_sgx::measure::Unfinished;
use cleave_sgx::pages::Form;
use ed25519_dalek::{Signer, SigningKey};
use hmac::{Hmac, KeyInit, Mac};
use sgx_isa::{Attributes, AttributesFlags, Report, Sigstruct};
use sha2::{Digest, Sha256};

use crate::bundle::HeldBundle;
use crate::signature::is_signed;
use crate::{platform_key, services};

type Secret = [u8; 32];

const HELPER_STACK: usize = 64 * PAGE;

/// The helper's exit status where there can be no platform key.
const NO_KEY: u32 = 2;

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
    bundle: &HeldBundle,
    key_folder: &[u8],
    is_needed: bool,
    control: &Control,
) -> Result<Option<Issued>, Failure> {
    let count = Bundle::descriptors(bundle.bytes()).len();
    let start = map(None, count * size_of::<Credentials>(), None).during(Step::Share)?;
    let task = Task {
        issued: NonNull::slice_from_raw_parts(start.cast(), count),
        bundle,
        key_folder,
        is_needed,
        control,
    };
    // The helper borrows this memory, but has registers and files of its own, and its stack goes with it.
    let stack = map(None, HELPER_STACK, None).during(Step::Fork)?.as_ptr();
    let mut status = 1_u32;
    // SAFETY: the stack is new, this thread waits until the helper has ended, and the status is writable.
    unsafe {
        syscall!(__NR_mprotect, stack, PAGE, PROT_NONE).during(Step::Fork)?;
        let helper = clone(CLONE_VM | CLONE_VFORK, stack.add(HELPER_STACK), help, &task);
        syscall!(
            __NR_wait4,
            helper.during(Step::Fork)?,
            &raw mut status,
            __WALL
        )
        .during(Step::Fork)?;
        syscall!(__NR_munmap, stack, HELPER_STACK).during(Step::LockDown)?;
    }
    // SAFETY: the helper has done with them, and zeros are valid.
    let issued = Issued(unsafe { &mut *task.issued.as_ptr() });
    if status == NO_KEY << 8 {
        return issued.forget().during(Step::LockDown).map(|_| None);
    }
    (status == 0)
        .then_some(Some(issued))
        .ok_or(Failure(Step::Measure, Errno(0)))
}

/// What the helper is to do.
struct Task<'a> {
    issued: NonNull<[Credentials]>,
    bundle: &'a HeldBundle,
    key_folder: &'a [u8],
    is_needed: bool,
    control: &'a Control,
}

extern "C" fn help(task: &Task<'_>) -> ! {
    // SAFETY: the pages are new, and zeros are valid.
    let issued = unsafe { &mut *task.issued.as_ptr() };
    match fill(issued, task.bundle, task.key_folder) {
        Ok(()) => exit(0),
        Err(Failure(Step::PlatformKey, _)) if !task.is_needed => exit(NO_KEY as usize),
        Err(failure) => task.control.fail(failure),
    }
    exit(1)
}

fn fill(issued: &mut [Credentials], held: &HeldBundle, key_folder: &[u8]) -> Result<(), Failure> {
    let bundle = held.bytes();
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
    if !held.is_measured() {
        let are_genuine = descriptors.iter().all(|it| is_genuine(it, bundle));
        are_genuine.then_some(()).ok_or(refusal)?;
        held.note_measured();
    }
    for (credentials, descriptor) in issued.iter_mut().zip(descriptors) {
        let identity = identify(descriptor, bundle).ok_or(refusal)?;
        *credentials = certify(&platform, identity).during(Step::PlatformKey)?;
    }
    Ok(())
}

/// As EINIT and local attestation would: the signature is of this image, and each enclave that is to
/// share a key with this one is the one that it expects.
fn is_genuine(descriptor: &Descriptor, bundle: &[u8]) -> bool {
    let signed = descriptor.forms[Form::Growing as usize];
    let (table, config) = (signed.table.of(bundle), &descriptor.config);
    let unfinished = Unfinished::of(descriptor, bundle, Form::Growing);
    let Some(signature) = signature_of(descriptor, bundle) else {
        return false;
    };
    let own_entry = table.chunks(size_of::<Unfinished>()).nth(config.index);
    let has_same_table =
        |peer: &Descriptor| peer.forms[Form::Growing as usize].table.of(bundle) == table;
    let mut peers = Bundle::descriptors(bundle)
        .iter()
        .filter(|it| config.is_linked_to(it.config.index));
    (table.is_empty() || own_entry == Some(bytemuck::bytes_of(&unfinished)))
        && peers.all(has_same_table)
        && signature.enclavehash == unfinished.finish(table)
        && is_signed(&signature)
        && (config.is_debug != 0) == Bundle::is_debug(bundle)
}

fn signature_of(descriptor: &Descriptor, bundle: &[u8]) -> Option<Sigstruct> {
    Sigstruct::try_copy_from(
        descriptor.forms[Form::Growing as usize]
            .signature
            .of(bundle),
    )
}

/// That of an enclave that is genuine.
fn identify(descriptor: &Descriptor, bundle: &[u8]) -> Option<Report> {
    let signature = signature_of(descriptor, bundle)?;
    let mut flags = AttributesFlags::INIT | AttributesFlags::MODE64BIT;
    flags.set(AttributesFlags::DEBUG, descriptor.config.is_debug != 0);
    Some(Report {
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
    let platforms_key = signing_key(platform);
    let mut statement = Statement {
        magic: Statement::MAGIC,
        platform: platforms_key.verifying_key().to_bytes(),
        identity: *identity.mac_data(),
        ..Statement::zeroed()
    };
    statement.platform_signature = platforms_key.sign(statement.signed_by_platform()).into();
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
