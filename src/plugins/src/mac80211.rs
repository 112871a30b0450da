//! The mac80211 plugin: the settings in `drv_bss_info_changed`, an event of older kernels.

use crate::handler::{Handler, MAX_FIELDS, Need, Outcome, array, number};
use crate::line::Line;

const FIELDS: &[Need] = &[
    array(c"wiphy_name"),
    array(c"vif_name"),
    number(c"vif_type"),
    number(c"assoc").optional(),
    number(c"aid").optional(),
    number(c"cts").optional(),
    number(c"shortpre").optional(),
    number(c"shortslot").optional(),
    number(c"dtimper").optional(),
    number(c"bcnint").optional(),
    number(c"assoc_cap").optional(),
    number(c"basic_rates").optional(),
    number(c"enable_beacon").optional(),
    number(c"ht_operation_mode").optional(),
];

pub(crate) const HANDLERS: &[Handler] =
    &[Handler::new(c"mac80211", c"drv_bss_info_changed", FIELDS, bss_info_changed)];

/// The column at which trace-cmd's event text usually starts.
const INDENT: usize = 65;

/// For each optional field: what precedes it even when it is absent, its label, and whether it is
/// a set of bits.
const SETTINGS: [(&str, &str, bool); 11] = [
    ("\n", "assoc:", false),
    (" ", "aid:", false),
    (" ", "cts:", false),
    (" ", "shortpre:", false),
    (" ", "shortslot:", false),
    (" ", "dtimper:", false),
    (" \n", "bcnint:", false),
    (" ", "assoc_cap:", true),
    (" ", "basic_rates:", true),
    (" ", "enable_beacon:", false),
    ("\n", "ht_operation_mode:", false),
];

fn bss_info_changed(line: &mut Line<'_, '_>) -> Outcome {
    let [wiphy, interface, kind, settings @ ..] = line.fields::<MAX_FIELDS>();
    let (wiphy, interface, kind) =
        (line.string(wiphy), line.string(interface), line.unsigned(kind));
    line.bytes(wiphy).text(" vif:").bytes(interface);
    line.text("(").signed_decimal((kind as i32).into()).text(")");
    for (field, (separator, label, is_bits)) in settings.into_iter().zip(SETTINGS) {
        line.text(separator);
        if separator.ends_with('\n') {
            line.spaces(INDENT);
        }
        if field.is_some() {
            let value = line.unsigned(field);
            line.text(label);
            if is_bits && value != 0 {
                line.text("0x").hex(value);
            } else {
                line.signed_decimal((value as i32).into());
            }
        }
    }
    Outcome::Done
}
