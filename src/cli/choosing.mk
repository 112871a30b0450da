# Compares each way of choosing records with the same choice made in Python; see docs/choosing.md.
.PHONY: choosing-corpus-check
corpus-check: choosing-corpus-check

choosing-corpus-check: tep
	python3 -B src/cli/checks/choosing.py $(BUILD)/bin/tep $(SHARED)/app/app.dat $(SHARED)/app/app.perf.data \
		$(wildcard $(addprefix $(SHARED)/corpus/*/,wide.dat busy.dat *-v6.dat *.data))
