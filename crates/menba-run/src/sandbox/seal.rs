//! Keeps a rerun from the sockets that Landlock and namespaces may leave within its reach.
//!
//! Without a network namespace, that is all of them. With one, it is those that no namespace
//! holds, such as a local database's socket file.

#[cfg(target_os = "linux")]
pub(super) type Seal = seccompiler::BpfProgram;

#[cfg(not(target_os = "linux"))]
pub(super) type Seal = ();

/// A filter of system calls. There is none for some processors.
#[cfg(target_os = "linux")]
pub(super) fn seal(has_own_network: bool) -> Option<Seal> {
    use seccompiler::{
        SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
    };

    let is_not = |family: libc::c_int| {
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64).ok()
    };
    // No rule refuses every call.
    let mut sockets = Vec::new();
    if has_own_network {
        let inside = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let outside = inside.into_iter().map(is_not).collect::<Option<_>>()?;
        sockets.push(SeccompRule::new(outside).ok()?);
    }
    // A ring can open sockets with no further call.
    let refused = [
        (libc::SYS_socket, sockets),
        (libc::SYS_io_uring_setup, Vec::new()),
    ];
    let filter = SeccompFilter::new(
        refused.into(),
        SeccompAction::Allow,
        SeccompAction::Errno(libc::EACCES as u32),
        std::env::consts::ARCH.try_into().ok()?,
    );
    filter.ok()?.try_into().ok()
}

#[cfg(not(target_os = "linux"))]
pub(super) fn seal(_: bool) -> Option<Seal> {
    None
}
