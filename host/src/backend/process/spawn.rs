//! Starts the loader, as a grandchild so that `wait` never sees it.

use core::ffi::CStr;
use core::ptr::null;

use cleave_boundary::PAGE;
use cleave_boundary::channel::Layout;
use cleave_boundary::image::Bundle;
use cleave_boundary::store::Settings;

use cleave_loader::control::{
    CHANNEL_FILE, CONTROL_FILE, Control, During, Failure, LOADER_FILE, READY_PIPE, Request, SEALS,
    Step, VERSION,
};
use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, sockets, switchboard, syscall};

use crate::fatal::STANDARD_ERROR;
use crate::program::bundle;
use crate::system::{configs, store};
use crate::text::Text;

/// The child borrows the parent's memory, and the parent waits until it is given back. Tracers of
/// the host are not to follow: the loader would refuse to run.
const BORROWING: u32 = CLONE_VM | CLONE_VFORK | CLONE_UNTRACED;

/// An open file descriptor.
struct File(usize);

impl Drop for File {
    fn drop(&mut self) {
        close(self.0);
    }
}

impl File {
    /// Takes a new descriptor, and moves it clear of the numbers at which the loader expects its
    /// own. Those are free if the program was started without standard streams.
    fn new(opened: Outcome) -> Outcome<Self> {
        let file = Self(opened?);
        if file.0 > LOADER_FILE {
            return Ok(file);
        }
        // SAFETY: this command takes no pointer.
        unsafe { syscall!(__NR_fcntl, file.0, F_DUPFD_CLOEXEC, LOADER_FILE + 1) }.map(Self)
    }

    fn in_memory(name: &CStr, flags: u32) -> Outcome<Self> {
        // SAFETY: the name is a C string.
        Self::new(unsafe { syscall!(__NR_memfd_create, name, MFD_CLOEXEC | flags) })
    }
}

/// What the child and the grandchild need.
struct Plan<'a> {
    control: &'a Control,
    loader: File,
    /// Each with the number that it is to have in the loader.
    files: [(File, usize); 3],
    host: Text<24>,
    /// Orphans go to the host itself, so the child has to stay as the loader's parent.
    child_stays: bool,
}

/// Returns the control page and the address of the channel, once every enclave is loaded.
pub fn enclaves(
    request: &Request,
    service: Option<&[u8]>,
) -> Result<(&'static Control, usize), Failure> {
    let blocked = block_signals(!0);
    let nodes_file = take_nodes_file(&request.layout).during(Step::Share)?;
    let (control, control_file) = control_file(request, service.is_some())?;
    let (channel, channel_file) = channel_file(&request.layout).during(Step::Share)?;
    let [ready, ready_writer] = socket_pair().during(Step::Share)?;
    send_stores(&ready).during(Step::Share)?;
    if request.layout.slots != 0 {
        let file = switchboard::HOSTS_FILE.try_into().unwrap_or_default();
        sockets::send_files(ready.0, 0, [file]).during(Step::Share)?;
    }
    let files = [
        (control_file, CONTROL_FILE),
        (channel_file, CHANNEL_FILE),
        (ready_writer, READY_PIPE),
    ];
    match service {
        Some(path) => ask_service(path, files).during(Step::Service)?,
        None => start_loader(control, files, nodes_file)?,
    }
    // The service may be slow to answer, and Ctrl-C must work meanwhile.
    block_signals(blocked);
    while read_fully(ready.0, &mut [0]) == Err(Errno(errno::EINTR as usize)) {}
    if let Some(failure) = control.failure() {
        return Err(failure);
    }
    // If an enclave has stopped already, the watcher says why.
    if !control.monitor.is_held() && control.ending.read().is_none() {
        let step = service.map_or(Step::Execute, |_| Step::Service);
        return Err(Failure(step, Errno(errno::ESRCH as usize)));
    }
    Ok((control, channel))
}

/// See [`switchboard::HOSTS_LOADER_FILE`].
fn take_nodes_file(layout: &Layout) -> Outcome<Option<File>> {
    let number = switchboard::HOSTS_LOADER_FILE;
    if layout.slots == 0 || seals_of(number).is_err() {
        return Ok(None);
    }
    let file = File::new(Ok(number))?;
    plain_syscall!(__NR_dup2, STANDARD_ERROR, number)?;
    Ok(Some(file))
}

