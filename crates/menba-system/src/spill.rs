//! An allocator that keeps a process within a budget of memory.
//!
//! Whatever grows with the records is held in large arrays. Past half of the budget, a new one is
//! a mapping of a file that has no name, and a thread hands such pages back to the system when the
//! budget is reached. So joins, sorts and tables all spill, with no second algorithm for each.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{ptr, thread};

/// A smaller allocation always stays in memory.
const LARGE: usize = 1 << 20;
const PAGE: usize = 4096;
const MOST_MAPPINGS: usize = 4096;
const PAUSE: Duration = Duration::from_millis(2);

/// How the process spills, and how it ends when it cannot.
pub struct Budget {
    pub bytes: usize,
    /// Where to spill: the first of these that takes a file.
    pub folders: Vec<PathBuf>,
    /// Is told why no more memory can be had. It must not allocate.
    pub give_up: fn(Shortage) -> !,
}

#[derive(Clone, Copy)]
pub enum Shortage {
    /// The system gives no more memory or address space.
    Memory,
    /// No file can be made or grown: a full disk, or a limit on the size of files.
    Disk,
}

struct Plan {
    bytes: usize,
    templates: Vec<CString>,
    give_up: fn(Shortage) -> !,
}

/// Wraps another allocator. It spills nothing until [`Budget::install`] is called.
pub struct Spilling<A>(pub A);

static PLAN: OnceLock<Plan> = OnceLock::new();
/// The bytes of the large allocations that are in memory.
static HELD: AtomicUsize = AtomicUsize::new(0);
/// The address and length of each spilled allocation. A free place has none.
static MAPPINGS: Mutex<[(usize, usize); MOST_MAPPINGS]> = Mutex::new([(0, 0); MOST_MAPPINGS]);
static HAS_SPILLED: AtomicBool = AtomicBool::new(false);

impl Budget {
    /// Only the first call counts.
    pub fn install(self) {
        let template = |it: &PathBuf| CString::new(it.join(".tmpXXXXXX").as_os_str().as_bytes());
        let _ = PLAN.set(Plan {
            bytes: self.bytes,
            templates: self.folders.iter().flat_map(template).collect(),
            give_up: self.give_up,
        });
    }
}

fn mappings() -> MutexGuard<'static, [(usize, usize); MOST_MAPPINGS]> {
    MAPPINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn weight(size: usize) -> usize {
    if size >= LARGE { size } else { 0 }
}

/// The plan, if an allocation that grows from `old` bytes to this layout is to spill.
fn must_spill(old: usize, new: Layout) -> Option<&'static Plan> {
    let plan = PLAN
        .get()
        .filter(|_| new.size() >= LARGE && new.align() <= PAGE)?;
    let held = HELD.load(Relaxed).saturating_sub(weight(old));
    (new.size() > old && held.saturating_add(new.size()) > plan.bytes / 2).then_some(plan)
}

fn is_spilled(address: *mut u8, size: usize) -> bool {
    size >= LARGE && HAS_SPILLED.load(Relaxed) && mappings().contains(&(address as usize, size))
}

/// Counts what the other allocator gave.
fn granted(address: *mut u8, size: usize) -> *mut u8 {
    match PLAN.get() {
        Some(plan) if address.is_null() => (plan.give_up)(Shortage::Memory),
        _ if size >= LARGE && !address.is_null() => _ = HELD.fetch_add(size, Relaxed),
        _ => {}
    }
    address
}

impl Plan {
    /// Zeroed memory, whose blocks are reserved so that a full disk cannot raise a signal later.
    fn spill(&'static self, size: usize) -> *mut u8 {
        let file = self.templates.iter().find_map(|it| unnamed_file(it, size));
        let file = file.unwrap_or_else(|| (self.give_up)(Shortage::Disk));
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping of a file of this length, whose descriptor nothing else holds.
        let address = unsafe {
            let address = libc::mmap(ptr::null_mut(), size, access, libc::MAP_SHARED, file, 0);
            libc::close(file);
            address
        };
        let is_noted = address != libc::MAP_FAILED
            && (mappings().iter_mut().find(|it| it.1 == 0))
                .map(|free| *free = (address as usize, size))
                .is_some();
        if !is_noted {
            (self.give_up)(Shortage::Memory);
        }
        if !HAS_SPILLED.swap(true, Relaxed) {
            // Without it, the system still takes the pages back when it runs short.
            let _ = thread::Builder::new().spawn(|| self.watch());
        }
        address.cast()
    }

