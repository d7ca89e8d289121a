//! How much processor the program may use.

use core::ffi::CStr;

use crate::linux::*;

/// What the program's affinity and cgroups allow when it starts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Budget {
    /// The cores that it may run on.
    pub allowed_cores: usize,
    /// How many of them its tightest quota pays for, in thousandths.
    pub quota: usize,
}

impl Budget {
    /// This process's. A quota that cannot be read counts as none.
    pub fn read() -> Self {
        let count = |cores: Cores| cores.iter().map(|bits| bits.count_ones() as usize).sum();
        let mut groups = [0; 4096];
        let lines = read(c"/proc/self/cgroup", &mut groups).lines();
        Self {
            allowed_cores: allowed_cores().map_or(1, count),
            quota: lines.filter_map(tightest_quota).min().unwrap_or(usize::MAX),
        }
    }

    /// How many threads are worth running at once.
    pub fn cores(self) -> usize {
        self.allowed_cores.min(self.quota.div_ceil(1000)).max(1)
    }

    /// Whether it would be stopped if it kept all its cores busy.
    pub fn is_rationed(self) -> bool {
        self.quota < self.allowed_cores.saturating_mul(1000)
    }
}

/// For a line `ID:CONTROLLERS:PATH`. The quota of each group above that one holds too. In a
/// container the path may not exist, and the top is the container's own group.
fn tightest_quota(line: &str) -> Option<usize> {
    let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
    let (top, files) = match controllers {
        "" => ("/sys/fs/cgroup", &["/cpu.max"][..]),
        _ if controllers.split(',').any(|name| name == "cpu") => (
            "/sys/fs/cgroup/cpu",
            &["/cpu.cfs_quota_us", "/cpu.cfs_period_us"][..],
        ),
        _ => return None,
    };
    let path = Some(path.trim_end_matches('/'));
    let groups = core::iter::successors(path, |path| Some(path.rsplit_once('/')?.0));
    let quota_of = |group| {
        // Without a quota, the first is `max` or -1.
        let (mut numbers, mut next) = ([0_usize; 2], 0);
        for file in files {
            let (mut name, mut text) = ([0; 4096], [0; 64]);
            let letters = [top, group, file].into_iter().flat_map(str::bytes);
            name.iter_mut().zip(letters).for_each(|(to, it)| *to = it);
            let name = CStr::from_bytes_until_nul(&name).ok()?;
            for number in read(name, &mut text).split_ascii_whitespace() {
                *numbers.get_mut(next)? = number.parse().ok()?;
                next += 1;
            }
        }
        numbers[0].saturating_mul(1000).checked_div(numbers[1])
    };
    groups.filter_map(quota_of).min()
}

fn read<'a>(path: &CStr, buffer: &'a mut [u8]) -> &'a str {
    let filled = open(path, O_RDONLY).and_then(|file| {
        let filled = read_fully(file, buffer);
        close(file);
        filled
    });
    str::from_utf8(&buffer[..filled.unwrap_or(0)]).unwrap_or_default()
}
