//! The kernel's names for values that a standard or a user-space header numbers.

/// The word at `index` in a list that commas separate.
fn nth(list: &'static str, index: u32) -> Option<&'static str> {
    list.split(',').nth(index as usize)
}

/// `enum usb_device_speed` of `<linux/usb/ch9.h>`.
pub fn usb_speed(speed: u32) -> &'static str {
    let names = "UNKNOWN,low-speed,full-speed,high-speed,wireless,super-speed,super-speed-plus";
    nth(names, speed).unwrap_or("UNKNOWN")
}

/// `enum usb_device_state` of `<linux/usb/ch9.h>`.
pub fn usb_state(state: u32) -> &'static str {
    let names = "not attached,attached,powered,reconnecting,unauthenticated,default,addressed,\
        configured,suspended";
    nth(names, state).unwrap_or("UNKNOWN")
}

/// The transfer type in an endpoint descriptor: `USB_ENDPOINT_XFER_*` of `<linux/usb/ch9.h>`.
pub fn usb_transfer_type(kind: u32) -> &'static str {
    nth("ctrl,isoc,bulk,intr", kind).unwrap_or("unknown")
}

/// A command code of the USB Type-C Connector System Software Interface (UCSI) specification.
pub fn ucsi_command(command: u8) -> &'static str {
    let names = "Unknown command,PPM_RESET,CANCEL,CONNECTOR_RESET,ACK_CC_CI,\
        SET_NOTIFICATION_ENABLE,GET_CAPABILITY,GET_CONNECTOR_CAPABILITY,SET_CCOM,SET_UOR,SET_PDM,\
        SET_PDR,GET_ALTERNATE_MODES,GET_CAM_SUPPORTED,GET_CURRENT_CAM,SET_NEW_CAM,GET_PDOS,\
        GET_CABLE_PROPERTY,GET_CONNECTOR_STATUS,GET_ERROR_STATUS";
    nth(names, command.into()).unwrap_or("Unknown command")
}

/// The Recipient field of that specification's Get Alternate Modes command.
pub fn ucsi_recipient(recipient: u8) -> &'static str {
    nth("port,partner,plug (prime),plug (double prime)", recipient.into()).unwrap_or("?")
}

/// The Error Severity of a Common Platform Error Record, in appendix N of the UEFI specification.
pub fn cper_severity(severity: u32) -> &'static str {
    nth("recoverable,fatal,corrected,info", severity).unwrap_or("unknown")
}

/// The Memory Error Type of such a record's memory section.
pub fn cper_memory_error(kind: u32) -> &'static str {
    let names = "unknown,no error,single-bit ECC,multi-bit ECC,single-symbol chipkill ECC,\
        multi-symbol chipkill ECC,master abort,target abort,parity error,watchdog timeout,\
        invalid address,mirror Broken,memory sparing,scrub corrected error,\
        scrub uncorrected error,physical memory map-out event";
    nth(names, kind).unwrap_or("unknown")
}

/// `enum req_op`, where the BTF of Linux 6.1 and 7.2 agree. They number the zone operations differently.
pub fn block_operation(operation: u32) -> &'static str {
    match operation {
        0 => "READ",
        1 => "WRITE",
        2 => "FLUSH",
        3 => "DISCARD",
        5 => "SECURE_ERASE",
        9 => "WRITE_ZEROES",
        34 => "DRV_IN",
        35 => "DRV_OUT",
        _ => "?",
    }
}

/// `enum blk_zone_cond` of `<linux/blkzoned.h>`.
pub fn zone_condition(condition: u32) -> &'static str {
    match condition {
        0x0 => "NOT_WP",
        0x1 => "EMPTY",
        0x2 => "IMP_OPEN",
        0x3 => "EXP_OPEN",
        0x4 => "CLOSED",
        0xd => "READONLY",
        0xe => "FULL",
        0xf => "OFFLINE",
        0xff => "ACTIVE",
        _ => "UNKNOWN",
    }
}

/// A `__HYPERVISOR_*` number of Xen's public header `xen.h`; empty for an unused one.
pub fn xen_hypercall(call: u32) -> &'static str {
    let names = "set_trap_table,mmu_update,set_gdt,stack_switch,set_callbacks,fpu_taskswitch,\
        sched_op_compat,platform_op,set_debugreg,get_debugreg,update_descriptor,,memory_op,\
        multicall,update_va_mapping,set_timer_op,event_channel_op_compat,xen_version,console_io,\
        physdev_op_compat,grant_table_op,vm_assist,update_va_mapping_otherdomain,iret,vcpu_op,\
        set_segment_base,mmuext_op,xsm_op,nmi_op,sched_op,callback_op,xenoprof_op,\
        event_channel_op,physdev_op,hvm_op,sysctl,domctl,kexec_op,tmem_op,xc_reserved_op,\
        xenpmu_op,dm_op,,,,,,,mca,arch_1,arch_2,arch_3,arch_4,arch_5,arch_6,arch_7";
    nth(names, call).unwrap_or("")
}
