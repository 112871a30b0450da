//! Setting up an instance, starting it and stopping it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use tep_file::{Buffer, Filter, Info, KernelFolder, NamePattern, Schema, SchemaBuilder, Trace};

use crate::instance::Instance;
use crate::source::Source;
use crate::tracefs::{Layout, MARKERS, Name};
use crate::{Error, Result, Tracefs, processes};

/// What `trace_marker` of the top buffer is copied by, from Linux 6.17 on.
const COPY_MARKERS: &str = "options/copy_trace_marker";
/// The bits of `common_flags` for a hard and a soft interrupt.
const IN_INTERRUPT: u8 = 0x18;

/// A tracefs instance of this program's own. It changes nothing that others use.
///
/// The instance and its probes are removed once the session, its [trace](Self::trace) and its
/// [recording](crate::Recording) are dropped. A signal that ends the process drops nothing, so catch
/// those, and [stop](Self::stopper).
pub struct Session {
    pub(crate) instance: Arc<Instance>,
    pub(crate) layout: Layout,
    pub(crate) clock: String,
    /// Every event that tracefs lists.
    pub(crate) known: Vec<Name>,
    /// Those to trace, each with its filter for the kernel.
    pub(crate) events: BTreeMap<Name, Option<String>>,
    /// Those that are traced only for the names of tasks.
    for_names: BTreeSet<Name>,
    /// The threads whose own events are left out, and whether their switches and wakings are too.
    left_out: (Vec<i32>, bool),
    pub(crate) wants_descriptors: bool,
    pub(crate) notes: Vec<String>,
}

/// The kernel's own counts for a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The events that were taken from the buffers.
    pub read: u64,
    /// Those that were overwritten first, or found no room.
    pub lost: u64,
}

/// Stops a session from any thread. It does not keep the instance in existence.
#[derive(Clone, Debug)]
pub struct Stopper(Weak<Instance>);

impl Stopper {
    /// Stops tracing. The records that are in the buffers are still given, and then the end.
    pub fn stop(&self) {
        self.0.upgrade().inspect(|instance| instance.stop());
    }

    /// Whether it has been stopped, also by a recording that cannot write.
    pub fn is_stopped(&self) -> bool {
        self.0.upgrade().is_none_or(|instance| instance.is_stopped.load(Ordering::Acquire))
    }
}

impl Session {
    /// Makes the instance, which traces nothing yet. Its clock is `mono`, which all CPUs share.
    pub fn new(tracefs: &Tracefs) -> Result<Self> {
        let instance = Arc::new(Instance::new(tracefs)?);
        instance.write("tracing_on", "0")?;
        let has_mono =
            instance.read("trace_clock")?.split([' ', '[', ']', '\n']).any(|it| it == "mono");
        let clock = if has_mono { "mono" } else { "global" };
        instance.write("trace_clock", clock)?;
        // A new instance starts with the top one's options. Without this one, pages show no loss.
        instance.write("options/overwrite", "1")?;
        let (layout, known) = (tracefs.layout()?, tracefs.events()?);
        let (events, for_names, left_out, wants_descriptors, notes) = Default::default();
        Ok(Self {
            instance,
            layout,
            clock: clock.into(),
            known,
            events,
            for_names,
            left_out,
            wants_descriptors,
            notes,
        })
    }

    /// Sets the size of each CPU's buffer, in KiB.
    pub fn set_buffer_size(&mut self, kib: u32) -> Result<()> {
        self.instance.write("buffer_size_kb", kib.to_string())
    }

    /// Adds the events that a [pattern](NamePattern) matches. `ftrace:print` is the markers.
    pub fn add(&mut self, pattern: &str) -> Result<()> {
        let names = self.matching(pattern)?;
        names.into_iter().for_each(|name| _ = self.events.entry(name).or_default());
        Ok(())
    }

    /// Takes out again the events that a pattern matches.
    pub fn remove(&mut self, pattern: &str) -> Result<()> {
        self.matching(pattern)?.iter().for_each(|name| _ = self.events.remove(name));
        Ok(())
    }

