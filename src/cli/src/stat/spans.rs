//! The forms of `tep stat` that are about spans.

use std::io::Write;

use tep_analysis::spans::{self, Kind, Kinds, Options, Span, Spans};
use tep_analysis::stat::{LeftOut, Measure, Summary, Worst};
use tep_export::stat as json;
use tep_report::stat as text;

use super::{Input, Run, names};
use crate::failure::{Failure, warn};
use crate::progress::Progress;

impl<'a> Run<'a> {
    fn options(&self, input: &Input, kinds: Kinds) -> Options {
        Options {
            kinds,
            chosen: input.chosen.clone(),
            names: self.arguments.names(),
            ..Options::default()
        }
    }

    /// Gives `take` each span of a trace, with standard output.
    fn pass(
        &mut self,
        input: &Input<'a>,
        options: Options,
        mut take: impl FnMut(&Span, &Spans, &mut dyn Write) -> std::io::Result<()> + Send,
    ) -> Result<Spans<'a>, Failure> {
        let tracker = self.arguments.files.tracker(input.path, input.trace)?;
        let bar = if self.arguments.each { Progress::beside_stdout() } else { Progress::new() };
        let (mut spans, out) = (Spans::new(input.trace, options), &mut self.out);
        let progress = |at| {
            bar.set(at);
            Ok(())
        };
        let fault =
            spans.for_each(input.trace, tracker, progress, |span, spans| take(span, spans, out));
        self.note_fault(input, fault.map_err(Failure::writing)?);
        Ok(spans)
    }

    /// Fills `summaries`, which are of different kinds, from `inputs`.
    fn summarise(
        &mut self,
        inputs: &[Input<'a>],
        mut summaries: Vec<Summary>,
    ) -> Result<Vec<Summary>, Failure> {
        let needs_comms =
            summaries.iter().flat_map(|it| &it.by).any(|it| it.name().ends_with("comm"));
        for input in inputs {
            let kinds: Kinds = summaries.iter().map(|it| it.kind).collect();
            let options = Options { durations_only: !needs_comms, ..self.options(input, kinds) };
            let spans = self.pass(input, options, |span, spans, _| {
                summaries
                    .iter_mut()
                    .filter(|it| it.kind == span.kind)
                    .for_each(|it| _ = it.add(span, spans));
                Ok(())
            })?;
            summaries.iter_mut().for_each(|it| it.end_trace(&spans));
        }
        Ok(summaries)
    }

    pub(super) fn overview(&mut self) -> Result<(), Failure> {
        let empty: Vec<_> = Kind::ALL.map(|kind| Summary::new(kind, Vec::new())).into();
        let (summaries, before) =
            (self.summarise(self.inputs, empty.clone())?, self.summarise(self.before, empty)?);
        let files: Vec<_> = self.inputs.iter().map(|input| text::shell_word(input.path)).collect();
        let (files, top) = (files.join(" "), self.arguments.top(true));
        let mut lacking = Vec::new();
        for (summary, before) in summaries.iter().zip(&before) {
            if !summary.has_events && !before.has_events {
                lacking.push(summary.kind.name());
            } else if self.arguments.json || !self.before.is_empty() {
                self.show(summary, before, None, top)?;
            } else {
                self.write(text::overview_of(summary, top, &files, self.units))?;
            }
        }
        self.samples_in_brief(&files)?;
        if !lacking.is_empty() {
            let note = format!(
                "not recorded: {}; `tep stat KIND` says how to record one",
                lacking.join(", ")
            );
            if self.arguments.json { warn(note) } else { self.write(format!("\n{note}\n"))? }
        }
        Ok(())
    }

    pub(super) fn summary(&mut self, kind: Kind) -> Result<(), Failure> {
        let sort =
            self.arguments.sort.as_ref().map(|word| names::measure(kind, word)).transpose()?;
        let empty = vec![Summary::new(kind, names::attributes(kind, &self.arguments.by)?)];
        let (summary, before) = (
            self.summarise(self.inputs, empty.clone())?.remove(0),
            self.summarise(self.before, empty)?.remove(0),
        );
        if summary.has_events || before.has_events {
            self.show(&summary, &before, sort, self.arguments.top(false))?;
            if !self.arguments.json && self.before.is_empty() {
                self.write(text::histogram(&summary.durations, self.units))?;
            }
        }
        self.say_what_lacks(self.inputs, &summary);
        self.say_what_lacks(self.before, &before);
        Ok(())
    }

    /// The outer `None` of `sort` leaves the order to the kind.
    fn show(
        &mut self,
        summary: &Summary,
        before: &Summary,
        sort: Option<Option<Measure>>,
        top: usize,
    ) -> Result<(), Failure> {
        let compares = !self.before.is_empty();
        let sort = sort.unwrap_or(Some(if compares {
            Measure::Total
        } else {
            Measure::first_of(summary.kind)
        }));
        let mut out = Vec::new();
        match (self.arguments.json, compares) {
            (false, false) => out = text::table(summary, sort, top, self.units).into(),
            (false, true) => out = text::comparison(summary, before, sort, top, self.units).into(),
            (true, false) => summary
                .sorted(sort)
                .iter()
                .take(top)
                .for_each(|it| json::group(summary, it, &mut out)),
            (true, true) => {
                let pairs = summary.against(before, sort).into_iter().take(top);
                pairs.for_each(|pair| json::comparison(summary, pair, &mut out));
            }
        }
        if self.arguments.json {
            say_left_out(summary.kind, summary.left_out);
        }
        self.write(out)
    }

    pub(super) fn each(&mut self, kind: Kind) -> Result<(), Failure> {
        let (is_json, units, mut summary) =
            (self.arguments.json, self.units, Summary::new(kind, Vec::new()));
        if !is_json {
            self.write(text::span_heading(kind))?;
        }
        for input in self.inputs {
            let (file, mut line) = (self.file_name(input), Vec::new());
            let spans =
                self.pass(input, self.options(input, kind.into()), |span, spans, out| {
                    summary.add(span, spans);
                    line.clear();
                    match span.status {
                        spans::Status::Complete if is_json => {
                            json::span(span, spans, file, &mut line)
                        }
                        spans::Status::Complete => {
                            line = text::span_line(span, spans, units).into()
                        }
                        _ => {}
                    }
                    out.write_all(&line)
                })?;
            summary.end_trace(&spans);
        }
        self.out.flush().map_err(Failure::writing)?;
        say_left_out(kind, summary.left_out);
        self.say_what_lacks(self.inputs, &summary);
        Ok(())
    }

    pub(super) fn worst(&mut self, kind: Kind, most: usize) -> Result<(), Failure> {
        let mut worst = Worst::new(kind, most);
        for (number, input) in self.inputs.iter().enumerate() {
            let spans = self.pass(input, self.options(input, kind.into()), |span, spans, _| {
                worst.add(span, spans, number);
                Ok(())
            })?;
            worst.summary.end_trace(&spans);
        }
        let mut explanations = worst.take();
        for (number, input) in self.inputs.iter().enumerate() {
            let own = explanations.iter_mut().filter(|it| it.trace == number).collect();
            spans::explain(input.trace, self.options(input, kind.into()), own);
        }
        for explanation in &explanations {
            let (input, mut out) = (&self.inputs[explanation.trace], Vec::new());
            match self.arguments.json {
                true => json::explanation(explanation, self.file_name(input), &mut out),
                false => out = text::explanation(explanation, input.path, self.units).into(),
            }
            self.write(out)?;
        }
        say_left_out(kind, worst.summary.left_out);
        self.say_what_lacks(self.inputs, &worst.summary);
        Ok(())
    }

    /// A trace's name in JSON, if there are several.
    fn file_name(&self, input: &Input<'a>) -> Option<&'a [u8]> {
        (self.inputs.len() > 1).then_some(input.path.as_os_str().as_encoded_bytes())
    }

    /// Says why `summary`, which is of `inputs`, is empty or incomplete.
    fn say_what_lacks(&self, inputs: &[Input], summary: &Summary) {
        let files: Vec<_> = inputs.iter().map(|input| input.path.to_string_lossy()).collect();
        let (kind, say) =
            (summary.kind, |message: String| warn(format!("{}: {message}", files.join(", "))));
        if summary.has_repeats {
            say(format!(
                "several buffers have the events of {kind}, and only the first counts; see --buffer"
            ));
        }
        if inputs.is_empty() || summary.durations.count() > 0 {
            return;
        } else if !summary.has_events {
            return say(format!("no events of {kind}; {}", text::how_to_record(kind)));
        }
        let reasons = inputs.iter().filter_map(|input| input.selection.why_empty().ok().flatten());
        match reasons.collect::<Vec<_>>().join("\n") {
            _ if summary.left_out != LeftOut::default() => {
                say(format!("none of the chosen {kind} is complete"))
            }
            reasons if !reasons.is_empty() => {
                reasons.lines().for_each(|it| say(format!("nothing is kept: {it}")))
            }
            _ => say(format!("none of its {kind} is chosen; `tep stat {kind}` lists their names")),
        }
    }
}

fn say_left_out(kind: Kind, left_out: LeftOut) {
    left_out.text().inspect(|text| warn(format!("{kind}: {text}")));
}
