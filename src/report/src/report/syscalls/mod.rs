//! `--syscalls`: a system call as C would write it, with its result.

mod arguments;

use std::sync::LazyLock;

use foldhash::HashMap;
use tep_file::{Arch, Event, EventType, Field, Record, Value};

/// The letters of `signatures.txt` for each call.
static SIGNATURES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("signatures.txt").lines().filter(|line| !line.starts_with('#'));
    let each = |(letters, calls): (&'static str, &'static str)| {
        calls.split(' ').map(move |call| (call, letters.trim_matches('-')))
    };
    lines.filter_map(|line| line.split_once(' ')).flat_map(each).collect()
});

/// The calls in progress. It has to see every record, since an exit shows its entry's arguments.
#[derive(Default)]
pub(super) struct Calls {
    /// By thread and by whether the event is of `raw_syscalls`: the call's number and its text.
    entered: HashMap<(i32, bool), (i64, String)>,
    /// For each call of `raw_syscalls`, the letters of its arguments.
    raw_letters: HashMap<i64, String>,
}

impl Calls {
    /// The text of a record, if it enters or leaves a call.
    pub fn feed(&mut self, record: &Record) -> Option<String> {
        let event = match record {
            Record::Event(event) => event,
            Record::Lost(_) => {
                self.entered.clear();
                return None;
            }
            _ => return None,
        };
        let kind = event.event_type();
        let number = event.bits(kind.syscall_field()?)? as i64;
        let key = (event.pid()?, kind.system() == "raw_syscalls");
        let name = event.syscall_name().map_or_else(|| format!("syscall_{number}"), String::from);
        if kind.name().starts_with("sys_enter") {
            let call = format!("{name}({})", self.arguments(event, &name, number)?.join(", "));
            if !matches!(&*name, "exit" | "exit_group") {
                self.entered.insert(key, (number, call.clone()));
            }
            return Some(call + " ...");
        }
        let result = event.field("ret").ok()?.as_bits()? as i64;
        // Returning from a signal handler restores the registers, and with them loses the number.
        let entered = self.entered.remove(&key).filter(|it| it.0 == number || number == -1);
        let call = entered.map_or_else(|| format!("{name}(...)"), |(_, call)| call);
        Some(match event.schema().error_name(result) {
            Some(error) if error.starts_with("ERESTART") => format!("{call} = ? {error}"),
            Some(error) => format!("{call} = -1 {error}"),
            None if matches!(&*name, "mmap" | "mmap2" | "mremap" | "brk" | "shmat") => {
                format!("{call} = {:#x}", arguments::as_long(result as u64, event.schema()))
            }
            None => format!("{call} = {result}"),
        })
    }

    fn arguments(&mut self, event: &Event, name: &str, number: i64) -> Option<Vec<String>> {
        let (kind, schema) = (event.event_type(), event.schema());
        if kind.system() == "raw_syscalls" {
            let Ok(Value::Array(registers)) = event.field("args") else { return None };
            let letters = self.raw_letters.entry(number).or_insert_with(|| {
                let is_it = |it: &&EventType| it.name().strip_prefix("sys_enter_") == Some(name);
                letters(name, schema.event_types().iter().find(is_it), schema)
            });
            let registers = registers.iter().filter_map(Value::as_bits).map(|it| (it, None));
            return Some(arguments::texts(letters, registers, schema));
        }
        let argument = |field: &Field| {
            let copy =
                event.field(&format!("__{}_val", field.name())).ok().and_then(Value::as_bytes);
            Some((event.bits(field)?, copy))
        };
        let values: Vec<_> = declared(kind).map(argument).collect::<Option<_>>()?;
        Some(arguments::texts(&letters(name, Some(kind), schema), values.into_iter(), schema))
    }
}

/// The arguments of an event of `syscalls`, without the copies of what they point to.
fn declared(kind: &EventType) -> impl Iterator<Item = &Field> {
    kind.fields().iter().skip(1).filter(|field| !field.name().starts_with("__"))
}

/// The call's signature, unless this machine passes its arguments in another way. Then the types in
/// its format serve, and without one, six numbers in hex.
fn letters(name: &str, format: Option<&EventType>, schema: &tep_file::Schema) -> String {
    // These two take the address of their arguments.
    let is_indirect = name == "mmap" && matches!(schema.arch(), Some(Arch::S390X | Arch::I386));
    let suits = |letters: &&&str| {
        !(is_indirect || letters.contains('L') && schema.long_size() == 4)
            && format.is_none_or(|format| declared(format).count() == letters.len())
    };
    let by_type = |field: &Field| match field.type_name().trim_start_matches("const ") {
        "char *" => 's',
        name if name.contains('*') => 'p',
        "int" | "pid_t" => 'd',
        "size_t" => 'z',
        _ => 'x',
    };
    match (SIGNATURES.get(name).filter(suits), format) {
        (Some(letters), _) => (*letters).into(),
        (None, Some(format)) => declared(format).map(by_type).collect(),
        (None, None) => "xxxxxx".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_signature_is_of_a_real_call() {
        let is_real =
            |name| [Arch::X86_64, Arch::I386].iter().any(|it| it.syscall_number(name).is_some());
        assert_eq!(SIGNATURES.keys().find(|name| !is_real(name)), None);
        assert_eq!((SIGNATURES["openat"], SIGNATURES["getpid"]), ("asoM", ""));
    }
}
