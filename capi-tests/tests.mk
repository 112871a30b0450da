# The C tests; see docs/testing.md. Included by the top Makefile, which provides `lib` and `plugins`.
.PHONY: capi-test capi-valgrind capi-races capi-corpus-check capi-programs
check: capi-test
check: capi-valgrind
corpus-check: capi-corpus-check

CAPI_INCLUDE ?= include
CAPI_OUT := $(BUILD)/capi-tests
CAPI_LIBRARY := $(BUILD)/lib/libtraceevent.so.1
CAPI_FLAGS := -D_GNU_SOURCE -g -Wall -Wextra -Werror -fPIC -pthread -MMD \
	-Icapi-tests/support -I$(CAPI_OUT) -I$(CAPI_INCLUDE) -I$(CAPI_INCLUDE)/traceevent
CAPI_LINK = -pie -pthread -rdynamic -L$(BUILD)/lib -ltraceevent -ldl $(LDFLAGS)

# An empty CXX says that the target has no C++ library.
CAPI_NAMES := $(sort $(basename $(notdir $(wildcard capi-tests/*.c $(if $(CXX),capi-tests/*.cc)))))
CAPI_OBJECTS := $(CAPI_NAMES:%=$(CAPI_OUT)/%.o)
CAPI_PROGRAMS := $(CAPI_NAMES:%=$(CAPI_OUT)/%)
CAPI_SUPPORT := $(CAPI_OUT)/support/harness.o $(CAPI_OUT)/support/sample.o
CAPI_PLAIN := $(filter-out %/cxx %/dlopen,$(CAPI_PROGRAMS))

$(CAPI_OUT)/%.o: capi-tests/%.c
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 $(CAPI_FLAGS) -c $< -o $@

$(CAPI_OUT)/%.o: capi-tests/%.cc
	@mkdir -p $(@D)
	@$(CXX) $(CAPI_FLAGS) -c $< -o $@

$(CAPI_OUT)/markers.o: $(CAPI_OUT)/marker_recipe.h
$(CAPI_OUT)/marker_recipe.h: docs/markers.md
	@mkdir -p $(@D)
	@sed -n '/^```c$$/,/^```$$/{/^```/!p;}' $< >$@

$(CAPI_PLAIN): %: %.o $(CAPI_SUPPORT) | lib
	@$(CC) $^ $(CAPI_LINK) -o $@

$(CAPI_OUT)/cxx: $(CAPI_OUT)/cxx.o $(CAPI_SUPPORT) | lib
	@$(CXX) $^ $(CAPI_LINK) -o $@

$(CAPI_OUT)/dlopen: $(CAPI_OUT)/dlopen.o $(CAPI_OUT)/support/harness.o
	@$(CC) $^ -pie -ldl $(LDFLAGS) -o $@

# Fully static, as rtla can be. glibc warns of dlopen in such a program, so only a failure is shown.
$(CAPI_OUT)/static: $(CAPI_OUT)/log_override.o $(CAPI_SUPPORT) lib
	@$(CC) -static $(filter %.o,$^) $(BUILD)/lib/libtraceevent.a -pthread -ldl $(LDFLAGS) -o $@ 2>$@.log || \
		{ cat $@.log; false; }

$(CAPI_OUT)/probe_plugin.so: $(CAPI_OUT)/support/probe_plugin.o
	@$(CC) -shared $^ -o $@

capi-programs: lib plugins $(CAPI_PROGRAMS) $(CAPI_OUT)/probe_plugin.so

capi-test: capi-programs $(CAPI_OUT)/static
	@capi-tests/check-exports $(CAPI_LIBRARY) src/capi/exports.txt $(CAPI_OBJECTS)
	@RUNNER='$(RUNNER)' capi-tests/run $(CAPI_LIBRARY) $(CAPI_PROGRAMS) $(CAPI_OUT)/static

CAPI_VALGRIND := valgrind -q --error-exitcode=99 --leak-check=full --soname-synonyms=somalloc=nouserintercepts \
	--show-leak-kinds=definite,indirect,possible --errors-for-leak-kinds=definite,indirect,possible

capi-valgrind: capi-programs
	@RUNNER='$(CAPI_VALGRIND)' capi-tests/run $(CAPI_LIBRARY) $(CAPI_PROGRAMS)

capi-races:
	@CARGO='$(CARGO)' capi-tests/races/check $(CAPI_OUT)/races $(CAPI_FLAGS)

capi-corpus-check: capi-programs
	@TEP_TEST_ORIGINAL=1 RUNNER='$(SHARED)/tools/peer forky' \
		capi-tests/run /usr/lib/x86_64-linux-gnu/libtraceevent.so.1 $(CAPI_PROGRAMS)
	@python3 -B capi-tests/corpus/kernel_text.py $(SHARED) $(BUILD)/lib
	@python3 -B capi-tests/corpus/compare.py $(SHARED) $(CAPI_LIBRARY)

-include $(wildcard $(CAPI_OUT)/*.d $(CAPI_OUT)/support/*.d)
