# Checks the crate against the kernel's own text, trace-cmd and perf.
.PHONY: file-corpus-check
corpus-check: file-corpus-check

file-corpus-check:
	SHARED=$(abspath $(SHARED)) $(CARGO) test --locked -p tep-file --test files -- --ignored
