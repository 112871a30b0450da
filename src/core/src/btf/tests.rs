use super::*;
use crate::{ByteOrder, Machine};

const SIGNED: u32 = 1 << 24;
const FLAG: u32 = 1 << 31;

/// Assembles BTF.
struct Builder {
    words: Vec<u32>,
    strings: Vec<u8>,
    count: TypeId,
}

impl Builder {
    fn new() -> Self {
        Self { words: Vec::new(), strings: vec![0], count: 0 }
    }

    fn name(&mut self, name: &str) {
        self.words.push(if name.is_empty() { 0 } else { self.strings.len() as u32 });
        self.strings.extend(name.bytes().chain([0]));
    }

    fn add(&mut self, kind: Kind, name: &str, size_or_target: u32, extra: &[u32]) -> TypeId {
        let id = self.list(kind, 0, name, size_or_target, &[]);
        self.words.extend(extra);
        id
    }

    fn list(
        &mut self,
        kind: Kind,
        flag: u32,
        name: &str,
        size_or_target: u32,
        items: &[(&str, &[u32])],
    ) -> TypeId {
        self.name(name);
        self.words.extend([flag | (kind as u32) << 24 | items.len() as u32, size_or_target]);
        for (name, words) in items {
            self.name(name);
            self.words.extend(*words);
        }
        self.count += 1;
        self.count
    }

    fn function(&mut self, name: &str, parameters: &[(&str, &[u32])]) {
        let prototype = self.list(Kind::Prototype, 0, "", 0, parameters);
        self.add(Kind::Function, name, prototype, &[]);
    }

    fn bytes(&self, order: ByteOrder) -> Vec<u8> {
        let big = order == ByteOrder::Big;
        let types = self.words.len() as u32 * 4;
        let header = [24, 0, types, types, self.strings.len() as u32];
        let mut bytes = if big { vec![0xeb, 0x9f, 1, 0] } else { vec![0x9f, 0xeb, 1, 0] };
        for word in header.iter().chain(&self.words) {
            bytes.extend(if big { word.to_be_bytes() } else { word.to_le_bytes() });
        }
        [&bytes[..], &self.strings].concat()
    }

    fn finish(&self) -> Btf {
        Btf::parse(&self.bytes(ByteOrder::HOST)).unwrap()
    }
}

/// A record of every kind, those that are only stepped over first.
fn sample() -> Builder {
    let mut b = Builder::new();
    let int = b.add(Kind::Int, "int", 4, &[SIGNED | 32]);
    let variable = b.add(Kind::Variable, "jiffies", int, &[1]);
    b.list(Kind::DataSection, 0, ".data", 4, &[("", &[0, 4])]);
    b.add(Kind::DeclarationTag, "tag", variable, &[u32::MAX]);
    let float = b.add(Kind::Float, "double", 8, &[]);
    b.add(Kind::Typedef, "real", float, &[]);
    b.add(Kind::Forward, "pair", 0, &[]);
    let byte = b.add(Kind::Int, "unsigned char", 1, &[8]);
    let bits = b.add(Kind::Int, "int", 4, &[SIGNED | 1 << 16 | 3]);
    let boolean = b.add(Kind::Int, "_Bool", 1, &[4 << 24 | 8]);
    b.add(Kind::Typedef, "bool", boolean, &[]);
    let wrappers = [Kind::Const, Kind::Volatile, Kind::Restrict, Kind::TypeTag];
    let wrapped = wrappers.into_iter().fold(int, |inner, kind| b.add(kind, "", inner, &[]));
    let pid = b.add(Kind::Typedef, "pid_t", wrapped, &[]);
    let array = b.add(Kind::Array, "", 0, &[byte, int, 6]);
    b.add(Kind::Typedef, "mac_t", array, &[]);
    let inner = b.list(Kind::Union, FLAG, "", 4, &[("low", &[int, 5 << 24 | 2])]);
    let members: [(_, &[u32]); 3] = [("pid", &[pid, 0]), ("", &[inner, 32]), ("old", &[bits, 64])];
    let pair = b.list(Kind::Struct, 0, "pair", 12, &members);
    let mode = b.list(Kind::Enum, FLAG, "mode", 4, &[("BAD", &[u32::MAX]), ("TWICE", &[1])]);
    b.list(Kind::Enum, 0, "", 4, &[("TOP", &[1 << 31]), ("TWICE", &[1]), ("CLASH", &[1])]);
    b.list(Kind::Enum64, 0, "", 8, &[("HUGE", &[1, u32::MAX]), ("CLASH", &[2, 0])]);
    b.list(Kind::Enum64, FLAG, "", 8, &[("LOW", &[1, u32::MAX])]);
    b.list(Kind::Struct, 0, "clash", 4, &[]);
    b.list(Kind::Struct, 0, "clash", 8, &[]);
    let constant = b.add(Kind::Const, "", pair, &[]);
    let pointer = b.add(Kind::Pointer, "", constant, &[]);
    let untyped = b.add(Kind::Pointer, "", 0, &[]);
    b.function("scalars", &[("p", &[pointer]), ("pid", &[pid]), ("c", &[byte]), ("m", &[mode])]);
    b.function("by_value", &[("pair", &[pair]), ("data", &[untyped])]);
    b
}