    fn watch(&self) {
        while let Some((resident, of_files)) = resident() {
            // Where small allocations fill the budget, spilled pages still need some room.
            if resident > self.bytes / 8 * 7 && of_files > self.bytes / 4 {
                for &(address, size) in mappings().iter().filter(|it| it.1 > 0) {
                    // SAFETY: the lock keeps it mapped, and a shared mapping keeps its contents.
                    unsafe { libc::madvise(address as *mut _, size, libc::MADV_DONTNEED) };
                }
            }
            thread::sleep(PAUSE);
        }
    }
}

/// The bytes that the process has in memory, and those of them that belong to files.
fn resident() -> Option<(usize, usize)> {
    let counts = std::fs::read_to_string("/proc/self/statm").ok()?;
    // SAFETY: no pointers.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let mut pages = counts.split(' ').skip(1).map(str::parse::<usize>);
    Some((pages.next()?.ok()? * page, pages.next()?.ok()? * page))
}

fn unnamed_file(template: &CString, size: usize) -> Option<libc::c_int> {
    let (template, mut name) = (template.as_bytes_with_nul(), [0_u8; PAGE]);
    name.get_mut(..template.len())?.copy_from_slice(template);
    // SAFETY: the name ends in NUL and may be written, and the descriptor is ours alone.
    unsafe {
        let file = libc::mkstemp(name.as_mut_ptr().cast());
        if file < 0 {
            return None;
        }
        libc::fcntl(file, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::unlink(name.as_ptr().cast());
        #[cfg(target_os = "linux")]
        let failure = libc::posix_fallocate(file, 0, size as libc::off_t);
        #[cfg(not(target_os = "linux"))]
        let failure = libc::ftruncate(file, size as libc::off_t);
        if failure != 0 {
            libc::close(file);
        }
        (failure == 0).then_some(file)
    }
}

// SAFETY: each allocation is the other allocator's or a mapping of its own, and `MAPPINGS` tells
// which when it is freed. A mapping starts on a page, so it has any alignment that spills.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Spilling<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match must_spill(0, layout) {
            Some(plan) => plan.spill(layout.size()),
            None => granted(unsafe { self.0.alloc(layout) }, layout.size()),
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match must_spill(0, layout) {
            Some(plan) => plan.spill(layout.size()),
            None => granted(unsafe { self.0.alloc_zeroed(layout) }, layout.size()),
        }
    }

    #[inline]
    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        if is_spilled(address, layout.size()) {
            let own = (address as usize, layout.size());
            (mappings().iter_mut().filter(|it| **it == own)).for_each(|it| *it = (0, 0));
            unsafe { libc::munmap(address.cast(), layout.size()) };
            return;
        }
        if layout.size() >= LARGE {
            HELD.fetch_sub(layout.size(), Relaxed);
        }
        unsafe { self.0.dealloc(address, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, address: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let new = unsafe { Layout::from_size_align_unchecked(size, layout.align()) };
        if must_spill(layout.size(), new).is_some() || is_spilled(address, layout.size()) {
            return unsafe {
                let moved = self.alloc(new);
                ptr::copy_nonoverlapping(address, moved, layout.size().min(size));
                self.dealloc(address, layout);
                moved
            };
        }
        let moved = granted(unsafe { self.0.realloc(address, layout, size) }, size);
        if layout.size() >= LARGE && !moved.is_null() {
            HELD.fetch_sub(layout.size(), Relaxed);
        }
        moved
    }
}
