//! Filters, and the agreement of the three ways in which a regular expression is matched.

use std::borrow::Cow;
use std::ffi::CString;
use std::mem::MaybeUninit;

use regex::bytes::RegexBuilder;
use tep_core::ByteOrder;
use tep_core::filter::{Filter, Names, Regex, RegexError, Rule, Verdict, translate_regex};
use tep_core::format::EventFormat;
use tep_core::text::until_nul;

use crate::input::parts;

const EVENT: &str = "name: ev\nID: 7\nformat:
    field:int common_pid; offset:0; size:4; signed:1;\n
    field:int i; offset:4; size:4; signed:1;
    field:u16 u; offset:8; size:2; signed:0;
    field:char c; offset:10; size:1; signed:1;
    field:long l; offset:12; size:8; signed:1;
    field:void * p; offset:12; size:8; signed:0;
    field:char s[8]; offset:20; size:8; signed:0;
    field:__rel_loc char[] d; offset:28; size:4; signed:0;
    field:char buf[]; offset:32; size:0; signed:0;\n\n";

const TEXT_EVENT: &str = "name: text\nID: 8\nformat:\n\nfield:char t[]; offset:0; size:0;\n\n";

/// Input: a filter, a record, a regular expression, a text, and the format of one more event.
pub fn filter(input: &[u8]) {
    let [text, record, pattern, subject, format] = parts(input);
    let formats = [EVENT.as_bytes(), format].map(|text| EventFormat::parse("sys", text));
    let events: Vec<_> = formats.iter().flatten().collect();
    match Filter::<Libc>::parse(text, &events) {
        Ok(filter) => {
            for (event, rule) in &filter.rules {
                parses_again(rule, events[*event], record);
            }
        }
        Err(error) => assert!(text.get(error.span.clone()).is_some(), "{error}"),
    }
    engines_agree(until_nul(pattern), until_nul(subject));
}

struct NoNames;

impl Names for NoNames {
    fn test_comm(&self, _pid: i32, test: impl Fn(&[u8]) -> bool) -> bool {
        test(b"<...>")
    }

    fn function(&self, _address: u64) -> Option<Cow<'_, [u8]>> {
        None
    }
}

fn verdict(rule: &Rule<Libc>, record: &[u8]) -> Verdict {
    rule.matches(record, ByteOrder::Little, 1, &NoNames)
}

fn parses_again(rule: &Rule<Libc>, event: &EventFormat, record: &[u8]) {
    let text = rule.to_text(event);
    let again = Rule::parse(&text, event).expect("a rule's text parses");
    assert_eq!(again.to_text(event), text);
    assert_eq!(verdict(&again, record), verdict(rule, record));
}

fn engines_agree(pattern: &[u8], subject: &[u8]) {
    let translated = match translate_regex(pattern) {
        Ok(translated) => translated,
        Err(RegexError::Syntax(cause)) => {
            return assert!(Libc::compile(pattern).is_err(), "only we refuse it: {cause}");
        }
        Err(_) => return,
    };
    let expected = Libc::compile(pattern).expect("libc accepts what we do").is_match(subject);
    let engine = RegexBuilder::new(&translated).nest_limit(4096).build();
    assert_eq!(engine.expect(&translated).is_match(subject), expected, "{translated}");

    let event = EventFormat::parse("sys", TEXT_EVENT.as_bytes()).unwrap();
    if !pattern.contains(&b'"') && !subject.ends_with(b"\n") {
        let Ok(rule) = Rule::parse(&[b"t =~ \"", pattern, b"\""].concat(), &event) else { return };
        assert_eq!(verdict(&rule, subject) == Verdict::Match, expected, "as a plain pattern");
    }
}

/// The engine that the C library uses.
struct Libc(Box<MaybeUninit<libc::regex_t>>);

impl Regex for Libc {
    fn compile(pattern: &[u8]) -> Result<Self, RegexError> {
        let pattern =
            CString::new(pattern).map_err(|error| RegexError::Engine(error.to_string()))?;
        let mut compiled = Box::new(MaybeUninit::uninit());
        let flags = libc::REG_ICASE | libc::REG_NOSUB;
        // SAFETY: there is room for the result, and the pattern is a string.
        match unsafe { libc::regcomp(compiled.as_mut_ptr(), pattern.as_ptr(), flags) } {
            0 => Ok(Self(compiled)),
            code => Err(RegexError::Engine(code.to_string())),
        }
    }

    fn is_match(&self, text: &[u8]) -> bool {
        let text = CString::new(text).expect("a text has no NUL");
        // SAFETY: the pattern is compiled, and no positions are asked for.
        unsafe { libc::regexec(self.0.as_ptr(), text.as_ptr(), 0, std::ptr::null_mut(), 0) == 0 }
    }
}

impl Drop for Libc {
    fn drop(&mut self) {
        // SAFETY: the pattern is compiled.
        unsafe { libc::regfree(self.0.as_mut_ptr()) };
    }
}
