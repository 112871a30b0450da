//! What an ELF file says of its functions.

use std::cmp::Reverse;
use std::io::{self, Read, Seek, SeekFrom};

use object::read::elf::{ElfFile, FileHeader, ProgramHeader, Rel, Rela, SectionHeader, Sym};
use object::{
    Architecture, Endianness, FileKind, Object, ObjectSection, ObjectSegment, ObjectSymbol,
    ReadCache, ReadRef, SectionIndex, SymbolKind, elf,
};

/// The parts of a binary or a debug file that name addresses. The file is not kept open.
#[derive(Default)]
pub(super) struct Elf {
    pub build_id: Option<Vec<u8>>,
    /// The name and the CRC-32 of its debug file.
    pub debug_link: Option<(Vec<u8>, u32)>,
    /// The file offset, size and address of each segment of code, in order.
    segments: Vec<(u64, u64, u64)>,
    /// Those of `.symtab`, or if it is stripped, the exported ones.
    pub functions: Functions,
    pub is_stripped: bool,
    /// The entries of the procedure linkage table, under the names of what they call.
    pub stubs: Functions,
}

#[derive(Default)]
pub(super) struct Functions {
    /// In order, with one name for each start.
    ranges: Vec<Function>,
    strings: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Function {
    start: u64,
    end: u64,
    name: u32,
}

impl Functions {
    /// The start of the function that holds `address`, and its name with the strings that follow it.
    pub fn find(&self, address: u64) -> Option<(u64, &[u8])> {
        let below = &self.ranges[..self.ranges.partition_point(|it| it.start <= address)];
        let function = below.last().filter(|it| address < it.end)?;
        Some((function.start, self.strings.get(function.name as usize..)?))
    }
}

impl Elf {
    /// Reads only the tables that it needs. The error is the cause, as part of a sentence.
    pub fn read(file: impl Read + Seek, len: u64) -> Result<Self, String> {
        // Sections may overlap, and all that is read stays in memory until the end.
        let data = ReadCache::new(Rationed(file.take(len.saturating_mul(2) + (1 << 20))));
        let parsed = match FileKind::parse(&data) {
            Ok(FileKind::Elf32) => parse::<elf::FileHeader32<Endianness>>(&data),
            Ok(FileKind::Elf64) => parse::<elf::FileHeader64<Endianness>>(&data),
            _ => return Err("is not an ELF file".into()),
        };
        parsed.map_err(|cause| format!("is cut or damaged ({cause})"))
    }

    /// The address that the symbols give to the code at an offset in the file.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let below = &self.segments[..self.segments.partition_point(|it| it.0 <= offset)];
        let &(start, size, address) = below.last()?;
        (offset - start < size).then(|| address.wrapping_add(offset - start))
    }
}

/// A file from which only so many bytes can be read, wherever they are.
struct Rationed<F>(io::Take<F>);

impl<F: Read> Read for Rationed<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<F: Seek> Seek for Rationed<F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.get_mut().seek(to)
    }
}

fn parse<'d, H: FileHeader>(data: impl ReadRef<'d>) -> object::Result<Elf> {
    let file = ElfFile::<H, _>::parse(data)?;
    let code = file
        .segments()
        .filter(|it| it.elf_program_header().p_flags(file.endian()) & object::elf::PF_X != 0);
    let mut segments: Vec<_> =
        code.map(|it| (it.file_range().0, it.file_range().1, it.address())).collect();
    segments.sort_unstable();
    let is_stripped = file.elf_symbol_table().is_empty();
    Ok(Elf {
        build_id: file.build_id()?.map(<[u8]>::to_vec),
        debug_link: file.gnu_debuglink()?.map(|(name, crc)| (name.to_vec(), crc)),
        segments,
        functions: functions(&file, is_stripped)?,
        is_stripped,
        stubs: stubs(&file)?,
    })
}

fn strings<'d, H: FileHeader>(
    file: &ElfFile<'d, H, impl ReadRef<'d>>,
    section: SectionIndex,
) -> object::Result<Vec<u8>> {
    if section.0 == 0 { Ok(Vec::new()) } else { Ok(file.section_by_index(section)?.data()?.into()) }
}

