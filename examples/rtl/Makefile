# Tests the RTL in two ways; docs/for-chip-teams.md walks through them.
#   make verilator    builds it into an adapter, and runs that on every input
#   make icarus       runs the testbenches on vectors, and checks what they record
# FAULT=1 plants a rounding fault.
MXCONFORM ?= mxconform
INCLUDE ?= ../../adapters/include
FAULT ?= 0
TIER ?= full
ROWS ?= 2000
OUT ?= out/fault-$(FAULT)

DESIGN := f32_to_e4m3.sv mxfp8_quantize.sv
VERILATE := verilator --cc --build -Wall -O3 -GPLANT_FAULT="1'b$(FAULT)" \
  -MAKEFLAGS "-s OPT_FAST=-O2 OPT_GLOBAL=-O0" -CFLAGS "-std=c++17 -fPIC -fvisibility=hidden"

.PHONY: verilator icarus icarus-encode icarus-quantize

verilator: $(OUT)/adapter.so
	$(MXCONFORM) run $< --tier $(TIER) --out $(OUT)/verilator

# Two models, since eval() runs the whole of one.
$(OUT)/adapter.so: $(DESIGN) converter_lanes.sv adapter.cpp
	mkdir -p $(OUT)
	$(VERILATE) --Mdir $(OUT)/quantizer --top mxfp8_quantize $(DESIGN)
	$(VERILATE) --Mdir $(OUT)/converter --top converter_lanes f32_to_e4m3.sv converter_lanes.sv \
	  --exe $(abspath adapter.cpp $(OUT)/quantizer/Vmxfp8_quantize__ALL.a) \
	  -CFLAGS "-I$(abspath $(INCLUDE)) -I../quantizer" -LDFLAGS -shared -o ../adapter.so

icarus: icarus-encode icarus-quantize
icarus-encode: OPERATION = encode/f32/e4m3/sat
icarus-quantize: OPERATION = quantize/f32/e4m3/floor

icarus-encode icarus-quantize: icarus-%:
	mkdir -p $(OUT)
	$(MXCONFORM) vectors $(OPERATION) --count $(ROWS) --out $(OUT)/$*.memh
	iverilog -g2012 -s $*_tb -P$*_tb.ROWS=$(ROWS) -P$*_tb.PLANT_FAULT=$(FAULT) -o $(OUT)/$*.vvp \
	  $*_tb.sv $(DESIGN)
	vvp $(OUT)/$*.vvp +vectors=$(OUT)/$*.memh +outputs=$(OUT)/$*.csv
	$(MXCONFORM) check $(OPERATION) $(OUT)/$*.csv --expect $(OUT)/$*.memh \
	  --name example-rtl --version 1.0 --out $(OUT)/icarus-$*