    pub(crate) fn matching(&self, pattern: &str) -> Result<Vec<Name>> {
        let pattern = NamePattern::new(pattern);
        let known = self.known.iter().filter(|(system, name)| pattern.matches(system, name));
        match Vec::from_iter(known.cloned()) {
            names if names.is_empty() => {
                Err(pattern.unknown_among(self.known.iter().map(full_name)).into())
            }
            names => Ok(names),
        }
    }

    /// Adds the events that [filters](Filter) name, and has the kernel apply those that mean the same
    /// there. Returns the full names of the events for which the caller has to apply them.
    pub fn add_filters(&mut self, filters: &[String]) -> Result<Vec<String>> {
        if filters.is_empty() {
            return Ok(Vec::new());
        }
        // Reading thousands of formats is slow, and a filter finds its events by their names.
        let stand_in = |builder: SchemaBuilder, ((system, name), id): (&Name, u32)| {
            builder.format(system, format!("name: {name}\nID: {id}\nformat:\n\n\n"))
        };
        let names = self.known.iter().zip(1..).fold(Schema::builder(), stand_in).build()?;
        let mut named = BTreeSet::new();
        for text in filters {
            let types = Filter::events_of(&names, text)?.into_iter();
            named.extend(types.map(|kind| (kind.system().to_owned(), kind.name().to_owned())));
        }
        let schema = self.schema_of(&named)?.build()?;
        let parsed =
            filters.iter().map(|text| Filter::new(&schema, text)).collect::<Result<Vec<_>, _>>()?;
        let (filter, mut rest) =
            (parsed.into_iter().reduce(Filter::or).expect("there is one"), Vec::new());
        for name in named {
            let kind = schema.event_type(&full_name(&name))?;
            // A marker has no filter file.
            let own = filter.for_kernel(kind).filter(|it| it.is_empty() || name.0 != MARKERS.0);
            rest.extend(own.is_none().then(|| full_name(&name)));
            self.events.insert(name, own.filter(|it| !it.is_empty()));
        }
        Ok(rest)
    }

    /// The full names of the events that were added.
    pub fn events(&self) -> impl Iterator<Item = String> {
        self.events.keys().map(full_name)
    }

    /// Also traces the making and renaming of tasks, so that the trace can give their
    /// [names at the time](tep_file::Selection::with_names_at_the_time). Select [the others](Self::events).
    pub fn follow_names(&mut self) {
        let patterns = ["task:task_newtask", "task:task_rename"].into_iter();
        self.for_names = patterns.flat_map(|it| self.matching(it).unwrap_or_default()).collect();
    }

    /// Traces only what these threads do, and the tasks that they make from now on.
    pub fn follow(&mut self, pids: &[i32]) -> Result<()> {
        if !processes::has_the_kernels_pids() {
            return Err(Error::Unsupported(
                "tasks cannot be followed from inside a pid namespace".into(),
            ));
        }
        self.instance.write("options/event-fork", "1")?;
        pids.iter().try_for_each(|pid| self.instance.write("set_event_pid", format!("{pid}\n")))
    }

    /// Leaves out what the calling thread does, but not the interrupts that it takes. Printing events
    /// would otherwise make more of them.
    pub fn leave_out_this_thread(&mut self) {
        self.leave_out(vec![rustix::thread::gettid().as_raw_nonzero().get()], true);
    }

    pub(crate) fn leave_out(&mut self, threads: Vec<i32>, with_scheduling: bool) {
        match processes::has_the_kernels_pids() {
            true => self.left_out = (threads, with_scheduling),
            false => self
                .notes
                .push("inside a pid namespace, tep's own events cannot be left out".into()),
        }
    }

    /// The events as they come, in time order, at most about 100 ms late. They can be read once, and
    /// end after the session has been [stopped](Self::stopper).
    pub fn trace(&self) -> Result<Trace> {
        self.trace_with(|| {})
    }