fn arguments(btf: Option<&Btf>, function: &str, words: &[u64], long_size: u8) -> String {
    let skip = 8 - usize::from(long_size);
    let bytes: Vec<u8> =
        words.iter().flat_map(|word| word.to_be_bytes()[skip..].to_vec()).collect();
    let (machine, mut out) = (Machine { order: ByteOrder::Big, long_size }, Vec::new());
    put_arguments(btf, function.as_bytes(), &bytes, machine, &mut out);
    String::from_utf8_lossy(&out).into_owned()
}

fn parameters(btf: &Btf, function: &str) -> (Option<usize>, String) {
    let mut out = Vec::new();
    (btf.put_parameters(function.as_bytes(), &mut out), String::from_utf8_lossy(&out).into_owned())
}

fn value_of(btf: &Btf, name: &[u8]) -> Option<i128> {
    btf.constant(name).map(|constant| constant.value)
}

#[test]
fn without_signs_a_small_negative_constant_is_taken_for_one() {
    let mut b = Builder::new();
    b.list(
        Kind::Enum,
        0,
        "",
        4,
        &[("FAILED", &[-2i32 as u32]), ("TOP", &[1 << 31]), ("ONE", &[1])],
    );
    let found = |name: &[u8]| b.finish().constant(name).map(|c| (c.value, c.is_sign_guessed));
    assert_eq!(found(b"FAILED"), Some((-2, true)));
    assert_eq!(found(b"TOP"), Some((1 << 31, true)));
    assert_eq!(found(b"ONE"), Some((1, false)));
    b.list(Kind::Enum, FLAG, "", 4, &[("SIGNED", &[1])]);
    assert_eq!(value_of(&b.finish(), b"FAILED"), Some(0xffff_fffe));
}

#[test]
fn the_layout_section_gives_the_size_of_unknown_kinds() {
    const NEW_KIND: u32 = 21;
    let mut b = Builder::new();
    b.words.extend([0, NEW_KIND << 24 | 2, 0, 7, 7, 7, 7, 7]);
    b.count += 1;
    let mode = b.list(Kind::Enum, 0, "mode", 4, &[("AFTER", &[3])]);
    assert_eq!(value_of(&b.finish(), b"AFTER"), None);

    let (types, strings) = (4 * b.words.len() as u32, b.strings.len() as u32);
    let mut layouts = vec![0; NEW_KIND as usize];
    layouts.push(u32::from_le_bytes([4, 8, 0, 0]));
    let layout = 4 * layouts.len() as u32;
    let header = [0x0001_eb9f, 32, 0, types, types + layout, strings, types, layout];
    let words = header.iter().chain(&b.words).chain(&layouts).flat_map(|word| word.to_le_bytes());
    let btf = Btf::parse(&words.chain(b.strings.iter().copied()).collect::<Vec<_>>()).unwrap();
    assert_eq!(value_of(&btf, b"AFTER"), Some(3));
    assert_eq!(btf.named_type(TypeTag::Enum, b"mode"), Some(mode));
    assert_eq!(btf.shape(mode - 1), Shape::Other);
}

