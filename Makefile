SRC := src
OUT := out
.DEFAULT_GOAL := all
include $(SRC)/build.mk
all: $(MIXPROF) $(SUPPORT)