    /// The same, with a function that is called several times a second while records are read,
    /// and always before a wait. It is the place to flush output and to look for signals.
    pub fn trace_with(&self, tick: impl FnMut() + Send + 'static) -> Result<Trace> {
        let tracefs = &self.instance.tracefs;
        let mut builder = self.schema_of(self.events.keys().chain(&self.for_names))?;
        builder = builder.printk_formats(tracefs.read("printk_formats").unwrap_or_default());
        builder = builder.saved_cmdlines(processes::task_names(&tracefs.machine));
        let schema = builder.kernel_folder(&KernelFolder::of_machine(&tracefs.machine)).build()?;
        // The first event would be late if it had to wait for this.
        schema.load()?;

        let (cpus, uname) = (self.instance.cpus()?, rustix::system::uname());
        let mut info =
            Info::for_source(&schema, vec![Buffer::new("", self.layout.page_size, cpus.clone())]);
        let text = |text: &std::ffi::CStr| Some(text.to_string_lossy().into_owned());
        (info.hostname, info.release, info.arch) =
            (text(uname.nodename()), text(uname.release()), text(uname.machine()));
        info.clock = Some(self.clock.clone());
        let source =
            Source::open(&self.instance, &cpus, self.layout.page_size as usize, Box::new(tick))?;
        Ok(Trace::from_source(schema, info, source)?)
    }

    fn schema_of<'n>(&self, names: impl IntoIterator<Item = &'n Name>) -> Result<SchemaBuilder> {
        let mut builder = Schema::builder().long_size(self.layout.long_size);
        let arch =
            rustix::system::uname().machine().to_string_lossy().parse::<tep_file::Arch>().ok();
        builder = arch
            .filter(|it| it.long_size() == self.layout.long_size)
            .into_iter()
            .fold(builder, SchemaBuilder::arch);
        // An option that the instance took from the top buffer may add stack traces.
        for name in BTreeSet::from_iter(
            names.into_iter().cloned().chain(self.instance.tracefs.own_events()?),
        ) {
            builder = builder.format(&name.0, self.instance.tracefs.format(&name)?);
        }
        Ok(builder)
    }

    /// Enables the events, and starts to trace.
    pub fn start(&mut self) -> Result<()> {
        let for_names = self.for_names.iter().map(|name| (name, &None));
        for (name @ (system, event), filter) in
            BTreeMap::from_iter(self.events.iter().chain(for_names))
        {
            if (&**system, &**event) == MARKERS {
                match self.instance.has(COPY_MARKERS) {
                    true => self.instance.write(COPY_MARKERS, "1")?,
                    false => self.notes.push(format!(
                        "this kernel cannot copy the top buffer's markers; write them to {}",
                        self.instance.path.join("trace_marker").display()
                    )),
                }
                continue;
            }
            if let Some(filter) = self.whole_filter(name, filter.as_deref()) {
                self.instance.write(&format!("events/{system}/{event}/filter"), filter)?;
            }
            self.instance.write(&format!("events/{system}/{event}/enable"), "1")?;
        }
        self.instance.write("tracing_on", "1")
    }

    fn whole_filter(&self, (system, _): &Name, own: Option<&str>) -> Option<String> {
        // Without our switches, the states of other tasks would be wrong.
        let (threads, with_scheduling) = &self.left_out;
        if threads.is_empty() || !with_scheduling && matches!(&**system, "sched" | "task") {
            return own.map(String::from);
        }
        let others: Vec<_> = threads.iter().map(|pid| format!("common_pid != {pid}")).collect();
        let others = format!("(({}) || common_flags & {IN_INTERRUPT})", others.join(" && "));
        Some(own.into_iter().fold(others, |others, own| format!("{others} && ({own})")))
    }

    /// A way to stop it.
    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::downgrade(&self.instance))
    }

    /// What the user should know, each as a sentence. They are given once.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    /// How many events have been read and lost so far.
    pub fn counts(&self) -> Result<Counts> {
        self.instance.cpus()?.into_iter().try_fold(Counts::default(), |sum, cpu| {
            let own = self.instance.statistics(cpu)?;
            let lost: u64 =
                [own.overrun, own.commit_overrun, own.dropped_events].iter().flatten().sum();
            Ok(Counts { read: sum.read + own.read_events.unwrap_or(0), lost: sum.lost + lost })
        })
    }

    /// The size of each CPU's buffer, in KiB.
    pub fn buffer_size(&self) -> Option<u32> {
        self.instance.read("buffer_size_kb").ok()?.trim().parse().ok()
    }
}

fn full_name((system, name): &Name) -> String {
    format!("{system}:{name}")
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Session").field("instance", &self.instance.path).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