#[test]
fn an_enum_argument_is_followed_by_its_name() {
    let mut b = Builder::new();
    let small = b.list(Kind::Enum, FLAG, "", 4, &[("BAD", &[u32::MAX]), ("DARK", &[5])]);
    let small = b.add(Kind::Typedef, "roast_t", small, &[]);
    let wide = b.list(Kind::Enum64, 0, "", 8, &[("HIGH", &[1, 1])]);
    b.function("f", &[("a", &[small]), ("b", &[wide])]);
    let text = |words: &[u64]| arguments(Some(&b.finish()), "f", words, 8);
    assert_eq!(text(&[5, 1 << 32 | 1]), "a=5 [DARK], b=4294967297 [HIGH]");
    assert_eq!(text(&[u64::MAX, 1]), "a=-1 [BAD], b=1");
    assert_eq!(text(&[9, 0]), "a=9, b=0");
}

#[test]
fn constants_in_either_byte_order() {
    for order in [ByteOrder::Little, ByteOrder::Big] {
        let btf = Btf::parse(&sample().bytes(order)).unwrap();
        assert_eq!(value_of(&btf, b"BAD"), Some(-1));
        assert_eq!(value_of(&btf, b"TOP"), Some(1 << 31));
        assert_eq!(value_of(&btf, b"HUGE"), Some(0xffff_ffff_0000_0001));
        assert_eq!(value_of(&btf, b"LOW"), Some(-0xffff_ffff));
        assert_eq!(value_of(&btf, b"TWICE"), Some(1));
        assert_eq!(value_of(&btf, b"CLASH"), None);
        assert_eq!(value_of(&btf, b"mode"), None);
    }
}

#[test]
fn named_types_and_their_shapes() {
    let btf = sample().finish();
    let shape = |tag, name: &str| btf.named_type(tag, name.as_bytes()).map(|id| btf.shape(id));
    let int = Some(Shape::Integer { size: 4, signed: true });
    assert_eq!(shape(TypeTag::Typedef, "pid_t"), int);
    assert_eq!(shape(TypeTag::Enum, "mode"), int);
    assert_eq!(shape(TypeTag::Typedef, "bool"), Some(Shape::Bool));
    assert_eq!(shape(TypeTag::Typedef, "real"), Some(Shape::Other));
    assert!(matches!(shape(TypeTag::Typedef, "mac_t"), Some(Shape::Array { len: 6, .. })));
    assert_eq!(shape(TypeTag::Struct, "pair"), Some(Shape::Aggregate { size: 12 }));
    assert_eq!(shape(TypeTag::Union, "pair"), None);
    assert_eq!(shape(TypeTag::Struct, "clash"), None);
    assert_eq!((btf.shape(0), btf.shape(9999)), (Shape::Void, Shape::Other));
}

#[test]
fn members_are_found_through_anonymous_ones() {
    let btf = sample().finish();
    let pair = btf.named_type(TypeTag::Struct, b"pair").unwrap();
    let place = |name: &[u8]| btf.member(pair, name).map(|at| (at.bit_offset, at.bit_size));
    assert_eq!(place(b"pid"), Some((0, 0)));
    assert_eq!(place(b"low"), Some((34, 5)));
    assert_eq!(place(b"old"), Some((65, 3)));
    assert_eq!((place(b"none"), place(b"")), (None, None));
}

#[test]
fn a_run_builds_only_the_indexes_that_it_needs() {
    let btf = sample().finish();
    assert_eq!(value_of(&btf, b"TWICE"), Some(1));
    assert!(btf.constants.get().is_some());
    assert!(btf.functions.get().is_none() && btf.types.get().is_none());
}

