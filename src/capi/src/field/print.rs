pub(crate) fn print_fields() {}
