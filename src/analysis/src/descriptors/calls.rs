//! What each system call does with descriptors.

use foldhash::HashMap;
use tep_file::{Arch, Trace};

const O_CLOEXEC: u64 = 0x8_0000;
/// What an open with `O_TMPFILE` makes. Its path is only that of a directory.
pub(super) const TMPFILE: &str = "[tmpfile]";
pub(super) const IO_URING: &str = "[io_uring]";

/// The calls that take, make or drop descriptors. Commas join the names that one call has in
/// `<asm/unistd.h>` and in `syscalls` events.
const CALLS: &str = "\
    accept accept4 bind bpf cachestat chdir chroot clone clone3 close close_range connect \
    copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait \
    epoll_pwait2 epoll_wait eventfd eventfd2 execve execveat exit exit_group faccessat faccessat2 \
    fadvise64,fadvise64_64,arm_fadvise64_64 fallocate fanotify_init fanotify_mark fchdir fchmod \
    fchmodat fchmodat2 fchown,fchown16,fchown32 fchownat fcntl,fcntl64 fdatasync fgetxattr \
    file_getattr file_setattr finit_module flistxattr flock fork fremovexattr fsconfig fsetxattr \
    fsmount fsopen fspick fstat,newfstat,fstat64 fstatfs,fstatfs64 fsync ftruncate,ftruncate64 \
    futimesat,futimesat_time32 getdents getdents64 getpeername getsockname getsockopt getxattrat \
    inotify_add_watch inotify_init inotify_init1 inotify_rm_watch io_uring_enter \
    io_uring_register io_uring_setup ioctl kexec_file_load landlock_add_rule \
    landlock_create_ruleset landlock_restrict_self linkat listen listxattrat llseek,_llseek lseek \
    memfd_create memfd_secret mkdirat mknodat mmap,mmap_pgoff,mmap2 mount_setattr move_mount \
    mq_getsetattr mq_notify mq_open mq_timedreceive,mq_timedreceive_time32,mq_timedreceive_time64 \
    mq_timedsend,mq_timedsend_time32,mq_timedsend_time64 name_to_handle_at newfstatat,fstatat64 \
    open open_by_handle_at open_tree open_tree_attr openat openat2 perf_event_open pidfd_getfd \
    pidfd_open pidfd_send_signal pipe pipe2 pread64 preadv preadv2 process_madvise \
    process_mrelease pwrite64 pwritev pwritev2 quotactl_fd read readahead readlinkat readv recv \
    recvfrom recvmmsg,recvmmsg_time32,recvmmsg_time64 recvmsg removexattrat renameat renameat2 \
    send sendfile,sendfile64 sendmmsg sendmsg sendto setns setsockopt setxattrat shutdown \
    signalfd signalfd4 socket socketcall socketpair splice statx symlinkat \
    sync_file_range,sync_file_range2,arm_sync_file_range syncfs tee timerfd_create \
    timerfd_gettime,timerfd_gettime32,timerfd_gettime64 \
    timerfd_settime,timerfd_settime32,timerfd_settime64 unlinkat unshare userfaultfd \
    utimensat,utimensat_time32,utimensat_time64 vfork vmsplice write writev";

/// `given`, or else the architecture that `trace` names. The error says why there is none.
pub(super) fn arch_of(trace: &Trace, given: Option<Arch>) -> Result<Arch, String> {
    let known = given.or(trace.schema().arch());
    known.map(Ok).or(trace.info().arch.as_deref().map(str::parse)).unwrap_or_else(|| {
        Err("the file does not name its architecture; give it with --arch".into())
    })
}

/// Whether a new descriptor closes on exec.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cloexec {
    /// Whatever the arguments. `None` if the flags are in memory, which a trace does not show.
    Fixed(Option<bool>),
    /// An argument, and the bit in it.
    Flag(usize, u64),
}

