//! Queries the machine's memory and CPU.

use std::iter;

use sysinfo::{CpuRefreshKind, System};

/// Returns the bytes that can be allocated without swapping, within any limit on this process.
pub(crate) fn find_available_memory() -> u64 {
    let reported = query_free_memory().unwrap_or(u64::MAX);
    let mut amounts = iter::successors(Some(reported), |bytes| Some(bytes / 32 * 31));
    amounts
        .find(|&bytes| crate::allocator::can_allocate(bytes))
        .unwrap_or(0)
}

/// Returns the free bytes that the system or the container reports, whichever is less.
fn query_free_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    // A container's own "free" figure counts the file cache as used.
    let in_container =
        (system.cgroup_limits()).map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let known = [Some(system.available_memory()), in_container];
    known.into_iter().flatten().filter(|&bytes| bytes > 0).min()
}

/// Returns the processor's name, and the instruction set that the filters use on it.
pub(crate) fn describe_cpu() -> String {
    let brand = System::new().ok().and_then(|mut system| {
        system.refresh_cpu_list(CpuRefreshKind::nothing());
        Some(system.cpus().first()?.brand().trim().to_owned())
    });
    let name = brand.as_deref().filter(|brand| !brand.is_empty());
    format!(
        "{}, using {}",
        name.unwrap_or(std::env::consts::ARCH),
        maybeset::raw::Cpu::detect().name()
    )
}
