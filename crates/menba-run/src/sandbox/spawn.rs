//! The system calls between `fork` and `exec`.
//!
//! The forked child forks again. One half becomes the command. The other stays outside the
//! sandbox as its supervisor, and adopts every process that the command orphans. When the command
//! ends or the lifeline closes, as it does even if menba is killed, the supervisor kills them all.
//!
//! Other threads may hold locks at the fork, so nothing here allocates, locks or panics after it.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};

use libc::{c_int, pid_t};

use crate::sandbox::Mount;
use crate::sandbox::seal::Seal;
use crate::sandbox::trace::Tracee;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Namespaces {
    /// Made with the caller's own privileges.
    Privileged,
    /// Made inside a new user namespace, in which the caller keeps its ids.
    OfNewUser,
}

#[derive(Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(super) struct Confinement {
    /// A Landlock ruleset.
    pub ruleset: Option<OwnedFd>,
    pub namespaces: Option<Namespaces>,
    /// The folder that stands for `/dev/shm` in the namespaces.
    pub shared_memory: Option<PathBuf>,
    pub mounts: Vec<Mount>,
    pub seal: Option<Seal>,
    pub tracee: Option<Tracee>,
}

pub(super) struct Supervised {
    pub supervisor: Child,
    /// Closing this stops the command. It yields the command's wait status once nothing is left.
    pub lifeline: UnixStream,
}

pub(super) fn supervised(
    mut command: Command,
    mut confinement: Confinement,
) -> io::Result<Supervised> {
    let (lifeline, far_end) = UnixStream::pair()?;
    let tracee = confinement.tracee.take();
    let confine = system::confiner(confinement)?;
    let split = move || {
        // SAFETY: neither call takes a pointer, and this process has one thread.
        let command = unsafe {
            checked(libc::setsid())?;
            system::adopt_orphans()?;
            checked(libc::fork())?
        };
        if command != 0 {
            supervise(command, far_end.as_raw_fd());
        }
        // SAFETY: no pointers.
        checked(unsafe { libc::setpgid(0, 0) })?;
        let traced = match &tracee {
            Some(tracee) => tracee.offer()?.then_some(tracee),
            None => None,
        };
        confine()?;
        traced.into_iter().for_each(Tracee::stop_at_calls);
        Ok(())
    };
    // SAFETY: `split` makes only async-signal-safe calls, on data that was prepared before the fork.
    unsafe { command.pre_exec(split) };
    Ok(Supervised {
        supervisor: command.spawn()?,
        lifeline,
    })
}

fn checked<T: PartialOrd + From<i8>>(returned: T) -> io::Result<T> {
    if returned < T::from(0) {
        Err(io::Error::last_os_error())
    } else {
        Ok(returned)
    }
}

