# Cross-builds for Windows. WINDOWS is the folder in which tools/windows/setup keeps its work.
# Include this after src/build.mk.

WINDOWS ?= $(or $(MIXPROF_CI_CACHE),/var/tmp/mixprof-ci)/windows
export MIXPROF_WINDOWS_CACHE := $(abspath $(WINDOWS))
WINDOWS_OUT := $(OUT)/windows
WINDOWS_CROSS := $(MIXPROF_WINDOWS_CACHE)/bin/x86_64-w64-mingw32-
WINDOWS_NAME := mixprof-$(shell sed -n 's/^Version: //p' DESCRIPTION)-windows

.PHONY: windows windows-setup windows-program windows-zip windows-package
windows: windows-zip windows-package

windows-setup:
	@tools/windows/setup "$(WINDOWS)"

windows-program: windows-setup
	+@$(REMAKE) -s program BACKEND=windows OUT=$(WINDOWS_OUT) CC=$(WINDOWS_CROSS)gcc

windows-zip: windows-program
	rm -rf $(WINDOWS_OUT)/$(WINDOWS_NAME) $(WINDOWS_OUT)/$(WINDOWS_NAME).zip
	mkdir $(WINDOWS_OUT)/$(WINDOWS_NAME)
	cp -R $(WINDOWS_OUT)/bin $(WINDOWS_OUT)/lib README.md LICENSE.md $(WINDOWS_OUT)/$(WINDOWS_NAME)
	$(WINDOWS_CROSS)strip $(WINDOWS_OUT)/$(WINDOWS_NAME)/bin/mixprof.exe
	cd $(WINDOWS_OUT) && zip -qrm $(WINDOWS_NAME).zip $(WINDOWS_NAME)

# R under Wine builds it from a copy of the sources, as it would on Windows, and leaves it installed
# in $(WINDOWS_OUT)/library.
windows-package: windows-setup
	rm -rf $(WINDOWS_OUT)/source $(WINDOWS_OUT)/library $(WINDOWS_OUT)/mixprof_*.zip
	mkdir -p $(WINDOWS_OUT)/source $(WINDOWS_OUT)/library
	tar -cf $(WINDOWS_OUT)/source.tar --exclude=./$(OUT) --exclude=./.git --exclude=./src/built \
		--exclude=./node_modules --exclude='*.o' --exclude='*.so' --exclude='*.dll' .
	cd $(WINDOWS_OUT) && tar -xf source.tar -C source && \
		MAKEFLAGS="-s -j$(shell nproc)" "$(CURDIR)/tests/windows/wine" \
		Rcmd.exe INSTALL --build --library=library source && rm -rf source source.tar
