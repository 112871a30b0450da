//! `%pe`: the names of errors, by the numbers of most architectures.

use super::put_address;
use crate::machine::sign_extend;
use crate::printf::put_signed;
use crate::sink::Sink;

/// From 1 up; `-` marks a number that has no name. Evidence: `<asm-generic/errno-base.h>` and
/// `<asm-generic/errno.h>`.
const USER_ERRORS: &str = "\
    EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES EFAULT \
    ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG \
    ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY \
    ELOOP - ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG EUNATCH ENOCSI EL2HLT EBADE EBADR \
    EXFULL ENOANO EBADRQC EBADSLT - EBFONT ENOSTR ENODATA ETIME ENOSR ENONET ENOPKG EREMOTE \
    ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT EBADMSG EOVERFLOW ENOTUNIQ EBADFD EREMCHG \
    ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ ERESTART ESTRPIPE EUSERS ENOTSOCK \
    EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP \
    EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET \
    ECONNABORTED ECONNRESET ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT \
    ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL \
    EISNAM EREMOTEIO EDQUOT ENOMEDIUM EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED \
    EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON";

/// From 512 up. User space never sees these, but traces do. Evidence: the names that Debian's Linux
/// 6.1 image holds for these numbers; the NFS formats of the corpus pair six of them alike.
const KERNEL_ERRORS: &str = "\
    ERESTARTSYS ERESTARTNOINTR ERESTARTNOHAND ENOIOCTLCMD ERESTART_RESTARTBLOCK EPROBE_DEFER \
    EOPENSTALE ENOPARAM - EBADHANDLE ENOTSYNC EBADCOOKIE ENOTSUPP ETOOSMALL ESERVERFAULT \
    EBADTYPE EJUKEBOX EIOCBQUEUED ERECALLCONFLICT";

/// The name of an error number, such as `ENOENT` for 2.
pub fn error_name(number: usize) -> Option<&'static str> {
    let name = match number {
        512.. => KERNEL_ERRORS.split(' ').nth(number - 512),
        _ => USER_ERRORS.split(' ').nth(number.checked_sub(1)?),
    };
    name.filter(|&name| name != "-")
}

/// Prints a pointer that may encode an error: the error's name, else its number, else the pointer.
pub(crate) fn put_error_pointer(pointer: u64, long_size: u8, out: &mut impl Sink) {
    let error @ -4095..0 = sign_extend(pointer, long_size.into()) else {
        return put_address(pointer, out);
    };
    match error_name(-error as usize) {
        Some(name) => out.put(&[b"-", name.as_bytes()].concat()),
        None => put_signed(error, out),
    }
}
