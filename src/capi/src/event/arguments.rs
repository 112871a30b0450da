use super::*;
pub(super) fn attach(
    _: *mut tep_event,
    _: &tep_print_parse,
    _: &mut arena::Arena,
) -> Result<(), String> {
    Ok(())
}
