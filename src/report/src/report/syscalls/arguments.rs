//! The text of a system call's arguments. The numbers are those of the user-space headers.

use tep_file::{Arch, Schema};

const AT_FDCWD: i32 = -100;
const O_CREAT: u64 = 0o100;
const O_TMPFILE: u64 = 0o2000_0000;
/// strace's limit for data, which keeps a line short. A path is shown whole.
const LONGEST_DATA: usize = 32;

const SIGNALS: &str = "0 SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 \
    SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU \
    SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGPWR SIGSYS";
const CLOCKS: &str = "CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_PROCESS_CPUTIME_ID \
    CLOCK_THREAD_CPUTIME_ID CLOCK_MONOTONIC_RAW CLOCK_REALTIME_COARSE CLOCK_MONOTONIC_COARSE \
    CLOCK_BOOTTIME";
const FUTEX: &str = "FUTEX_WAIT FUTEX_WAKE FUTEX_FD FUTEX_REQUEUE FUTEX_CMP_REQUEUE FUTEX_WAKE_OP \
    FUTEX_LOCK_PI FUTEX_UNLOCK_PI FUTEX_TRYLOCK_PI FUTEX_WAIT_BITSET FUTEX_WAKE_BITSET";

/// One text for each of the `letters` of `signatures.txt`. A value may come with a copy of what it
/// points to.
pub(super) fn texts<'e>(
    letters: &str,
    values: impl Iterator<Item = (u64, Option<&'e [u8]>)>,
    schema: &Schema,
) -> Vec<String> {
    let (mut texts, mut previous) = (Vec::new(), 0);
    for (letter, (value, copy)) in letters.chars().zip(values) {
        let value = as_long(value, schema);
        match (letter, copy) {
            ('M', _) if previous & (O_CREAT | O_TMPFILE) == 0 => {}
            ('s', Some(path)) => texts.push(quoted(path, usize::MAX)),
            (_, Some(data)) if !data.is_empty() => texts.push(quoted(data, LONGEST_DATA)),
            _ => texts.push(text(letter, value, schema)),
        }
        previous = value;
    }
    texts
}

/// A register without the extension of its sign.
pub(super) fn as_long(value: u64, schema: &Schema) -> u64 {
    if schema.long_size() == 4 { value & 0xffff_ffff } else { value }
}

fn text(letter: char, value: u64, schema: &Schema) -> String {
    let (int, bits) = (value as i32, value & 0xffff_ffff);
    match (letter, schema.arch()) {
        ('a', _) if int == AT_FDCWD => "AT_FDCWD".into(),
        ('a' | 'd', _) => int.to_string(),
        ('l', _) if schema.long_size() == 4 => int.to_string(),
        ('l' | 'L', _) => (value as i64).to_string(),
        ('u', _) => bits.to_string(),
        ('z', _) => value.to_string(),
        ('p' | 's', _) if value == 0 => "NULL".into(),
        ('m' | 'M', _) => format!("0{:02o}", value as u16),
        ('c', _) => flags(bits, "F_OK", &[(4, "R_OK"), (2, "W_OK"), (1, "X_OK")]),
        ('w', _) => nth("SEEK_SET SEEK_CUR SEEK_END SEEK_DATA SEEK_HOLE", int),
        ('k', _) => nth(CLOCKS, int),
        ('P', _) => {
            flags(bits, "PROT_NONE", &[(1, "PROT_READ"), (2, "PROT_WRITE"), (4, "PROT_EXEC")])
        }
        ('A', _) => flags(bits, "0", &[(0x100, "AT_SYMLINK_NOFOLLOW"), (0x1000, "AT_EMPTY_PATH")]),
        ('f', _) => {
            let more = [(128, "FUTEX_PRIVATE_FLAG"), (256, "FUTEX_CLOCK_REALTIME")];
            after(nth(FUTEX, int & 127), bits & !127, &more)
        }
        ('D', _) => {
            let known = [
                (1, "AF_UNIX"),
                (2, "AF_INET"),
                (10, "AF_INET6"),
                (16, "AF_NETLINK"),
                (17, "AF_PACKET"),
            ];
            known.iter().find(|it| it.0 == int).map_or_else(|| int.to_string(), |it| it.1.into())
        }
        // Alpha, MIPS, PA-RISC and SPARC, which have no `Arch`, number the rest in their own ways.
        ('g', Some(_)) => nth(SIGNALS, int),
        ('o', Some(arch)) => open_flags(bits, arch),
        ('F', Some(_)) => {
            let more = [
                (0x10, "MAP_FIXED"),
                (0x20, "MAP_ANONYMOUS"),
                (0x800, "MAP_DENYWRITE"),
                (0x8000, "MAP_POPULATE"),
                (0x2_0000, "MAP_STACK"),
            ];
            after(nth("0 MAP_SHARED MAP_PRIVATE MAP_SHARED_VALIDATE", int & 15), bits & !15, &more)
        }
        ('T', Some(_)) => {
            let kind = nth("0 SOCK_STREAM SOCK_DGRAM SOCK_RAW SOCK_RDM SOCK_SEQPACKET", int & 15);
            after(kind, bits & !15, &[(0o200_0000, "SOCK_CLOEXEC"), (0o4000, "SOCK_NONBLOCK")])
        }
        _ if value == 0 => "0".into(),
        _ => format!("{value:#x}"),
    }
}