#[test]
fn arguments_print_by_type() {
    let btf = sample().finish();
    let print = |function, words: &[u64], size| arguments(Some(&btf), function, words, size);
    let minus_two = -2i64 as u64;
    assert_eq!(
        print("scalars", &[16, minus_two, 0x141, 1, 9], 8),
        "p=0x10, pid=-2, c=0x41, m=1 [TWICE]"
    );
    assert_eq!(print("scalars", &[0, minus_two, 0, minus_two], 4), "p=0x0, pid=-2, c=0x0, m=-2");
    assert_eq!(print("scalars.isra.0", &[16, 0x7_0000_0003], 8), "p=0x10, pid=3, ...");
    assert_eq!(print("by_value", &[1, 2, 3, 4], 8), "pair=(STRUCT)[0x1:0x2], data=0x3");
    assert_eq!(print("by_value", &[1, 2, 3, 4], 4), "pair=(STRUCT)[0x1:0x2:0x3], data=0x4");
    assert_eq!(print("by_value", &[1], 8), "pair=(STRUCT)[0x1:...]");
    assert_eq!(print("unknown", &[255, 0], 8), "ff, 0");
    assert_eq!(arguments(None, "scalars", &[255, 0], 4), "ff, 0");
}

#[test]
fn parameters_print_as_declarations() {
    let btf = sample().finish();
    let scalars = "const struct pair *p, pid_t pid, unsigned char c, enum mode m";
    assert_eq!(parameters(&btf, "scalars"), (Some(4), scalars.into()));
    assert_eq!(parameters(&btf, "by_value"), (Some(2), "struct pair pair, void *data".into()));
    assert_eq!(parameters(&btf, "pair"), (None, String::new()));
}

#[test]
fn cycles_end() {
    let mut b = Builder::new();
    let typedef = b.add(Kind::Typedef, "loop", 1, &[]);
    let pointer = b.add(Kind::Pointer, "", 2, &[]);
    let nested = b.list(Kind::Struct, 0, "nested", 4, &[("", &[3, 0][..]); 8]);
    let array = b.add(Kind::Array, "", 0, &[4, 0, 1]);
    let endless = b.add(Kind::Typedef, "endless", array, &[]);
    b.function("f", &[("a", &[typedef]), ("b", &[pointer])]);
    let btf = b.finish();
    assert_eq!(btf.shape(typedef), Shape::Other);
    assert_eq!(btf.member(nested, b"x"), None);
    assert_eq!(btf.named_type(TypeTag::Typedef, b"endless"), Some(endless));
    assert_eq!(parameters(&btf, "f"), (None, String::new()));
    assert_eq!(arguments(Some(&btf), "f", &[1, 2], 8), "a=0x1, b=0x2");
}

#[test]
fn bad_headers_are_refused_with_their_cause() {
    let mut bytes = sample().bytes(ByteOrder::Little);
    for len in 0..bytes.len() {
        let error = Btf::parse(&bytes[..len]).unwrap_err();
        assert_eq!(matches!(error, BtfError::Truncated { .. }), len >= 24, "{len}: {error}");
    }
    bytes[2] = 2;
    assert_eq!(Btf::parse(&bytes).unwrap_err(), BtfError::Version(2));
}

#[test]
fn damage_to_any_byte_gives_bounded_answers() {
    let good = sample().bytes(ByteOrder::Little);
    for (position, mask) in (0..good.len()).flat_map(|at| [1, 0x0b, 0xff].map(|mask| (at, mask))) {
        let mut bytes = good.clone();
        bytes[position] ^= mask;
        let Ok(btf) = Btf::parse(&bytes) else { continue };
        for id in 0..40 {
            let aggregate = matches!(btf.shape(id), Shape::Aggregate { .. });
            assert!(btf.member(id, b"low").is_none() || aggregate);
        }
        assert!(value_of(&btf, b"HUGE").is_none_or(|value| value.unsigned_abs() < 1 << 64));
        assert_ne!(btf.named_type(TypeTag::Struct, b"clash"), Some(0));
        for function in ["scalars", "by_value"] {
            assert!(arguments(Some(&btf), function, &[1; 6], 8).len() < 4096);
            assert!(parameters(&btf, function).1.len() < 4096);
        }
    }
}
