# Compares tep's answers with ones that Python works out from the JSON export, or that perf gives.
.PHONY: choosing-corpus-check spans-corpus-check symbols-corpus-check
corpus-check: choosing-corpus-check spans-corpus-check symbols-corpus-check

choosing-corpus-check: tep
	python3 -B src/cli/checks/choosing.py $(BUILD)/bin/tep $(SHARED)/app/app.dat $(SHARED)/app/app.perf.data \
		$(wildcard $(addprefix $(SHARED)/corpus/*/,wide.dat busy.dat *-v6.dat *.data))

spans-corpus-check: tep
	python3 -B src/cli/checks/spans.py $(BUILD)/bin/tep $(SHARED)/app/app.dat \
		$(wildcard $(addprefix $(SHARED)/corpus/*/,busy.dat function_graph.dat))

symbols-corpus-check: tep unpacked-peer
	python3 -B src/cli/checks/symbols.py $(BUILD)/bin/tep $(SHARED)