fn open_flags(bits: u64, arch: Arch) -> String {
    let [first, second, third, fourth] = match arch {
        Arch::ARM | Arch::AARCH64 => ["O_DIRECTORY", "O_NOFOLLOW", "O_DIRECT", "O_LARGEFILE"],
        Arch::PPC | Arch::PPC64 => ["O_DIRECTORY", "O_NOFOLLOW", "O_LARGEFILE", "O_DIRECT"],
        _ => ["O_DIRECT", "O_LARGEFILE", "O_DIRECTORY", "O_NOFOLLOW"],
    };
    let names = [
        (O_CREAT, "O_CREAT"),
        (0o200, "O_EXCL"),
        (0o400, "O_NOCTTY"),
        (0o1000, "O_TRUNC"),
        (0o2000, "O_APPEND"),
        (0o4000, "O_NONBLOCK"),
        (0o401_0000, "O_SYNC"),
        (0o1_0000, "O_DSYNC"),
        (0o4_0000, first),
        (0o10_0000, second),
        (0o20_0000, third),
        (0o40_0000, fourth),
        (0o100_0000, "O_NOATIME"),
        (0o200_0000, "O_CLOEXEC"),
        (0o1000_0000, "O_PATH"),
        (O_TMPFILE, "O_TMPFILE"),
    ];
    after(nth("O_RDONLY O_WRONLY O_RDWR", bits as i32 & 3), bits & !3, &names)
}

/// The word at `index`, or else the number.
fn nth(words: &str, index: i32) -> String {
    words.split(' ').nth(index as usize).map_or_else(|| index.to_string(), String::from)
}

fn flags(mut bits: u64, none: &str, names: &[(u64, &str)]) -> String {
    let mut parts = Vec::new();
    for &(mask, name) in names {
        if bits & mask == mask {
            parts.push(name.to_owned());
            bits &= !mask;
        }
    }
    parts.extend((bits != 0).then(|| format!("{bits:#x}")));
    if parts.is_empty() { none.into() } else { parts.join("|") }
}

fn after(first: String, bits: u64, names: &[(u64, &str)]) -> String {
    if bits == 0 { first } else { first + "|" + &flags(bits, "", names) }
}

fn quoted(bytes: &[u8], longest: usize) -> String {
    let (shown, rest) = bytes.split_at(bytes.len().min(longest));
    let mut text = String::from('"');
    for chunk in shown.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                _ if !character.is_control() && !matches!(character, '"' | '\\') => {
                    text.push(character)
                }
                _ => text += &character.to_string().as_bytes().escape_ascii().to_string(),
            }
        }
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text + if rest.is_empty() { "\"" } else { "\"..." }
}