fn supervise(command: pid_t, lifeline: RawFd) -> ! {
    let mut status: c_int = libc::SIGKILL;
    let mut watched = libc::pollfd {
        fd: 0,
        events: libc::POLLIN,
        revents: 0,
    };
    // SAFETY: every pointer is to a live local of the type and size that the call expects, and a
    // zeroed `sigset_t` is valid. This process never returns to the owners of what it closes.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::sigprocmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
        libc::setpgid(command, command);
        libc::dup2(lifeline, 0);
        if !system::close_from(1) {
            for descriptor in 1..libc::getdtablesize().min(1 << 20) {
                libc::close(descriptor);
            }
        }
        loop {
            let mut reaped_status = 0;
            let reaped = libc::waitpid(-1, &mut reaped_status, libc::WNOHANG);
            if reaped == command {
                status = reaped_status;
            }
            let patience_ms = if reaped == 0 { 10 } else { 0 };
            if reaped == command || reaped < 0 || libc::poll(&mut watched, 1, patience_ms) > 0 {
                break;
            }
        }
        libc::kill(-command, libc::SIGKILL);
        while system::kill_children() {
            libc::waitpid(-1, std::ptr::null_mut(), 0);
            while libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) > 0 {}
        }
        libc::write(0, (&raw const status).cast(), size_of::<c_int>());
        libc::_exit(0)
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{CStr, CString};
    use std::fs::File;
    use std::io::{self, Read, Write};
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
    use std::os::unix::ffi::OsStringExt;
    use std::path::PathBuf;
    use std::ptr::null;

    use libc::{c_int, c_ulong};

    use super::{Confinement, Namespaces, checked};

    fn prctl(option: c_int, value: c_ulong) -> io::Result<()> {
        const UNUSED: c_ulong = 0;
        // SAFETY: the options that this module sets take integers only.
        checked(unsafe { libc::prctl(option, value, UNUSED, UNUSED, UNUSED) }).map(drop)
    }

    fn open(path: &CStr, access: c_int) -> io::Result<File> {
        // SAFETY: the path ends in NUL, and the new descriptor has no other owner.
        unsafe {
            Ok(File::from_raw_fd(checked(libc::open(
                path.as_ptr(),
                access | libc::O_CLOEXEC,
            ))?))
        }
    }

    pub fn adopt_orphans() -> io::Result<()> {
        prctl(libc::PR_SET_CHILD_SUBREAPER, 1)
    }

    /// # Safety
    /// Nothing may use the closed descriptors afterwards.
    pub unsafe fn close_from(first: u32) -> bool {
        // SAFETY: no pointers; the caller vouches for the rest.
        unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) == 0 }
    }

    /// Says whether there were any. A child that is not yet reaped keeps its id, so no other is hit.
    pub fn kill_children() -> bool {
        let mut list = [0; 4096];
        let listed = open(c"/proc/thread-self/children", libc::O_RDONLY)
            .and_then(|mut file| file.read(&mut list));
        let mut killed = false;
        for word in list[..listed.unwrap_or(0)].split_inclusive(|&byte| byte == b' ') {
            let child = str::from_utf8(word)
                .ok()
                .and_then(|word| word.strip_suffix(' ')?.parse().ok());
            if let Some(child @ 1..) = child {
                // SAFETY: no pointers.
                killed |= unsafe { libc::kill(child, libc::SIGKILL) } == 0;
            }
        }
        killed
    }

    /// Prepares, before the fork, what the command's process does to itself after it.
    pub fn confiner(
        confinement: Confinement,
    ) -> io::Result<impl Fn() -> io::Result<()> + Send + Sync> {
        let Confinement {
            ruleset,
            namespaces,
            shared_memory,
            mounts,
            seal,
            ..
        } = confinement;
        let c_path = |path: PathBuf| CString::new(path.into_os_string().into_vec());
        let shared_memory = shared_memory.map(c_path).transpose()?;
        let mounts = mounts
            .into_iter()
            .map(|mount| Ok((c_path(mount.file)?, c_path(mount.at)?)))
            .collect::<io::Result<Vec<_>>>()?;
        // SAFETY: neither call takes an argument or fails.
        let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
        let maps = [
            (c"/proc/self/setgroups", "deny".to_owned()),
            (c"/proc/self/uid_map", format!("{user} {user} 1")),
            (c"/proc/self/gid_map", format!("{group} {group} 1")),
        ];
        Ok(move || {
            if namespaces == Some(Namespaces::OfNewUser) {
                // SAFETY: no pointers.
                checked(unsafe { libc::unshare(libc::CLONE_NEWUSER) })?;
                for (path, map) in &maps {
                    open(path, libc::O_WRONLY)?.write_all(map.as_bytes())?;
                }
            }
            if namespaces.is_some() {
                isolate(shared_memory.as_deref())?;
                for (file, at) in &mounts {
                    bind_read_only(file, at)?;
                }
            }
            ruleset.as_ref().map_or(Ok(()), restrict)?;
            if let Some(seal) = &seal {
                seccompiler::apply_filter(seal).map_err(|_| io::Error::last_os_error())?;
            }
            // Descriptors that menba itself inherited would bypass Landlock. A kernel that lacks
            // this call lacks Landlock too. SAFETY: no pointers, and nothing closes before `exec`.
            unsafe {
                libc::syscall(
                    libc::SYS_close_range,
                    3,
                    u32::MAX,
                    libc::CLOSE_RANGE_CLOEXEC,
                )
            };
            prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as c_ulong)
        })
    }

    /// Enters a network that has only its own loopback, with shared memory of its own.
    fn isolate(shared_memory: Option<&CStr>) -> io::Result<()> {
        // SAFETY: strings end in NUL, `mount` takes null for what a flag does not use, a zeroed
        // `ifreq` is valid, and the new socket has no other owner.
        unsafe {
            checked(libc::unshare(
                libc::CLONE_NEWNET | libc::CLONE_NEWNS | libc::CLONE_NEWIPC,
            ))?;
            checked(libc::mount(
                null(),
                c"/".as_ptr(),
                null(),
                libc::MS_REC | libc::MS_SLAVE,
                null(),
            ))?;
            if let Some(folder) = shared_memory {
                bind(folder, c"/dev/shm")?;
            }
            let socket =
                OwnedFd::from_raw_fd(checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0))?);
            let mut loopback: libc::ifreq = std::mem::zeroed();
            loopback.ifr_name[0] = b'l' as _;
            loopback.ifr_name[1] = b'o' as _;
            loopback.ifr_ifru.ifru_flags = libc::IFF_UP as _;
            checked(libc::ioctl(
                socket.as_raw_fd(),
                libc::SIOCSIFFLAGS as _,
                &loopback,
            ))
            .map(drop)
        }
    }

    fn bind(path: &CStr, at: &CStr) -> io::Result<()> {
        // SAFETY: both paths end in NUL, and a bind takes null for the type and the data.
        checked(unsafe { libc::mount(path.as_ptr(), at.as_ptr(), null(), libc::MS_BIND, null()) })
            .map(drop)
    }

    fn bind_read_only(file: &CStr, at: &CStr) -> io::Result<()> {
        bind(file, at)?;
        // What to set, what to clear, the propagation and a user namespace.
        let attributes: [u64; 4] = [libc::MOUNT_ATTR_RDONLY, 0, 0, 0];
        // SAFETY: the path ends in NUL, and the array has the layout that mount_setattr(2) gives.
        checked(unsafe {
            libc::syscall(
                libc::SYS_mount_setattr,
                libc::AT_FDCWD,
                at.as_ptr(),
                0,
                attributes.as_ptr(),
                size_of_val(&attributes),
            )
        })
        .map(drop)
    }

    /// Root keeps one capability, to reach a project below another user's folder.
    fn restrict(ruleset: &OwnedFd) -> io::Result<()> {
        const CAPABILITY_VERSION_3: u32 = 0x2008_0522;
        const CAP_DAC_READ_SEARCH: u32 = 1 << 2;
        let mut header = [CAPABILITY_VERSION_3, 0];
        // Effective, permitted and inheritable: the low words, then the high words.
        let mut held = [0_u32; 6];
        prctl(libc::PR_SET_NO_NEW_PRIVS, 1)?;
        // SAFETY: the arrays have the layout that capget(2) gives for this version.
        unsafe {
            checked(libc::syscall(
                libc::SYS_capget,
                header.as_mut_ptr(),
                held.as_mut_ptr(),
            ))?;
            let kept = held[1] & CAP_DAC_READ_SEARCH;
            checked(libc::syscall(
                libc::SYS_capset,
                header.as_mut_ptr(),
                [kept, kept, 0, 0, 0, 0].as_ptr(),
            ))?;
            checked(libc::syscall(
                libc::SYS_landlock_restrict_self,
                ruleset.as_raw_fd(),
                0,
            ))
            .map(drop)
        }
    }
}

/// Elsewhere nothing is confined, and the supervisor reaches the command's process group alone.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;

    pub fn adopt_orphans() -> io::Result<()> {
        Ok(())
    }

    pub fn close_from(_: u32) -> bool {
        false
    }

    pub fn kill_children() -> bool {
        false
    }

    pub fn confiner(
        _: super::Confinement,
    ) -> io::Result<impl Fn() -> io::Result<()> + Send + Sync> {
        Ok(|| Ok(()))
    }
}
