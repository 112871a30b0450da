//! `tep stat samples`

use std::collections::BTreeMap;
use std::convert::Infallible;

use tep_analysis::for_each_record;
use tep_analysis::spans::Options;
use tep_analysis::stat::{Hot, Profile, Profiles, SampleKey};
use tep_file::Record;

use super::{Input, Run, names};
use crate::failure::{Failure, warn};
use crate::progress::Progress;
use crate::selection::explain_empty;
use crate::symbols::warn_of;

type Figure = fn(&Hot) -> u64;
const FIGURES: [(&str, Figure); 4] =
    [("self", |it| it.own), ("total", |it| it.total), ("count", |it| it.count), ("name", |_| 0)];

impl Run<'_> {
    pub(super) fn samples(&mut self) -> Result<(), Failure> {
        if !self.show_samples(false)? {
            for input in self.inputs {
                match input.trace.info().is_perf() {
                    true => explain_empty(input.path, &input.selection),
                    false => warn(format!(
                        "{}: no samples; record with: perf record -g",
                        input.path.display()
                    )),
                }
            }
        }
        Ok(())
    }

    /// The overview's part. `files` are the words that name the traces in a command.
    pub(super) fn samples_in_brief(&mut self, files: &str) -> Result<(), Failure> {
        // The pass over the spans has found the same faults.
        let known = self.faults.len();
        let has_samples = self.show_samples(true)?;
        self.faults.truncate(known);
        if has_samples && !self.arguments.json {
            self.write(format!("  more: tep stat samples {files}\n"))
        } else {
            Ok(())
        }
    }

    /// Returns whether there are any.
    fn show_samples(&mut self, is_overview: bool) -> Result<bool, Failure> {
        let by = Profiles::new(names::sample_keys(&self.arguments.by)?).by;
        let figures = FIGURES.into_iter().map(|(name, figure)| (name.into(), figure));
        let figure =
            names::one_of("--sort", self.arguments.sort.as_deref().unwrap_or("self"), figures)?;
        let (mut now, before) = (
            self.profiles(self.inputs, &by, is_overview)?,
            self.profiles(self.before, &by, is_overview)?,
        );
        before.keys().for_each(|event| _ = now.entry(event.clone()).or_default());
        let (none, top) = (Profile::default(), self.arguments.top(is_overview));
        for (event, profile) in &mut now {
            let before = (!self.before.is_empty()).then(|| before.get(event).unwrap_or(&none));
            before.inspect(|before| profile.add_groups_of(before));
            let groups = profile.sorted(|key, hot| {
                let Some(before) = before else { return figure(hot) };
                let old = before.percent(before.groups.get(key).map_or(0, figure));
                ((profile.percent(figure(hot)) - old).abs() * 1e6) as u64
            });
            if groups.is_empty() {
                warn(format!("no sample of {event} is in a function of that name"));
            } else if self.arguments.json {
                let mut out = Vec::new();
                groups.into_iter().take(top).for_each(|it| {
                    tep_export::stat::samples((event, profile), &by, it, before, &mut out)
                });
                self.write(out)?;
            } else {
                let shown = if is_overview { &groups[..top.min(groups.len())] } else { &groups };
                self.write(tep_report::stat::profile((event, profile), &by, shown, before, top))?;
            }
        }
        Ok(!now.is_empty())
    }

    fn profiles(
        &mut self,
        inputs: &[Input],
        by: &[SampleKey],
        is_overview: bool,
    ) -> Result<BTreeMap<String, Profile>, Failure> {
        let (mut profiles, names) = (Profiles::new(by.into()), self.arguments.names());
        for input in inputs {
            let Some(mut symbolizer) = self.arguments.symbols.symbolizer(input.trace)? else {
                continue;
            };
            let (records, bar) = (
                input.trace.records_where(input.chosen.clone().with_tasks_and_mappings()),
                Progress::new(),
            );
            let progress = |at| {
                bar.set(at);
                Ok::<_, Infallible>(())
            };
            let Ok(fault) = for_each_record(records, progress, |record| {
                symbolizer.feed_and_locate(record);
                if let Record::Event(event) = record {
                    profiles.add(event, |function| Options::keeps_name(&names, function));
                }
                Ok(())
            });
            drop(bar);
            self.note_fault(input, fault);
            warn_of(input.path, symbolizer.warnings());
            warn_of(input.path, symbolizer.hints().into_iter().filter(|_| !is_overview));
        }
        Ok(profiles.into_events())
    }
}
