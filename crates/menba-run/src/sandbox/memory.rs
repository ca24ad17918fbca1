//! The memory that a tree of processes holds.
//!
//! It is sampled, since a limit on address space would stop Java, Go and many allocators, which
//! reserve far more than they use.

use std::fs;

/// The anonymous and shared memory of all that descends from `supervisor`, in bytes, with a page
/// that several share counted once. Gives nothing on a system that does not say.
pub(super) fn held_below(supervisor: u32) -> Option<u64> {
    fs::metadata("/proc/thread-self/children").ok()?;
    let mut total = 0;
    let mut pending = children(supervisor);
    while let Some(process) = pending.pop() {
        total += held_by(process);
        pending.extend(children(process));
    }
    Some(total)
}

/// A process that ends meanwhile has no children and holds nothing.
fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let lists: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    lists
        .split_whitespace()
        .filter_map(|child| child.parse().ok())
        .collect()
}

fn held_by(process: u32) -> u64 {
    let rollup = fs::read_to_string(format!("/proc/{process}/smaps_rollup")).unwrap_or_default();
    let kibibytes = rollup.lines().filter_map(|line| {
        let (name, amount) = line.strip_suffix(" kB")?.split_once(':')?;
        matches!(name, "Pss_Anon" | "Pss_Shmem" | "SwapPss")
            .then(|| amount.trim().parse::<u64>().ok())?
    });
    kibibytes.sum::<u64>() * 1024
}
