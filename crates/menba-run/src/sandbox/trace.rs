//! Watches which files a command and all its children run and open, in any language and with no
//! privilege.
//!
//! A seccomp filter stops a process at those calls alone, and a thread of menba's, as its tracer,
//! reads the path and lets it go on. Seccomp's own notifications would need no tracer, but a signal
//! interrupts the wait for one, and programs do not expect `open` to fail in that way.

pub(super) use system::{Tracee, Tracer};

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod system {
    use std::ffi::OsString;
    use std::io::{self, Read, Write};
    use std::os::unix::ffi::OsStringExt;
    use std::os::unix::net::UnixStream;
    use std::path::PathBuf;
    use std::sync::{Arc, Mutex};
    use std::{fs, thread};

    use libc::{c_int, c_long, pid_t, sock_filter};

    use crate::sandbox::accesses::Accesses;

    #[cfg(target_arch = "x86_64")]
    const CALLS: &[c_long] = &[
        libc::SYS_open,
        libc::SYS_creat,
        libc::SYS_openat,
        libc::SYS_openat2,
        libc::SYS_execve,
        libc::SYS_execveat,
    ];
    #[cfg(target_arch = "aarch64")]
    const CALLS: &[c_long] = &[
        libc::SYS_openat,
        libc::SYS_openat2,
        libc::SYS_execve,
        libc::SYS_execveat,
    ];
    /// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`.
    const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") {
        0xC000_003E
    } else {
        0xC000_00B7
    };
    const GET_SYSCALL_INFO: c_long = 0x420E;
    const SMALLEST_PAGE: u64 = 4096;

    pub struct Tracer(Arc<Mutex<Accesses>>);

    /// The command's end of the agreement.
    pub struct Tracee {
        tracer: UnixStream,
        filter: Vec<sock_filter>,
    }

    impl Tracer {
        /// Its thread ends with the last process of the command.
        pub fn start() -> io::Result<(Self, Tracee)> {
            let (mut near, far) = UnixStream::pair()?;
            let accesses = Arc::<Mutex<Accesses>>::default();
            let noted = accesses.clone();
            thread::Builder::new().spawn(move || {
                let mut command = [0; 4];
                near.read_exact(&mut command)?;
                let is_traced = seize(pid_t::from_ne_bytes(command));
                let told = near.write_all(&[is_traced.into()]);
                follow(&noted);
                told
            })?;
            Ok((
                Self(accesses),
                Tracee {
                    tracer: far,
                    filter: filter(),
                },
            ))
        }

        /// Nothing if the system forbids tracing, or the command has a tracer already.
        pub fn finish(self) -> Option<Accesses> {
            let accesses = std::mem::take(&mut *self.0.lock().expect("no holder panics"));
            // Every program reads or runs something besides itself, if calls are seen at all.
            (!accesses.read.is_empty()
                || accesses.executed.len() > 1
                || !accesses.written.is_empty())
            .then_some(accesses)
        }
    }

    /// Both are called between `fork` and `exec`, and allocate nothing.
    impl Tracee {
        /// Says whether this process is now traced.
        pub fn offer(&self) -> io::Result<bool> {
            let mut is_traced = [0];
            (&self.tracer).write_all(&std::process::id().to_ne_bytes())?;
            (&self.tracer).read_exact(&mut is_traced)?;
            Ok(is_traced == [1])
        }

        /// Only for a traced process: with no tracer, the calls would fail.
        pub fn stop_at_calls(&self) {
            let program = libc::sock_fprog {
                len: self.filter.len() as u16,
                filter: self.filter.as_ptr().cast_mut(),
            };
            // A refusal leaves the command unwatched, which `finish` sees. SAFETY: the kernel only
            // reads the program, which outlives the call.
            unsafe {
                libc::syscall(
                    libc::SYS_prctl,
                    c_long::from(libc::PR_SET_NO_NEW_PRIVS),
                    1_i64,
                    0_i64,
                    0_i64,
                    0_i64,
                );
                // Without this flag, some kernels slow the process down to guard it from speculation.
                let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
                libc::syscall(
                    libc::SYS_seccomp,
                    c_long::from(libc::SECCOMP_SET_MODE_FILTER),
                    flags,
                    &raw const program,
                );
            }
        }
    }

    fn filter() -> Vec<sock_filter> {
        let instruction = |code: u32, k, jt: usize, jf: usize| sock_filter {
            code: code as u16,
            jt: jt as u8,
            jf: jf as u8,
            k,
        };
        let load = |offset| instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
        let skip =
            |value, equal, other| instruction(libc::BPF_JMP | libc::BPF_JEQ, value, equal, other);
        let answer = |action| instruction(libc::BPF_RET, action, 0, 0);
        // `seccomp_data` begins with the call's number and the architecture.
        let mut filter = vec![load(4), skip(ARCHITECTURE, 0, CALLS.len() + 1), load(0)];
        let calls = CALLS.iter().enumerate();
        filter.extend(calls.map(|(at, call)| skip(*call as u32, CALLS.len() - at, 0)));
        filter.extend([libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_TRACE].map(answer));
        filter
    }

    /// For the requests that take no pointer. One fails only if the process has gone.
    fn request(request: c_long, process: pid_t, data: c_int) -> bool {
        // SAFETY: no pointers.
        unsafe {
            libc::syscall(
                libc::SYS_ptrace,
                request,
                c_long::from(process),
                0_i64,
                c_long::from(data),
            ) == 0
        }
    }

    fn seize(command: pid_t) -> bool {
        let options = libc::PTRACE_O_TRACESECCOMP
            | libc::PTRACE_O_TRACEEXEC
            | libc::PTRACE_O_TRACEFORK
            | libc::PTRACE_O_TRACEVFORK
            | libc::PTRACE_O_TRACECLONE
            | libc::PTRACE_O_EXITKILL;
        request(libc::PTRACE_SEIZE.into(), command, options)
    }

    fn follow(accesses: &Mutex<Accesses>) {
        let noted = || accesses.lock().expect("no holder panics");
        loop {
            let mut status = 0;
            // The children of menba's other threads are left to them. SAFETY: `status` is live.
            let process =
                unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
            if process < 0 && io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return;
            } else if process < 0 || !libc::WIFSTOPPED(status) {
                continue;
            }
            let (mut resume, mut deliver) = (libc::PTRACE_CONT, 0);
            match (status >> 16, libc::WSTOPSIG(status)) {
                (0, signal) => deliver = signal,
                (libc::PTRACE_EVENT_SECCOMP, _) => drop(note_call(process, &mut noted())),
                (libc::PTRACE_EVENT_EXEC, _) => {
                    noted()
                        .executed
                        .extend(fs::read_link(format!("/proc/{process}/exe")));
                }
                // Stopped by a signal, it stays so until another continues it.
                (libc::PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => {
                    resume = libc::PTRACE_LISTEN
                }
                _ => {}
            }
            request(resume.into(), process, deliver);
        }
    }

    fn note_call(process: pid_t, accesses: &mut Accesses) -> Option<bool> {
        // `ptrace_syscall_info`: three words, then the call's number and its six arguments.
        let mut info = [0_u64; 11];
        // SAFETY: the kernel writes at most the size that it is given.
        let size = unsafe {
            libc::syscall(
                libc::SYS_ptrace,
                GET_SYSCALL_INFO,
                c_long::from(process),
                size_of_val(&info),
                info.as_mut_ptr(),
            )
        };
        let [_, _, _, call, first, second, third, ..] = (size > 0).then_some(info)?;
        let here = libc::AT_FDCWD as u64;
        let (folder, path, flags) = match call as c_long {
            libc::SYS_execve => (here, first, None),
            libc::SYS_execveat => (first, second, None),
            libc::SYS_openat => (first, second, Some(third)),
            libc::SYS_openat2 => {
                let mut flags = [0; 8];
                read_memory(process, third, &mut flags)?;
                (first, second, Some(u64::from_ne_bytes(flags)))
            }
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => (here, first, Some(second)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_creat => (here, first, Some(libc::O_WRONLY as u64)),
            _ => return None,
        };
        let mut path = read_path(process, path)?;
        if path.is_relative() {
            let folder = match folder as c_int {
                libc::AT_FDCWD => format!("/proc/{process}/cwd"),
                descriptor => format!("/proc/{process}/fd/{descriptor}"),
            };
            path = fs::read_link(folder).ok()?.join(path);
        }
        let paths = match flags.map(|flags| flags as c_int) {
            None => &mut accesses.executed,
            Some(flags) if flags & libc::O_PATH != 0 => return None,
            Some(flags) if flags & libc::O_DIRECTORY != 0 => &mut accesses.listed,
            Some(flags) if flags & libc::O_ACCMODE == libc::O_RDONLY => &mut accesses.read,
            Some(flags)
                if flags & libc::O_ACCMODE == libc::O_RDWR && flags & libc::O_TRUNC == 0 =>
            {
                accesses.read.insert(path.clone());
                &mut accesses.written
            }
            Some(_) => &mut accesses.written,
        };
        Some(paths.insert(path))
    }

    /// A page at a time, since the one after the path's end may not be mapped.
    fn read_path(process: pid_t, mut address: u64) -> Option<PathBuf> {
        let mut path = Vec::new();
        while path.len() < libc::PATH_MAX as usize {
            let mut page = [0; SMALLEST_PAGE as usize];
            let rest = &mut page[(address % SMALLEST_PAGE) as usize..];
            read_memory(process, address, rest)?;
            let end = rest.iter().position(|byte| *byte == 0);
            path.extend_from_slice(&rest[..end.unwrap_or(rest.len())]);
            if end.is_some() {
                return Some(OsString::from_vec(path).into());
            }
            address += rest.len() as u64;
        }
        None
    }

    fn read_memory(process: pid_t, address: u64, into: &mut [u8]) -> Option<()> {
        let span = |iov_base| libc::iovec {
            iov_base,
            iov_len: into.len(),
        };
        let (mut local, remote) = (span(std::ptr::null_mut()), span(address as *mut _));
        local.iov_base = into.as_mut_ptr().cast();
        // SAFETY: the local span is `into`, and the kernel checks the remote one.
        let read = unsafe { libc::process_vm_readv(process, &local, 1, &remote, 1, 0) };
        (read == into.len() as isize).then_some(())
    }
}

/// Elsewhere nothing is watched.
#[cfg(not(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
mod system {
    use std::io;

    use crate::sandbox::accesses::Accesses;

    pub struct Tracer;
    pub struct Tracee;

    impl Tracer {
        pub fn start() -> io::Result<(Self, Tracee)> {
            Ok((Self, Tracee))
        }

        pub fn finish(self) -> Option<Accesses> {
            None
        }
    }

    impl Tracee {
        pub fn offer(&self) -> io::Result<bool> {
            Ok(false)
        }

        pub fn stop_at_calls(&self) {}
    }
}
