"""Prints each entry of a trace as KernelShark's library reads it.

usage: kshark_entries.py TRACE.DAT [LIBRARY]
"""

import ctypes
import os
import sys

LIBRARY = "/opt/kshark/usr/lib/x86_64-linux-gnu/libkshark.so.2"


def main(path: str, library: str = LIBRARY) -> None:
    # As in the program itself, whose libraries the original's plugins expect in the global scope.
    kshark = ctypes.CDLL(library, mode=ctypes.RTLD_GLOBAL)
    kshark.kshark_instance.restype = ctypes.c_bool
    kshark.kshark_load_entries.restype = ctypes.c_ssize_t
    kshark.kshark_dump_entry.restype = ctypes.c_char_p

    context = ctypes.c_void_p()
    if not kshark.kshark_instance(ctypes.byref(context)):
        sys.exit("KernelShark did not start")
    stream = kshark.kshark_open(context, os.fsencode(path))
    if stream < 0:
        sys.exit(f"KernelShark cannot open {path}")
    entries = ctypes.POINTER(ctypes.c_void_p)()
    count = kshark.kshark_load_entries(context, stream, ctypes.byref(entries))
    if count <= 0:
        sys.exit(f"KernelShark finds no entries in {path}")
    for index in range(count):
        sys.stdout.buffer.write(kshark.kshark_dump_entry(ctypes.c_void_p(entries[index])) + b"\n")
    kshark.kshark_free(context)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
