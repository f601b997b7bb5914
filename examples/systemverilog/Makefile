# Runs arbmux.sv against flitlab, under Verilator (docs/testbench.md).
#
#   make              Start-up, L1, L1 aborts and Recovery, and then the coverage.
#   make bug          The same with a planted bug, which fails.
#   make compliance   The ARB/MUX compliance tests.
#
# ARGS="+dsp +ladder" passes the options of bench.sv.

# As they lie in a checkout, or else in an installation.
FLITLAB_SV ?= $(firstword $(wildcard ../../bindings/systemverilog ../../systemverilog) \
                          $(shell pkg-config --variable=includedir flitlab 2>/dev/null)/../share/flitlab/systemverilog)
FLITLAB_LIB ?= $(if $(wildcard ../../build/libflitlab.so),../../build,$(shell pkg-config --variable=libdir flitlab))
OUT ?= $(if $(wildcard ../../build/libflitlab.so),../../build/systemverilog,build)

SOURCES = $(FLITLAB_SV)/flitlab_pkg.sv $(FLITLAB_SV)/flitlab_arbmux_partner.sv \
          arbmux_pkg.sv vlsm.sv l0p.sv arbmux.sv bench.sv
VERILATE = mkdir -p $(@D) && verilator --binary -j 0 --top-module bench --Mdir $(@D) -o bench -CFLAGS -std=c++20 \
           -LDFLAGS "-L$(abspath $(FLITLAB_LIB)) -Wl,-rpath,$(abspath $(FLITLAB_LIB)) -lflitlab" $(SOURCES)

.PHONY: run bug compliance
run: $(OUT)/good/bench
	$< +scenario=power.toml $(ARGS)
bug: $(OUT)/bug/bench
	$< +scenario=power.toml $(ARGS)
compliance: $(OUT)/good/bench
	$< +compliance=14.5 $(ARGS)

$(OUT)/good/bench: $(SOURCES)
	$(VERILATE) > /dev/null
$(OUT)/bug/bench: $(SOURCES)
	$(VERILATE) +define+PLANTED_BUG > /dev/null
