//! Addresses in the kernel and its modules.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use tep_file::{Location, Mapping, Schema};

/// What perf calls the kernel's own image.
const KERNEL: &[u8] = b"[kernel.kallsyms]";
/// Symbols have no sizes. In code that perf did not map, such as BPF programs, a symbol further
/// below than this is taken for another's.
const LARGEST_FUNCTION: u64 = 128 << 10;
const MOST_REMEMBERED: usize = 1 << 16;

pub(super) struct KernelCode {
    schema: Arc<Schema>,
    /// The end of the kernel and of each module, and its name, by its start. A module's size includes
    /// its data, which lies elsewhere, so these may overlap.
    images: BTreeMap<u64, (u64, Location)>,
    /// By the address of the function's start.
    functions: HashMap<u64, Location>,
    /// Call chains repeat their return addresses, and this is quicker than a search.
    recent: HashMap<u64, Location>,
}

impl KernelCode {
    pub fn new(schema: Arc<Schema>) -> Self {
        let (images, functions, recent) = Default::default();
        Self { schema, images, functions, recent }
    }

    pub fn map(&mut self, mapping: &Mapping) {
        let image = Location::new(None, &image_name(&mapping.path));
        self.images.insert(mapping.start, (mapping.start.saturating_add(mapping.len), image));
        self.recent = HashMap::default();
    }

    pub fn find(&mut self, address: u64) -> Location {
        if let Some(location) = self.recent.get(&address) {
            return location.clone();
        }
        if self.recent.len() >= MOST_REMEMBERED {
            self.recent.clear();
        }
        let location = self.search(address);
        self.recent.insert(address, location.clone());
        location
    }

    fn search(&mut self, address: u64) -> Location {
        let image = self.images.range(..=address).next_back().filter(|(_, it)| address < it.0);
        let reach = image.map_or(LARGEST_FUNCTION, |(start, _)| address - start);
        let Some(symbol) = self.schema.symbol(address).filter(|it| it.offset <= reach) else {
            return image.map(|(_, it)| it.1.clone()).unwrap_or_default();
        };
        let function = self.functions.entry(address - symbol.offset).or_insert_with(|| {
            let module = symbol.module.map(|module| format!("[{module}]"));
            let name = super::demangle::readable(symbol.name.as_bytes());
            Location::new(Some(name), module.as_ref().map_or(KERNEL, String::as_bytes))
        });
        function.at(symbol.offset)
    }

    /// Whether it was asked about addresses, and could name none.
    pub fn lacks_symbols(&self) -> bool {
        !self.recent.is_empty() && self.functions.is_empty()
    }
}

/// A module goes by the name that its symbols have, whether or not perf found its file.
fn image_name(path: &[u8]) -> Vec<u8> {
    if path.starts_with(KERNEL) {
        return KERNEL.into();
    }
    let text = String::from_utf8_lossy(path);
    match text.rsplit('/').next().and_then(|file| file.split_once(".ko")) {
        Some((module, _)) => format!("[{}]", module.replace('-', "_")).into(),
        None => path.into(),
    }
}