fn functions<'d, H: FileHeader>(
    file: &ElfFile<'d, H, impl ReadRef<'d>>,
    is_stripped: bool,
) -> object::Result<Functions> {
    let (table, symbols) = match is_stripped {
        true => (file.elf_dynamic_symbol_table(), file.dynamic_symbols()),
        false => (file.elf_symbol_table(), file.symbols()),
    };
    let (endian, strings) = (file.endian(), strings(file, table.string_section())?);
    // The lowest bit of an Arm function's address says that it is Thumb code.
    let thumb_bit = u64::from(file.architecture() == Architecture::Arm);
    let mut ranked = Vec::new();
    for symbol in symbols.filter(|it| matches!(it.kind(), SymbolKind::Text | SymbolKind::Unknown)) {
        let Some(section) = symbol.section_index() else { continue };
        let section = file.section_by_index(section)?;
        let name = symbol.elf_symbol().st_name(endian);
        let text = name_start(strings.get(name as usize..).unwrap_or_default());
        // `$` and `.L` start the assembler's own labels.
        let is_label = matches!(text, [] | [b'$', ..] | [b'.', b'L', ..]);
        let flags: u64 = section.elf_section_header().sh_flags(endian).into();
        if is_label || flags & u64::from(elf::SHF_EXECINSTR) == 0 {
            continue;
        }
        let (start, has_size) = (symbol.address() & !thumb_bit, symbol.size() > 0);
        let end = match has_size {
            true => start.saturating_add(symbol.size()),
            false => section.address().saturating_add(section.size()),
        };
        // Of several names for one address, the one that a caller would have written comes first.
        let underscores = text.iter().take_while(|byte| **byte == b'_').count();
        let rank =
            (symbol.is_weak(), symbol.is_local(), underscores as u8, Reverse(text.len() as u8));
        ranked.push((Function { start, end, name }, has_size, rank));
    }
    ranked.sort_by_key(|(function, has_size, rank)| (function.start, !has_size, *rank));
    ranked.dedup_by_key(|(function, ..)| function.start);

    // A label without a size reaches to the next symbol, unless it lies inside a function.
    let mut covered_until = 0;
    ranked.retain(|&(function, has_size, _)| {
        if has_size {
            covered_until = covered_until.max(function.end);
        }
        has_size || function.start >= covered_until
    });
    Ok(Functions { ranges: ranked.into_iter().map(|it| it.0).collect(), strings })
}

/// Enough of a name to rank it by.
fn name_start(strings: &[u8]) -> &[u8] {
    strings[..strings.len().min(255)].split(|byte| *byte == 0).next().unwrap_or_default()
}

/// The table has an entry for each of its relocations, in the order of their slots. If its size
/// says otherwise, the linker has chosen another layout, and the entries get no names.
fn stubs<'d, H: FileHeader>(file: &ElfFile<'d, H, impl ReadRef<'d>>) -> object::Result<Functions> {
    use Architecture::{Aarch64, Arm, I386, LoongArch64, Riscv64, S390x, X86_64};
    let (endian, section) = (file.endian(), |name| file.section_by_name(name));
    let (table, header_size, entry_size) = match (file.architecture(), section(".plt.sec")) {
        (X86_64 | I386, Some(second)) => (Some(second), 0, 16),
        (X86_64 | I386, None) => (section(".plt"), 16, 16),
        (Aarch64 | Riscv64 | LoongArch64, _) => (section(".plt"), 32, 16),
        (S390x, _) => (section(".plt"), 32, 32),
        (Arm, _) => (section(".plt"), 20, 12),
        _ => (None, 0, 0),
    };
    let Some((table, relocations)) =
        table.zip(section(".rela.plt").or_else(|| section(".rel.plt")))
    else {
        return Ok(Functions::default());
    };
    let relocations = relocations.elf_section_header();
    let mut slots: Vec<(u64, _)> = Vec::new();
    if let Some((all, _)) = relocations.rela(endian, file.data())? {
        slots.extend(all.iter().map(|it| (it.r_offset(endian).into(), it.symbol(endian, false))));
    } else if let Some((all, _)) = relocations.rel(endian, file.data())? {
        slots.extend(all.iter().map(|it| (it.r_offset(endian).into(), it.symbol(endian))));
    }
    if table.size() != header_size + entry_size * slots.len() as u64 {
        return Ok(Functions::default());
    }
    slots.sort_unstable_by_key(|slot| slot.0);
    let (symbols, mut ranges) = (file.elf_dynamic_symbol_table(), Vec::new());
    for ((_, symbol), index) in slots.into_iter().zip(0..) {
        let Some(symbol) = symbol else { continue };
        let start = table.address().saturating_add(header_size + entry_size * index);
        let name = symbols.symbol(symbol)?.st_name(endian);
        ranges.push(Function { start, end: start.saturating_add(entry_size), name });
    }
    Ok(Functions { ranges, strings: strings(file, symbols.string_section())? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
        let elf = Elf::read(io::Cursor::new(bytes), bytes.len() as u64).ok()?;
        elf.address_of(bytes.len() as u64 / 2);
        let found = elf.functions.ranges.iter().filter_map(|it| elf.functions.find(it.start));
        Some(found.map(|(_, name)| name_start(name).to_vec()).collect())
    }

    #[test]
    fn no_cut_and_no_changed_byte_makes_it_panic() {
        let whole = tep_builder::elf::with_functions(&[1; 20], &["first", "second"]);
        assert_eq!(names(&whole).unwrap(), [&b"first"[..], b"second"]);
        for at in 0..whole.len() {
            assert!(
                names(&whole[..at]).is_none_or(|found| found == names(&whole).unwrap()),
                "{at}"
            );
            for byte in [0, 0x7f, 0xff] {
                let mut changed = whole.clone();
                changed[at] = byte;
                names(&changed);
            }
        }
    }
}