impl Cloexec {
    pub fn of(self, args: &[u64; 6]) -> Option<bool> {
        match self {
            Self::Fixed(closes) => closes,
            Self::Flag(arg, bit) => Some(args[arg] & bit != 0),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Effect {
    None,
    /// Returns a descriptor for a path.
    Open(Cloexec),
    /// Returns a descriptor for something that has no path, or whose path is not recorded.
    Create(Option<&'static str>, Cloexec),
    /// Makes descriptors whose numbers are not recorded.
    CreateUnseen,
    Dup(Cloexec),
    DupOnto(Cloexec),
    SetCloexec(bool),
    Close,
    CloseRange,
    Chdir,
    Fchdir,
    Chroot,
    Unshare,
    /// With its flags, if they are recorded.
    Clone(Option<u64>),
    Exec,
    Exit,
}

/// One invocation: which of its arguments are descriptors, and what it does.
#[derive(Clone, Copy, Debug)]
pub(super) struct Meaning {
    pub file: Option<usize>,
    pub target: Option<usize>,
    pub effect: Effect,
}

/// A system call, whichever of its names or numbers it goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Call(&'static str);

impl Call {
    /// Each call under each of its names.
    pub fn by_name() -> HashMap<&'static str, Self> {
        let names = |names: &'static str| {
            let call = Self(names.split(',').next().unwrap_or_default());
            names.split(',').map(move |name| (name, call))
        };
        CALLS.split(' ').flat_map(names).collect()
    }

    /// The calls of an architecture, at their numbers.
    pub fn by_number(arch: Arch) -> Vec<Option<Self>> {
        let mut by_name = Self::by_name();
        if matches!(arch, Arch::I386 | Arch::S390X) {
            // It takes its arguments in memory.
            by_name.remove("mmap");
        }
        let mut calls = Vec::new();
        for (number, name) in arch.syscalls() {
            let Some(call) = by_name.get(name) else { continue };
            calls.resize(calls.len().max(number as usize + 1), None);
            calls[number as usize] = Some(*call);
        }
        calls
    }

    pub fn is_exec(self) -> bool {
        self.0.starts_with("execve")
    }

    /// Whether it opens a file by its path.
    pub fn opens(self) -> bool {
        matches!(self.effect(&[0; 6], None), Effect::Open(_))
    }

    pub fn is_openat2(self) -> bool {
        self.0 == "openat2"
    }

    pub fn meaning(self, args: &[u64; 6], arch: Option<Arch>) -> Meaning {
        const MAP_ANONYMOUS: u64 = 0x20;
        const IORING_ENTER_REGISTERED_RING: u64 = 0x10;
        const IORING_REGISTER_USE_REGISTERED_RING: u64 = 1 << 31;
        const KEXEC_FILE_UNLOAD: u64 = 1;
        const KEXEC_FILE_NO_INITRAMFS: u64 = 4;
        let (file, target) = match self.0 {
            // With these flags, an argument is an index or is not used.
            "io_uring_enter" if args[3] & IORING_ENTER_REGISTERED_RING != 0 => (None, None),
            "io_uring_register" if args[1] & IORING_REGISTER_USE_REGISTERED_RING != 0 => {
                (None, None)
            }
            "kexec_file_load" if args[4] & KEXEC_FILE_UNLOAD != 0 => (None, None),
            "kexec_file_load" if args[4] & KEXEC_FILE_NO_INITRAMFS != 0 => (Some(0), None),
            "copy_file_range" | "splice" | "epoll_ctl" | "linkat" | "renameat" | "renameat2"
            | "move_mount" => (Some(0), Some(2)),
            "tee" | "kexec_file_load" => (Some(0), Some(1)),
            "sendfile" => (Some(1), Some(0)),
            "symlinkat" => (Some(1), None),
            "perf_event_open" => (Some(3), None),
            "mmap" => ((args[3] & MAP_ANONYMOUS == 0).then_some(4), None),
            "bpf"
            | "chdir"
            | "chroot"
            | "clone"
            | "clone3"
            | "close_range"
            | "creat"
            | "epoll_create"
            | "epoll_create1"
            | "eventfd"
            | "eventfd2"
            | "execve"
            | "exit"
            | "exit_group"
            | "fanotify_init"
            | "fork"
            | "fsopen"
            | "inotify_init"
            | "inotify_init1"
            | "io_uring_setup"
            | "landlock_create_ruleset"
            | "memfd_create"
            | "memfd_secret"
            | "mq_open"
            | "open"
            | "pidfd_open"
            | "pipe"
            | "pipe2"
            | "socket"
            | "socketcall"
            | "socketpair"
            | "timerfd_create"
            | "unshare"
            | "userfaultfd"
            | "vfork" => (None, None),
            _ => (Some(0), None),
        };
        Meaning { file, target, effect: self.effect(args, arch) }
    }

    fn effect(self, args: &[u64; 6], arch: Option<Arch>) -> Effect {
        use Cloexec::{Fixed, Flag};
        const O_TMPFILE: u64 = 0x40_0000;
        let (never, always, unknown) = (Fixed(Some(false)), Fixed(Some(true)), Fixed(None));
        let flag = |arg| Flag(arg, O_CLOEXEC);
        let create = |name, cloexec| Effect::Create(Some(name), cloexec);
        let open = |flags: usize| match args[flags] & O_TMPFILE {
            0 => Effect::Open(flag(flags)),
            _ => create(TMPFILE, flag(flags)),
        };
        // Arguments are recorded at full width, whatever their type.
        let [first, second] = [args[0] as i32, args[1] as i32];
        let is_powerpc = matches!(arch, Some(Arch::PPC64 | Arch::PPC));
        let set_cloexec = if is_powerpc { 0x2000_6601 } else { 0x5451 };
        let clear_cloexec = if is_powerpc { 0x2000_6602 } else { 0x5450 };
        match self.0 {
            "open" => open(1),
            "openat" => open(2),
            "openat2" => Effect::Open(unknown),
            "creat" => Effect::Open(never),
            "open_by_handle_at" | "open_tree" | "open_tree_attr" => Effect::Create(None, flag(2)),
            "pidfd_getfd" => Effect::Create(None, always),
            "socket" => create("[socket]", flag(1)),
            "accept" => create("[socket]", never),
            "accept4" => create("[socket]", flag(3)),
            // SYS_SOCKET, SYS_ACCEPT, SYS_ACCEPT4 and SYS_SOCKETPAIR.
            "socketcall" if matches!(first, 1 | 5 | 18) => create("[socket]", unknown),
            "socketcall" if first == 8 => Effect::CreateUnseen,
            "epoll_create" => create("[eventpoll]", never),
            "epoll_create1" => create("[eventpoll]", flag(0)),
            "eventfd" => create("[eventfd]", never),
            "eventfd2" => create("[eventfd]", flag(1)),
            "signalfd" if first == -1 => create("[signalfd]", never),
            "signalfd4" if first == -1 => create("[signalfd]", flag(3)),
            "timerfd_create" => create("[timerfd]", flag(1)),
            "inotify_init" => create("[inotify]", never),
            "inotify_init1" => create("[inotify]", flag(0)),
            "fanotify_init" => create("[fanotify]", Flag(0, 1)),
            "memfd_create" => create("[memfd]", Flag(1, 1)),
            "memfd_secret" => create("[secretmem]", flag(0)),
            "userfaultfd" => create("[userfaultfd]", flag(0)),
            "perf_event_open" => create("[perf_event]", Flag(4, 8)),
            "pidfd_open" => create("[pidfd]", always),
            "io_uring_setup" => create(IO_URING, always),
            "mq_open" => create("[mqueue]", always),
            "landlock_create_ruleset" if args[2] as u32 == 0 => create("[landlock]", always),
            "fsopen" => create("[fscontext]", Flag(1, 1)),
            "fspick" => create("[fscontext]", Flag(2, 1)),
            "fsmount" => Effect::Create(None, Flag(1, 1)),
            "pipe" | "pipe2" | "socketpair" | "bpf" => Effect::CreateUnseen,
            "dup" => Effect::Dup(never),
            "dup2" => Effect::DupOnto(never),
            "dup3" => Effect::DupOnto(flag(2)),
            // F_DUPFD, F_DUPFD_CLOEXEC and F_SETFD.
            "fcntl" if second == 0 => Effect::Dup(never),
            "fcntl" if second == 1030 => Effect::Dup(always),
            "fcntl" if second == 2 => Effect::SetCloexec(args[2] & 1 != 0),
            "ioctl" if second == set_cloexec => Effect::SetCloexec(true),
            "ioctl" if second == clear_cloexec => Effect::SetCloexec(false),
            "close" => Effect::Close,
            "close_range" => Effect::CloseRange,
            "chdir" => Effect::Chdir,
            "fchdir" => Effect::Fchdir,
            "chroot" | "setns" => Effect::Chroot,
            "unshare" => Effect::Unshare,
            "fork" | "vfork" => Effect::Clone(Some(0)),
            "clone" => Effect::Clone(arch.map(|arch| args[usize::from(arch == Arch::S390X)])),
            "clone3" => Effect::Clone(None),
            "execve" | "execveat" => Effect::Exec,
            "exit" | "exit_group" => Effect::Exit,
            _ => Effect::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_architecture_has_its_own_numbers() {
        let numbers = [
            ("x86_64", 257, 40),
            ("i686", 295, 239),
            ("armv7l", 322, 239),
            ("aarch64", 56, 71),
            ("s390x", 288, 187),
            ("ppc64le", 286, 186),
        ];
        let by_name = Call::by_name();
        for (arch, openat, sendfile) in numbers {
            let calls = Call::by_number(arch.parse().unwrap());
            assert_eq!(calls[openat], Some(by_name["openat"]), "{arch}");
            assert_eq!(calls[sendfile], Some(by_name["sendfile64"]), "{arch}");
        }
        let arches = numbers.map(|(arch, ..)| arch.parse().unwrap());
        let numbered: Vec<_> = arches.into_iter().flat_map(Call::by_number).flatten().collect();
        assert!(by_name.values().all(|call| numbered.contains(call)));
        assert!("sparc64".parse::<Arch>().is_err());
    }
}
