# R on Windows compiles without debug information, and strips what it links. During a recording,
# R_MAKEVARS_SITE names this file, which undoes both. The code itself stays the same.

# The site's own file, whose place this one takes.
mixprof_empty :=
-include $(subst $(mixprof_empty) ,\ ,$(or $(MIXPROF_MAKEVARS_SITE),$(R_HOME)/etc$(R_ARCH)/Makevars.site))

DLLFLAGS := $(filter-out -s,$(DLLFLAGS))
R_XTRA_CFLAGS += -g
R_XTRA_CXXFLAGS += -g
R_XTRA_FFLAGS += -g