fn ask_service(path: &[u8], files: [(File, usize); 3]) -> Outcome<()> {
    let socket = File(sockets::connect(path)?);
    let numbers = files
        .each_ref()
        .map(|(file, _)| file.0.try_into().unwrap_or_default());
    sockets::send_files(socket.0, VERSION, numbers).map(drop)
}

fn start_loader(
    control: &Control,
    files: [(File, usize); 3],
    nodes_file: Option<File>,
) -> Result<(), Failure> {
    let host = plain_syscall!(__NR_getpid).during(Step::Fork)?;
    let plan = Plan {
        control,
        loader: loader_file(nodes_file).during(Step::Execute)?,
        files,
        host: Text::of(format_args!("{host}")),
        child_stays: host == 1 || is_subreaper(),
    };
    // With no signal to send at its end, a child is visible only to those who ask for `__WCLONE`.
    let flags = if plan.child_stays {
        CLONE_UNTRACED
    } else {
        BORROWING
    };
    let child = run(flags, start_grandchild, &plan).during(Step::Fork)?;
    if !plan.child_stays {
        reap(child);
    }
    Ok(())
}

/// The file that is returned is a second opening, which does not share the host's lock.
fn control_file(request: &Request, has_bundle: bool) -> Result<(&'static Control, File), Failure> {
    let contents = &bundle()[..if has_bundle { request.bundle_size } else { 0 }];
    let create = || {
        let file = File::in_memory(c"cleave-control", 0)?;
        write_all(file.0, &[0; PAGE])?;
        write_all(file.0, contents)?;
        plain_syscall!(__NR_flock, file.0, LOCK_EX)?;
        Ok((map(None, PAGE, Some(file.0))?, file))
    };
    let (page, file) = create().during(Step::Share)?;
    // SAFETY: the page stays mapped, nobody else has it yet, and zeros are a valid `Control`.
    let control: &mut Control = unsafe { page.cast().as_mut() };
    *control.request.get_mut() = *request;
    let path = Text::<32>::of(format_args!("/proc/self/fd/{}", file.0));
    Ok((
        control,
        File::new(open(path.as_c_str(), O_RDWR)).during(Step::Inspect)?,
    ))
}

fn channel_file(layout: &Layout) -> Outcome<(usize, File)> {
    let file = File::in_memory(c"cleave-channel", 0)?;
    plain_syscall!(__NR_ftruncate, file.0, layout.size())?;
    Ok((
        map(None, PAGE, Some(file.0))?.as_ptr().expose_provenance(),
        file,
    ))
}

/// The loader and then the bundle, in a new file or the one that a node has for this program.
fn loader_file(nodes_file: Option<File>) -> Outcome<File> {
    let file =
        nodes_file.map_or_else(|| File::in_memory(c"cleave-loader", MFD_ALLOW_SEALING), Ok)?;
    // Other instances may be writing the same bytes. The first to finish stops the rest.
    if !is_sealed(file.0, SEALS)
        && let Err(errno) = fill_and_seal(&file)
        && !is_sealed(file.0, SEALS)
    {
        return Err(errno);
    }
    // The kernel makes a process non-dumpable as it executes a file that its user cannot read.
    let readable = if Bundle::is_debug(bundle()) {
        S_IRUSR
    } else {
        0
    };
    plain_syscall!(__NR_fchmod, file.0, S_IXUSR | readable)?;
    Ok(file)
}

fn fill_and_seal(file: &File) -> Outcome<()> {
    let (images, loader) = bundle().split_at(header().loader.start);
    write_all_at(file.0, loader, 0)?;
    write_all_at(file.0, images, loader.len().next_multiple_of(PAGE))?;
    // SAFETY: this command takes no pointer.
    let seal = || unsafe { syscall!(__NR_fcntl, file.0, F_ADD_SEALS, SEALS) };
    // It gives up after a moment if the kernel itself is using a page.
    let is_settled = |it: &Outcome| *it != Err(Errno(errno::EBUSY as usize));
    let sealed = core::iter::repeat_with(seal).take(20).find(is_settled);
    sealed.unwrap_or_else(seal).map(drop)
}

