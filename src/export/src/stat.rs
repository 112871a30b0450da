//! The JSON lines of `tep stat`; `docs/stat.md` is the contract. Each function appends one.

use tep_analysis::spans::{Attribute, Explanation, Shares, Span, Spans, States, Value};
use tep_analysis::stat::{Group, Hot, Measure, Profile, SampleKey, Summary};

use crate::json::put_text;

/// An object that is being written.
struct Object<'a>(&'a mut Vec<u8>);

impl Object<'_> {
    fn key(&mut self, key: &str) -> &mut Vec<u8> {
        if self.0.last() != Some(&b'{') {
            self.0.push(b',');
        }
        put_text(key.as_bytes(), self.0);
        self.0.push(b':');
        self.0
    }

    fn value(&mut self, key: &str, value: &Value) {
        let (out, mut digits) = (self.key(key), itoa::Buffer::new());
        let plain = match value {
            Value::Null => "null",
            Value::Bool(true) => "true",
            Value::Bool(false) => "false",
            Value::Integer(number) => digits.format(*number),
            Value::Unsigned(number) => digits.format(*number),
            Value::Text(text) => return put_text(text, out),
        };
        out.extend_from_slice(plain.as_bytes());
    }

    fn number(&mut self, key: &str, number: u64) {
        self.value(key, &Value::Unsigned(number));
    }

    fn text(&mut self, key: &str, text: Option<&[u8]>) {
        self.value(key, &text.map_or(Value::Null, |text| Value::Text(text.into())));
    }

    /// A member that is an object, or null if there is no `content`.
    fn object<T>(&mut self, key: &str, content: Option<T>, fill: impl FnOnce(T, &mut Object)) {
        match content {
            Some(content) => object(self.key(key), |inner| fill(content, inner)),
            None => self.value(key, &Value::Null),
        }
    }

    fn list<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        put: impl Fn(T, &mut Vec<u8>),
    ) {
        crate::json::put_list(items.into_iter(), self.key(key), put);
    }

    fn shares(&mut self, key: &str, shares: &Shares) {
        self.list(key, shares.sorted(), |share, out| {
            object(out, |it| {
                it.text("name", Some(&share.name[..]).filter(|name| !name.is_empty()));
                it.value("pid", &share.pid.map_or(Value::Null, |pid| Value::Integer(pid.into())));
                it.number("count", share.count);
                it.number("time", share.time);
            });
        });
    }

    fn group_key(&mut self, summary: &Summary, group: &Group) {
        self.text("kind", Some(summary.kind.name().as_bytes()));
        summary.by.iter().zip(&group.key).for_each(|(by, value)| self.value(by.name(), value));
    }

    fn figures(&mut self, summary: &Summary, group: &Group) {
        Measure::of(summary.kind)
            .into_iter()
            .for_each(|it| self.number(&it.name(), it.value(group)));
        self.number("unfinished", group.left_out.unfinished);
        self.number("cut", group.left_out.cut);
    }
}

fn object(out: &mut Vec<u8>, fill: impl FnOnce(&mut Object)) {
    out.push(b'{');
    fill(&mut Object(out));
    out.push(b'}');
}

fn line(out: &mut Vec<u8>, fill: impl FnOnce(&mut Object)) {
    object(out, fill);
    out.push(b'\n');
}

/// A span. `trace` is its file's name, if there are several.
pub fn span(span: &Span, spans: &Spans, trace: Option<&[u8]>, out: &mut Vec<u8>) {
    line(out, |line| {
        Attribute::of(span.kind).for_each(|it| line.value(it.name(), &it.value(span, spans)));
        trace.inspect(|_| line.text("trace", trace));
    });
}

/// One group of `summary`.
pub fn group(summary: &Summary, group: &Group, out: &mut Vec<u8>) {
    line(out, |line| {
        line.group_key(summary, group);
        line.figures(summary, group);
    });
}

/// One of the pairs of [`Summary::against`].
pub fn comparison(summary: &Summary, pair: [Option<&Group>; 2], out: &mut Vec<u8>) {
    line(out, |line| {
        pair[0].or(pair[1]).inspect(|group| line.group_key(summary, group));
        for (key, group) in ["before", "now"].into_iter().zip(pair) {
            line.object(key, group, |group, it| it.figures(summary, group));
        }
    });
}

/// An explained span. `trace` is as for [`span`].
pub fn explanation(it: &Explanation, trace: Option<&[u8]>, out: &mut Vec<u8>) {
    line(out, |line| {
        it.attributes.iter().for_each(|(attribute, value)| line.value(attribute.name(), value));
        trace.inspect(|_| line.text("trace", trace));
        line.number("ordinal", it.ordinal);
        line.number("median", it.median);
        line.object("typical", it.typical, |(duration, states), typical| {
            typical.number("duration", duration);
            States::NAMES
                .into_iter()
                .zip(states.all())
                .for_each(|(key, time)| typical.number(key, time));
        });
        line.list("cpus", &it.cpus, |cpu, out| out.extend(cpu.to_string().bytes()));
        line.text("waking_interrupt", it.waking_interrupt.as_deref());
        line.shares("behind", &it.behind);
        line.shares("sleep_ended_by", &it.sleep_ended_by);
        line.shares("uninterruptible_ended_by", &it.uninterruptible_ended_by);
        line.shares("children", &it.children);
        line.shares("calls", &it.calls);
        line.shares("interrupts", &it.interrupts);
    });
}

/// One group of the samples of an event, and with a profile from `before`, the same group there.
pub fn samples(
    (event, profile): (&str, &Profile),
    by: &[SampleKey],
    (key, hot): (&[Value<'static>], &Hot),
    before: Option<&Profile>,
    out: &mut Vec<u8>,
) {
    let figures = |(profile, hot): (&Profile, Hot), it: &mut Object| {
        let all = [
            ("count", hot.count),
            ("self", hot.own),
            ("total", hot.total),
            ("period", profile.period),
        ];
        all.into_iter().for_each(|(key, number)| it.number(key, number));
    };
    line(out, |line| {
        line.text("kind", Some(b"samples"));
        line.text("event", Some(event.as_bytes()));
        by.iter().zip(key).for_each(|(by, value)| line.value(by.name(), value));
        let Some(before) = before else { return figures((profile, *hot), line) };
        line.object(
            "before",
            Some((before, before.groups.get(key).copied().unwrap_or_default())),
            figures,
        );
        line.object("now", Some((profile, *hot)), figures);
    });
}
