# Prints every real format on a small stack, and holds the built-in tables against the corpus.
.PHONY: print-formats-corpus-check
corpus-check: print-formats-corpus-check

print-formats-corpus-check: lib $(BUILD)/corpus/print_formats
	@python3 -B capi-tests/corpus/print_formats.py $(SHARED) $(BUILD)/lib $(BUILD)/corpus/print_formats
	@python3 -B capi-tests/corpus/constants.py $(SHARED) $(BUILD)/lib $(BUILD)/corpus/print_formats

$(BUILD)/corpus/print_formats: capi-tests/corpus/print_formats.c | lib
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O1 -Wall -Wextra -Werror -Iinclude/traceevent -o $@ $< -pthread -L$(BUILD)/lib -ltraceevent
