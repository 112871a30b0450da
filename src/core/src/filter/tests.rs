use super::*;
use crate::ByteOrder;
use crate::limits::{MAX_FILTER_OPERATORS, MAX_REGEX_NESTING, MAX_REGEX_SIZE};

/// Shows that a pattern reached the engine.
#[derive(Debug)]
struct NoEngine;

impl Regex for NoEngine {
    fn compile(_: &[u8]) -> Result<Self, RegexError> {
        Err(RegexError::Engine("engine".into()))
    }

    fn is_match(&self, _: &[u8]) -> bool {
        unreachable!()
    }
}

fn event(system: &str, name: &str, fields: &[(&str, u32, u32, u32)]) -> EventFormat {
    let mut text = format!("name: {name}\nID: 7\nformat:\n");
    text += "field:int common_pid; offset:0; size:4; signed:1;\n\n";
    for (declaration, offset, size, signed) in fields {
        text += &format!("field:{declaration}; offset:{offset}; size:{size}; signed:{signed};\n");
    }
    EventFormat::parse(system, (text + "\n").as_bytes()).unwrap()
}

/// Every number lies over the same bytes, and so does every text.
fn sample() -> EventFormat {
    let fields = [
        ("int i", 8, 4, 1),
        ("unsigned int u", 8, 4, 0),
        ("long l", 8, 8, 1),
        ("void * p", 8, 8, 0),
        ("char c", 8, 1, 1),
        ("u8 b", 8, 1, 0),
        ("char s[4]", 16, 4, 0),
        ("__data_loc char[] d", 4, 4, 0),
        ("char buf[]", 16, 0, 0),
    ];
    event("sys", "ev", &fields)
}

fn record(number: i64, text: &str) -> Vec<u8> {
    let location = (text.len() as u32) << 16 | 16;
    [&5u32.to_le_bytes()[..], &location.to_le_bytes(), &number.to_le_bytes(), text.as_bytes()]
        .concat()
}

fn rule(expression: &str) -> Result<Rule<NoEngine>, FilterError> {
    Rule::parse(expression.as_bytes(), &sample())
}

fn text(expression: &str) -> String {
    String::from_utf8(rule(expression).unwrap().to_text(&sample())).unwrap()
}

struct SampleNames;

impl Names for SampleNames {
    fn test_comm(&self, pid: i32, test: impl Fn(&[u8]) -> bool) -> bool {
        test(if pid == 5 { b"bash" } else { b"<...>" })
    }

    fn function(&self, address: u64) -> Option<std::borrow::Cow<'_, [u8]>> {
        (0x1000..0x2000).contains(&address).then(|| b"schedule".into())
    }
}

/// Also checks that the rule's own text gives the same verdict.
fn verdict(expression: &str, record: &[u8]) -> Verdict {
    let [first, again] = [expression, &text(expression)]
        .map(|text| rule(text).unwrap().matches(record, ByteOrder::Little, 3, &SampleNames));
    assert_eq!(first, again, "{expression} as {}", text(expression));
    first
}

#[track_caller]
fn check(record: &[u8], matches: &[&str], misses: &[&str]) {
    for (expressions, expected) in [(matches, Verdict::Match), (misses, Verdict::Miss)] {
        for expression in expressions {
            assert_eq!(verdict(expression, record), expected, "{expression}");
        }
    }
}

#[test]
fn signed_fields_compare_as_signed() {
    let matches = ["i < 0", "l < 0", "c < 200", "i == -2", "i > -3", "i <= -2", "i < 3000000000"];
    check(&record(-2, ""), &matches, &["i > 0", "l >= -1", "c > 100", "u < 0", "p < 5", "b < -1"]);
    check(&record(1, ""), &["i > -1", "i>-1", "b > -1", "i == +1"], &["i == -1", "i < -1"]);
    check(&record(i64::MIN, ""), &["l == -9223372036854775808", "l <= -1"], &["l > -5"]);
}

#[test]
fn bit_patterns_keep_their_meaning() {
    let equal = ["i == 0xffffffff", "i == 4294967295", "i == 0xffffffffffffffff", "c == 0xff"];
    check(&record(-1, ""), &equal, &["i != 0xffffffff", "u == 0xffffffffffffffff", "i == 0xff"]);
    check(&record(-1, ""), &["u == -1", "b == -1", "p == -1", "p >= -4095", "i > 0x80000000"], &[]);
    let high = ["l > 0xffff000000000000", "p > 0xffff000000000000", "i > 0xfffffffffffff000"];
    check(&record(-2, ""), &high, &[]);
    check(&record(2, ""), &[], &high);
}

#[test]
fn arithmetic_is_signed_and_never_aborts() {
    let matches =
        ["i & 4", "4 & i", "(i & 4) == 4", "(i / 2) == -2", "((i + 1) * 2) < 0", "(i >> 99) < 0"];
    check(&record(-4, ""), &matches, &["i + 4", "i - l", "i % 2", "p >> 64", "(p / 2) < 0"]);
    check(&record(i64::MIN, ""), &["l / -1"], &["l % -1", "l << 64"]);
    for expression in ["i / 0", "i % u", "!(i / 0)", "COMM == 1", "d == 1"] {
        assert_eq!(verdict(expression, &record(0, "")), Verdict::Unanswered, "{expression}");
    }
    check(&record(0, ""), &["i / 0 || i == 0", "!(i / 0 && i == 1)"], &[]);
}

