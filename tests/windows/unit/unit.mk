# make windows-unit-test: cross-builds the unit tests for Windows, and runs them under Wine.
# WINDOWS is the folder that tools/windows/setup has filled.

.PHONY: windows-unit-test

windows-unit-test:
	+@$(MAKE) --no-print-directory -s -f tests/windows/unit/build.mk SRC=$(SRC) \
		OUT=$(OUT)/windows-unit WINDOWS=$(WINDOWS) WARNINGS="$(WARNINGS)"
