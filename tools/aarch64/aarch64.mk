# Cross-builds for Linux on AArch64. AARCH64 is the folder in which tools/aarch64/setup keeps its
# work. Include this after src/build.mk.

AARCH64 ?= $(or $(MIXPROF_CI_CACHE),/var/tmp/mixprof-ci)/aarch64
export MIXPROF_AARCH64_CACHE := $(abspath $(AARCH64))
AARCH64_OUT := $(OUT)/aarch64
AARCH64_CROSS := $(MIXPROF_AARCH64_CACHE)/bin/aarch64-linux-gnu-
FOR_AARCH64 := CC=$(AARCH64_CROSS)gcc PKG_CONFIG=$(AARCH64_CROSS)pkg-config

.PHONY: aarch64 aarch64-setup aarch64-unit-test
aarch64-setup:
	@tools/aarch64/setup "$(AARCH64)"

aarch64: aarch64-setup
	+@$(REMAKE) -s program OUT=$(AARCH64_OUT) $(FOR_AARCH64)

aarch64-unit-test: aarch64-setup
	+@$(REMAKE) -s unit-test OUT=$(AARCH64_OUT) $(FOR_AARCH64) EMULATOR=tests/aarch64/emulate