#[test]
fn and_and_or_group_from_the_left() {
    let matches =
        ["i == 1 || (i == 2 && i == 3)", "i == 2 && i == 3 || i == 1", "!i == 2 && i & 1"];
    check(&record(1, ""), &matches, &["i == 1 || i == 2 && i == 3", "!(i == 2 || i == 1)"]);
}

#[test]
fn strings_match() {
    let matches = ["s == \"Food\"", "d == 'Food'", "buf == \"Fo\" \"od\"", "COMM == 'bash'"];
    check(&record(0, "Food"), &matches, &["s == \"food\"", "s == 'F'", "d != \"Food\""]);
    check(&record(0, "hi\n\0x"), &["buf == 'hi'", "buf =~ 'I$'", "buf == 'hi\n'"], &["d == 'hi'"]);
    check(&record(0x1010, ""), &["p == 'schedule'", "i == \"0x1010\"", "CPU == '0x3'"], &[]);
    check(&record(120, ""), &["c == 'x'", "c > 'a'", "CPU == 3", "l == '0x78'"], &["CPU & 4"]);
}

#[test]
fn plain_patterns_need_no_engine() {
    let matches = ["", "^", "$", "A\\.C", "^a\\.c", "b$", "^a.*c.*b$", ".*", "c.*b.*", "^a\\.cab$"];
    let misses = ["^$", "^c", "a$", "b.*c", "^a\\.ca.*ab$", "cabb"];
    for (patterns, expected) in [(&matches[..], Verdict::Match), (&misses[..], Verdict::Miss)] {
        for pattern in patterns {
            let expression = format!("d =~ '{pattern}'");
            assert_eq!(verdict(&expression, &record(0, "a.cab")), expected, "{pattern}");
        }
    }
    for pattern in ["a.c", "a*", "[a]", "a\\|b", "é"] {
        let kind = ErrorKind::BadRegex(pattern.into(), RegexError::Engine("engine".into()));
        assert_eq!(rule(&format!("d =~ '{pattern}'")).unwrap_err().kind, kind);
    }
}

#[test]
fn globs_cover_the_whole_text() {
    let expressions = |patterns: &[&str]| -> Vec<_> {
        patterns.iter().map(|pattern| format!("d ~ \"{pattern}\"")).collect()
    };
    for expression in expressions(&["*", "k*/1", "*r/?", "[j-l]wo*", "*[!0]", "!x*", "*k*r*1**"]) {
        check(&record(0, "kworker/1"), &[&expression], &[]);
    }
    for expression in expressions(&["", "k", "K*", "*2", "[!k]*", "k\\*", "kworker/1?", "[k*"]) {
        check(&record(0, "kworker/1"), &[], &[&expression]);
    }
}

#[test]
fn nothing_outside_the_record_is_read() {
    let whole = record(1, "text");
    for (expression, needs) in [("l == 1", 16), ("s == 'text'", 20), ("d != ''", 20)] {
        for len in 0..=whole.len() {
            let expected = if len < needs { Verdict::Unanswered } else { Verdict::Match };
            assert_eq!(verdict(expression, &whole[..len]), expected, "{expression} in {len}");
        }
    }
}

#[test]
fn text_is_libtraceevents() {
    for (expression, expected) in [
        ("i==0x10", "i == 16"),
        ("0x8000000000000000&l", "9223372036854775808 & l"),
        ("!!i==1&&!u==2", "(!(!(i == 1))) && (!(u == 2))"),
        ("!!i&4", "!(!(i & 4))"),
        ("i==1||s=='ab'&&u<2", "((i == 1) || (s == \"ab\")) && (u < 2)"),
        ("p>0xffffffff00000000", "p > -4294967296"),
        ("l>0xffffffff00000000", "l > 0xffffffff00000000"),
        ("((i+u)*2)!=4", "((i + u) * 2) != 4"),
        ("s=='a\"b'", "s == 'a\"b'"),
        ("s==\"a\\\"b\"", "s == \"a\\\"b\""),
        ("no==1||i==1", "i == 1"),
        ("i==1&&(u==1||u==2)&&no!=1", "FALSE"),
        ("u==3||(i==1&&i+no)||u==4", "(u == 3) || (u == 4)"),
        ("i==1||!(no=~'\\(')", "TRUE"),
    ] {
        assert_eq!(text(expression), expected);
        assert_eq!(text(expected), expected);
    }
}

