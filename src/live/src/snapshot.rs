//! Writes the kernel folder; `docs/kernel-folder.md` has its layout.

use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tep_core::text::numbered_lines;
use tep_file::KernelFolder;
use tep_folder::{
    BTF, CONFIG, DESCRIPTORS, KALLSYMS, LARGEST_TABLE, MANIFEST, Manifest, read_file,
};

use crate::{Error, Result, processes};

/// Writes the running kernel's folder at `path`, which may be an empty folder already. It is private
/// to its owner, and appears whole or not at all. Returns a message for each part that it lacks.
///
/// `go_on` is asked between the files, and can end the work by failing.
pub fn snapshot(path: &Path, go_on: impl Fn() -> io::Result<()>) -> Result<Vec<String>> {
    snapshot_of(Path::new("/"), path, &go_on).map_err(|cause| match cause.kind() {
        ErrorKind::DirectoryNotEmpty | ErrorKind::NotADirectory => Error::Exists(path.into()),
        _ => Error::File(path.into(), cause),
    })
}

/// `machine` stands for `/`.
fn snapshot_of(
    machine: &Path,
    path: &Path,
    go_on: &dyn Fn() -> io::Result<()>,
) -> io::Result<Vec<String>> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    match fs::read_dir(&path).map(|mut entries| entries.next()) {
        Ok(Some(_)) => return Err(ErrorKind::DirectoryNotEmpty.into()),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut builder = tempfile::Builder::new();
    let folder = builder.prefix(".tep-snapshot-").permissions(Permissions::from_mode(0o700));
    // The message would name the hidden folder.
    let folder = folder.tempdir_in(path.parent().unwrap_or(&path)).map_err(|it| it.kind())?;
    let mut missing = Vec::new();
    let mut save = |name: &str, content: Result<Vec<u8>, String>| match content {
        Ok(content) => {
            go_on()?;
            let file = OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(folder.path().join(name));
            file?.write_all(&content)
        }
        Err(cause) => {
            missing.push(format!("no {name}: {cause}"));
            Ok(())
        }
    };
    let read = |path: &Path| {
        read_file(path, LARGEST_TABLE).map_err(|cause| format!("{}: {cause}", path.display()))
    };

    save(CONFIG, KernelFolder::config_of_machine(machine).map_err(|error| error.to_string()))?;
    let btf = machine.join("sys/kernel/btf");
    match tep_folder::list_btf(&btf) {
        Ok(names) => {
            DirBuilder::new().mode(0o700).create(folder.path().join(BTF))?;
            names
                .iter()
                .try_for_each(|name| save(&format!("{BTF}/{name}"), read(&btf.join(name))))?;
        }
        Err(error) => save(BTF, Err(error.to_string()))?,
    }
    let kallsyms = KernelFolder::of_machine(machine).kallsyms();
    let kallsyms = kallsyms
        .ok_or("/proc/kallsyms shows no addresses; run this as root".into())
        .and_then(|it| read(&it));
    let kallsyms_lines = kallsyms.as_ref().ok().map(|text| numbered_lines(text).count());
    save(KALLSYMS, kallsyms)?;
    let descriptors = processes::descriptors(machine).map_err(|cause| format!("/proc: {cause}"));
    let refused = descriptors.as_ref().map_or(0, |(_, refused)| *refused);
    save(DESCRIPTORS, descriptors.map(|(listing, _)| listing))?;

    let uname = rustix::system::uname();
    let [release, arch] =
        [uname.release(), uname.machine()].map(|it| it.to_string_lossy().into_owned());
    let boot_id = fs::read_to_string(machine.join("proc/sys/kernel/random/boot_id"))
        .ok()
        .map(|it| it.trim().into());
    let manifest = Manifest {
        release,
        arch,
        build_id: tep_folder::build_id_of_machine(machine),
        boot_id,
        kallsyms_lines,
    };
    save(MANIFEST, Ok(manifest.to_string().into()))?;
    missing.extend(
        (refused > 0).then(|| format!("no descriptors of {refused} processes of other users")),
    );

    fs::rename(folder.path(), &path)?;
    let _ = folder.keep();
    Ok(missing)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;
    use crate::mock::Mock;

    #[test]
    fn it_is_private_and_opens_as_a_kernel_folder() {
        let mock = Mock::new();
        let path = mock.path("folder");
        assert_eq!(snapshot_of(&mock.path(""), &path, &|| Ok(())).unwrap(), [""; 0]);
        let folder = KernelFolder::open(&path).unwrap();
        assert_eq!(
            (folder.hz(), folder.build_id(), folder.boot_id()),
            (Some(300), Some(&[1, 2, 3, 4][..]), Some("boot"))
        );
        let modes = ["", "btf", "btf/vmlinux", "kallsyms"]
            .map(|it| path.join(it).metadata().unwrap().mode() & 0o777);
        assert_eq!(modes, [0o700, 0o700, 0o600, 0o600]);
        let listing = fs::read_to_string(folder.descriptors().unwrap()).unwrap();
        assert!(
            listing.contains(
                "/proc/42/fd/3 -> \"/a \\042b\\042\\012c\"\n/proc/42/fdinfo/3:flags:\t02\n"
            ),
            "{listing}"
        );
        assert!(matches!(snapshot(&path, || Ok(())), Err(Error::Exists(_))));
    }

    #[test]
    fn it_says_what_it_lacks_and_leaves_nothing_if_it_is_stopped() {
        let mock = Mock::new();
        fs::remove_dir_all(mock.path("sys/kernel/btf")).unwrap();
        mock.write("proc/kallsyms", "0000 T hidden\n");
        fs::create_dir(mock.path("out")).unwrap();
        let stopped = snapshot_of(&mock.path(""), &mock.path("out/folder"), &|| {
            Err(ErrorKind::Interrupted.into())
        });
        assert!(stopped.is_err() && mock.path("out").read_dir().unwrap().next().is_none());
        let missing = snapshot_of(&mock.path(""), &mock.path("out"), &|| Ok(())).unwrap();
        assert!(
            missing[0].starts_with("no btf: ") && missing[1].ends_with("run this as root"),
            "{missing:?}"
        );
    }
}