fn write_all_at(file: usize, mut bytes: &[u8], mut offset: usize) -> Outcome<()> {
    while !bytes.is_empty() {
        // Not `pwrite64`, by which a filter or a trace tells a store's writes.
        let vector = [bytes.as_ptr().expose_provenance(), bytes.len()];
        // SAFETY: that is a `struct iovec`, and the slice is readable.
        let count = unsafe { syscall!(__NR_pwritev, file, vector.as_ptr(), 1, offset) }?;
        (bytes, offset) = (&bytes[count..], offset + count);
    }
    Ok(())
}

fn header() -> &'static Bundle {
    Bundle::header(bundle())
}

fn socket_pair() -> Outcome<[File; 2]> {
    let [own, other] = sockets::pair()?.map(|end| File::new(Ok(end as usize)));
    Ok([own?, other?])
}

/// In place of a file that cannot be opened goes the reason, which matters only if the store is used.
fn send_stores(socket: &File) -> Outcome<()> {
    for config in configs().filter(|it| it.store.kind != Settings::NONE) {
        match store::open(&config.store).map(File) {
            Ok(file) => {
                _ = sockets::send_files(socket.0, 0, [file.0.try_into().unwrap_or_default()])?
            }
            Err(Errno(errno)) => sockets::send_all(socket.0, &errno.to_le_bytes()[..1])?,
        }
    }
    Ok(())
}

fn is_subreaper() -> bool {
    let mut flag = 0_u32;
    // SAFETY: the kernel writes one `int`.
    let _ = unsafe { syscall!(__NR_prctl, prctl::PR_GET_CHILD_SUBREAPER, &raw mut flag) };
    flag != 0
}

/// Runs `child` in a new process.
fn run(flags: u32, child: extern "C" fn(&Plan<'_>) -> !, plan: &Plan<'_>) -> Outcome {
    const STACK: usize = 4 * PAGE;
    let stack = map(None, STACK, None)?.as_ptr();
    // SAFETY: signals are blocked, and the child either has a copy of memory or is done with ours
    // when `clone` returns.
    unsafe {
        let started = clone(flags, stack.add(STACK), child, plan);
        syscall!(__NR_munmap, stack, STACK)?;
        started
    }
}

fn reap(child: usize) {
    // SAFETY: no status is asked for.
    let _ = unsafe { syscall!(__NR_wait4, child, 0, __WALL) };
}

extern "C" fn start_grandchild(plan: &Plan<'_>) -> ! {
    match run(BORROWING | SIGCHLD, execute_loader, plan) {
        Err(errno) => plan.control.fail(Failure(Step::Fork, errno)),
        Ok(monitor) if plan.child_stays => {
            set_name(c"cleave-parent");
            let _ = plain_syscall!(__NR_close_range, 0, u32::MAX);
            // SAFETY: this process has memory of its own, and uses the page no more. The mapping
            // would keep the host's lock.
            let _ = unsafe { syscall!(__NR_munmap, &raw const *plan.control, PAGE) };
            reap(monitor);
        }
        Ok(_) => {}
    }
    exit(0)
}

extern "C" fn execute_loader(plan: &Plan<'_>) -> ! {
    let arguments = [
        c"cleave-enclave".as_ptr(),
        plan.host.as_c_str().as_ptr(),
        null(),
    ];
    let no_environment = &arguments[2..];
    let execute = || {
        for (file, number) in &plan.files {
            plain_syscall!(__NR_dup2, file.0, *number)?;
        }
        plain_syscall!(__NR_dup2, plan.loader.0, LOADER_FILE)?;
        let (arguments, environment) = (arguments.as_ptr(), no_environment.as_ptr());
        // SAFETY: both lists end with null.
        unsafe {
            syscall!(
                __NR_execveat,
                plan.loader.0,
                c"",
                arguments,
                environment,
                AT_EMPTY_PATH
            )
        }
    };
    if let Err(errno) = execute() {
        plan.control.fail(Failure(Step::Execute, errno));
    }
    exit(0)
}