#[test]
fn faults_are_named_and_placed() {
    use ErrorKind::*;
    for (expression, kind, start) in [
        ("", Expected("the name of a field"), 0),
        ("i == 1 && u", Expected("an operator"), 11),
        ("i ==", Expected("a value"), 4),
        ("i == 1 u == 2", Expected("&& or ||"), 7),
        ("i = 1", UnknownOperator("=".into()), 2),
        ("i == 08", BadNumber, 5),
        ("i == 18446744073709551616", BadNumber, 5),
        ("s == bash", NotAValue, 5),
        ("s == \"bash", UnclosedString, 5),
        ("s > \"a\"", OrderedText, 4),
        ("s =~ 1", NumberAsRegex, 5),
        ("i + \"a\"", TextInArithmetic, 4),
        ("(i + 1) == \"a\"", ArithmeticAsText, 11),
        ("(i == 1", Unclosed, 7),
        ("i == 1)", Unopened, 6),
        ("i == (1)", ParenthesisInTest, 5),
        ("(i == 1)(u == 1)", ParenthesisAfterTest, 8),
    ] {
        let error = rule(expression).unwrap_err();
        assert_eq!((error.kind, error.span.start), (kind, start), "{expression}");
    }
}

#[test]
fn selectors_choose_events_and_unknown_fields_are_reported() {
    let events = [&sample(), &event("sys", "other", &[("int x", 8, 4, 1)]), &event("ev", "z", &[])];
    let parse = |text: &str| Filter::<NoEngine>::parse(text.as_bytes(), &events);
    let selected =
        |text| parse(text).map(|f| f.rules.iter().map(|rule| rule.0).collect::<Vec<_>>());
    assert_eq!(selected("ev"), Ok(vec![0, 2]));
    assert_eq!(selected("\u{feff}z, SYS / o.* ,z\r\n"), Ok(vec![2, 1]));
    assert_eq!(selected(".*: i == 1 \r\n"), Ok(vec![0, 1, 2]));
    assert_eq!(selected("ev, e"), Err(FilterError::new(ErrorKind::NoSuchEvent("e".into()), 4..5)));
    assert_eq!(selected("ev,").unwrap_err().kind, ErrorKind::NoSelector);
    let unknown = parse("sys: i == 1 || x == 1 || y == 1").unwrap().unknown_fields;
    assert_eq!(unknown, [UnknownField { name: "y".into(), position: 25 }]);
}

#[test]
fn long_lists_work_and_limits_are_named() {
    let list: Vec<_> = (0..20_000).map(|pid| format!("i == {pid}")).collect();
    check(&record(19_999, ""), &[&list.join(" || ")], &[]);
    for opener in ["(", "!"] {
        let deep = opener.repeat(MAX_FILTER_OPERATORS + 1) + "i == 1";
        assert_eq!(rule(&deep).unwrap_err().kind, ErrorKind::TooLarge);
    }
    let event = sample();
    let wide = format!("ev: i == 1{}", " ".repeat(1 << 17));
    let refusal = Filter::<NoEngine>::parse(wide.as_bytes(), &[&event; 1 << 10]).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::TooMuchWork);

    let refusal = |pattern: &str| translate_regex(pattern.as_bytes()).unwrap_err();
    assert_eq!(refusal(&".".repeat(MAX_REGEX_SIZE + 1)), RegexError::TooLarge);
    assert_eq!(refusal("\\(a\\{255\\}\\)\\{255\\}"), RegexError::TooLarge);
    assert_eq!(refusal(&"\\(".repeat(MAX_REGEX_NESTING + 1)), RegexError::TooDeep);
    for explosive in [
        r"\(\)\(\1\1\)*".to_owned(),
        r"\(^\)*".repeat(20),
        r"\b".repeat(60),
        format!(r"\({}\)*", r"\(a\?\|b\?\)".repeat(25)),
        r"\(a*\)\(a*\)\(a*\)\1\2\3b".to_owned(),
    ] {
        assert!(matches!(refusal(&explosive), RegexError::Unbounded(_)), "{explosive}");
    }
    for harmless in [r"\(a*\)*b", r"\(.*\)-\1", &[r"\bword\b"; 50].join(r"\|")] {
        assert_eq!(posix::check(harmless.as_bytes()), Ok(()), "{harmless}");
    }
}

#[test]
fn basic_syntax_is_translated() {
    for (basic, expected) in [
        (r"\d\D", r"[^\x00-\xff]\x44"),
        ("^a|b+$", r"^\x61\x7c\x62\x2b$"),
        (r"*\(^.\|$\)\{2\}", r"\x2a(?:^.|$){2,2}"),
        (r"\<.\+\?^$.", r"\b{start}(?:.{1,}){0,1}\x5e\x24."),
        ("[^]a-c[:digit:]-]", r"[^\x5d-\x5d\x41-\x43[:digit:]\x2d-\x2d]"),
    ] {
        assert_eq!(translate_regex(basic.as_bytes()), Ok(format!("(?is-u){expected}")));
    }
    for bad in [r"\(", r"\)", "[a", "[b-a]", "[[:x:]]", "a\\", r"\{1\}", r"a\{2,1\}", "a**"] {
        assert!(matches!(translate_regex(bad.as_bytes()), Err(RegexError::Syntax(_))), "{bad}");
    }
    assert_eq!(translate_regex(br"\(a\)\1"), Err(RegexError::BackReference));
}
