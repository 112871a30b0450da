//! The files that processes have mapped, and the functions in them.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use tep_file::{Location, Mapping};

use super::demangle::readable;
use super::elf::Elf;
use super::search::{Files, Lack, Search};

#[derive(Clone, Copy)]
pub(super) struct BinaryId(usize);

/// A path on the traced machine, and the build id that it had.
type Identity = (Vec<u8>, Option<Vec<u8>>);

struct Binary {
    identity: Arc<Identity>,
    /// For an address that is in no function.
    nameless: Location,
    /// `None` until an address in it is asked about.
    content: Option<Result<Content, Lack>>,
}

struct Content {
    file: Arc<Elf>,
    debug_file: Option<Arc<Elf>>,
    /// The functions that were asked about, by their starts.
    named: HashMap<u64, Location>,
    /// Whether an address was in none of them.
    has_missed: bool,
}

pub(super) struct Binaries {
    files: Files,
    all: Vec<Binary>,
    ids: HashMap<Arc<Identity>, BinaryId>,
    warnings: Vec<String>,
    /// The paths that have a warning.
    warned_of: HashSet<Vec<u8>>,
}

impl Binaries {
    pub fn new(search: Search) -> Self {
        let (all, ids, warnings, warned_of) = Default::default();
        Self { files: Files::new(search), all, ids, warnings, warned_of }
    }

    pub fn add(&mut self, mapping: &Mapping) -> BinaryId {
        // Recorders write zeros for an id that they could not read.
        let build_id = mapping.build_id.clone().filter(|id| id.iter().any(|byte| *byte != 0));
        let identity = Arc::new((mapping.path.clone(), build_id));
        *self.ids.entry(Arc::clone(&identity)).or_insert_with(|| {
            let nameless = Location::new(None, &mapping.path);
            self.all.push(Binary { identity, nameless, content: None });
            BinaryId(self.all.len() - 1)
        })
    }

    /// `returns` says that the address at this offset in the file is one that a call returns to.
    pub fn find(&mut self, id: BinaryId, offset: u64, returns: bool) -> Location {
        if self.all[id.0].content.is_none() {
            self.all[id.0].content = Some(self.load(&Arc::clone(&self.all[id.0].identity)));
        }
        let Binary { identity, nameless, content } = &mut self.all[id.0];
        let Some(Ok(content)) = content else { return nameless.clone() };
        // After a call that never returns, the return address may be the next function's start.
        let back = u64::from(returns);
        let found = content.find(offset.wrapping_sub(back), back, &identity.0);
        let found = found.or_else(|| content.find(offset, 0, &identity.0));
        content.has_missed |= found.is_none();
        found.unwrap_or_else(|| nameless.clone())
    }

    fn load(&mut self, (path, build_id): &Identity) -> Result<Content, Lack> {
        let file = self.files.binary(path, build_id.as_deref()).inspect_err(|lack| {
            if let Lack::Unusable(warning) = lack {
                self.warn(path, warning.clone());
            }
        })?;
        let debug_file =
            if file.is_stripped { self.files.debug_file(path, &file) } else { Ok(None) };
        let debug_file = debug_file.map_err(|warning| self.warn(path, warning)).unwrap_or(None);
        Ok(Content { file, debug_file, named: HashMap::default(), has_missed: false })
    }

    fn warn(&mut self, path: &[u8], warning: String) {
        if self.warned_of.insert(path.into()) {
            self.warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A line for each other reason that binaries gave no names.
    pub fn hints(&self) -> Vec<String> {
        const MOST_LISTED: usize = 3;
        let hint = |applies: fn(&Result<Content, Lack>) -> bool, reason: &str| {
            let concerned = self.all.iter().filter(|it| it.content.as_ref().is_some_and(applies));
            let paths: BTreeSet<_> = concerned.map(|it| &it.identity.0).collect();
            let listed = paths.iter().take(MOST_LISTED).map(|it| String::from_utf8_lossy(it));
            let listed = listed.collect::<Vec<_>>().join(", ");
            match paths.len() {
                0 => None,
                1..=MOST_LISTED => Some(format!("{reason}: {listed}")),
                count => Some(format!("{reason}: {listed} and {} more", count - MOST_LISTED)),
            }
        };
        let not_found = match self.files.has_symfs() {
            true => "no names for what is not under --symfs",
            false => "no names for what is not on this machine, unless --symfs DIR has it",
        };
        let is_stripped = |content: &Result<Content, Lack>| {
            content
                .as_ref()
                .is_ok_and(|it| it.has_missed && it.file.is_stripped && it.debug_file.is_none())
        };
        let hints = [
            hint(|it| matches!(it, Err(Lack::NotFound)), not_found),
            hint(
                |it| matches!(it, Err(Lack::NoBuildId)),
                "no names for what has no recorded build id, unless --symfs / vouches for it",
            ),
            hint(is_stripped, "only exported names for what is stripped and has no debug file"),
        ];
        hints.into_iter().flatten().collect()
    }
}

impl Content {
    /// The place `beyond` bytes after `offset`, in the function that holds `offset`.
    fn find(&mut self, offset: u64, beyond: u64, path: &[u8]) -> Option<Location> {
        let address = self.file.address_of(offset)?;
        let functions = &self.debug_file.as_ref().unwrap_or(&self.file).functions;
        let stub = self.file.stubs.find(address).map(|found| (found, "@plt"));
        let ((start, strings), suffix) = stub.or_else(|| Some((functions.find(address)?, "")))?;
        let function = self.named.entry(start).or_insert_with(|| {
            let name = strings.split(|byte| *byte == 0).next().unwrap_or_default();
            Location::new(Some(readable(name) + suffix), path)
        });
        Some(function.at(address - start + beyond))
    }
}
