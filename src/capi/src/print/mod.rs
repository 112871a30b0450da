//! Printing records.
#[derive(Default)]
pub(crate) struct PrintFunctions;
#[derive(Default)]
pub(crate) struct ProgramSlot;
#[derive(Default)]
pub(crate) struct Programs;
impl Programs {
    pub(crate) fn invalidate(&mut self) {}
    pub(crate) fn symbols_changed(&mut self) {}
}
