# Compares every real format, as parsed, with libtraceevent 1.9.0's view; see corpus/formats.py.
.PHONY: formats-corpus-check
corpus-check: formats-corpus-check

formats-corpus-check: lib plugins $(BUILD)/corpus/dump_formats
	@python3 -B capi-tests/corpus/formats.py $(SHARED) $(BUILD)/lib $(BUILD)/corpus/dump_formats

$(BUILD)/corpus/dump_formats: capi-tests/corpus/dump_formats.c | lib
	@mkdir -p $(@D)
	$(CC) -O1 -Wall -Wextra -Werror -Iinclude/traceevent -o $@ $< -L$(BUILD)/lib -ltraceevent
