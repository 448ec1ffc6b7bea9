# The unit tests of the code for AArch64, which run on every host. That code is compiled for the
# host with AArch64's headers, and reads libraries that the cross compiler makes from samples/.

AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_UNIT := tests/unit/aarch64
AARCH64_UNIT_OUT := $(OUT)/tests/aarch64
AARCH64_UNIT_FLAGS = $(patsubst -I$(SRC)/arch/$(ARCH),-I$(SRC)/arch/aarch64,$(HOST_FLAGS))
AARCH64_UNIT_OBJECTS := $(call objects_of,aarch64,debuginfo/r_probe.c rstack/r_layout.c \
	$(call sources_in,arch arch/aarch64 unwind unwind/eh_frame unwind/aarch64)) \
	$(call objects_of,host,profile/packages.c \
	$(call sources_in,base base/posix os os/posix os/linux object object/elf))
AARCH64_UNIT_TESTS := $(patsubst $(AARCH64_UNIT)/%.c,$(AARCH64_UNIT_OUT)/%,\
	$(wildcard $(AARCH64_UNIT)/test_*.c))
UNIT_TESTS += $(AARCH64_UNIT_TESTS)

# Each sample NAME.c becomes NAME-BUILD.so, for each of these builds.
AARCH64_BUILDS := O0 O2 protected no-records no-entries no-plt
AARCH64_BUILD_O0 := -O0
AARCH64_BUILD_O2 := -O2
AARCH64_BUILD_protected := -O2 -mbranch-protection=standard -nostartfiles
AARCH64_BUILD_no-records := -O2 -fomit-frame-pointer
AARCH64_BUILD_no-entries := -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables
AARCH64_BUILD_no-plt := -O3 -fno-plt
AARCH64_SAMPLES := $(foreach build,$(AARCH64_BUILDS),$(patsubst $(AARCH64_UNIT)/samples/%.c,\
	$(AARCH64_UNIT_OUT)/%-$(build).so,$(wildcard $(AARCH64_UNIT)/samples/*.c)))

define aarch64_sample_rule
$(AARCH64_UNIT_OUT)/%-$(1).so: $(AARCH64_UNIT)/samples/%.c
	@mkdir -p $$(@D)
	$$(AARCH64_CC) -g -shared -fPIC $$(AARCH64_BUILD_$(1)) $$(SAMPLE_FLAGS) -o $$@ $$<
endef
$(foreach build,$(AARCH64_BUILDS),$(eval $(call aarch64_sample_rule,$(build))))

$(OUT)/obj/aarch64/%.o: $(SRC)/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(AARCH64_UNIT_FLAGS) -MMD -MP -c -o $@ $<

$(AARCH64_UNIT_TESTS): $(AARCH64_UNIT_OUT)/%: $(AARCH64_UNIT)/%.c $(AARCH64_UNIT_OBJECTS) \
		| $(AARCH64_SAMPLES)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(AARCH64_UNIT_FLAGS) -Itests/unit -DSAMPLES='"$(@D)"' $(LDFLAGS) \
		-MMD -MP -o $@ $< $(AARCH64_UNIT_OBJECTS) $(HOST_LIBS) -lcmocka

# The program with which test_patches runs patched code, under QEMU. It has the agent's own files.
AARCH64_QEMU = qemu-aarch64 -cpu max \
	-L $(dir $(shell $(AARCH64_CC) -print-file-name=ld-linux-aarch64.so.1))..
$(AARCH64_UNIT_OUT)/test_patches: private AARCH64_UNIT_FLAGS += -DQEMU='"$(AARCH64_QEMU)"'
$(AARCH64_UNIT_OUT)/test_patches: | $(AARCH64_UNIT_OUT)/run_patches
$(AARCH64_UNIT_OUT)/run_patches: $(AARCH64_UNIT)/run_patches.c $(addprefix $(SRC)/$(LINUX)/,\
		agent/detours.c aarch64/detour.c aarch64/counter.c aarch64/context.c) \
		$(wildcard $(SRC)/arch/*.h $(SRC)/arch/aarch64/*.h $(SRC)/$(LINUX)/*/*.h)
	@mkdir -p $(@D)
	$(AARCH64_CC) -O2 -g -std=gnu17 -D_GNU_SOURCE -I$(SRC) -I$(SRC)/arch/aarch64 $(WARNINGS) \
		-o $@ $(filter %.c,$^) -ldl -lpthread

# The program that steps through a sample for test_unwind. It overwrites the whole of its code.
$(AARCH64_UNIT_OUT)/frames-%.so: SAMPLE_FLAGS := -Wl,-z,separate-code,-z,lazy
$(AARCH64_UNIT_OUT)/test_unwind: private AARCH64_UNIT_FLAGS += -DQEMU='"$(AARCH64_QEMU)"' \
	-DLIBC='"$(shell $(AARCH64_CC) -print-file-name=libc.so.6)"' \
	-DLOADER='"$(shell $(AARCH64_CC) -print-file-name=ld-linux-aarch64.so.1)"'
$(AARCH64_UNIT_OUT)/test_unwind: | $(AARCH64_UNIT_OUT)/tracer
$(AARCH64_UNIT_OUT)/tracer: $(AARCH64_UNIT)/tracer.c $(AARCH64_UNIT)/trace.h
	@mkdir -p $(@D)
	$(AARCH64_CC) -O2 -g -std=gnu17 -D_GNU_SOURCE -fPIE -pie $(WARNINGS) -o $@ $< -ldl

-include $(patsubst %.o,%.d,$(filter $(OUT)/obj/aarch64/%,$(AARCH64_UNIT_OBJECTS)))
