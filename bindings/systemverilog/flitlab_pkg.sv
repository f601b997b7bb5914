// flitlab's C interface, imported through DPI-C (docs/testbench.md). The names and values are those of
// flitlab.h and link.h. Link the simulation with libflitlab: no other C is needed.

/* verilator lint_off UNUSEDPARAM */
package flitlab_pkg;
  timeunit 1ps; timeprecision 1ps;

  // Times are femtoseconds since power-on.
  localparam longint FLITLAB_PS = 1000;
  localparam longint FLITLAB_NS = 1000000;
  localparam longint FLITLAB_NEVER = 64'h7FFF_FFFF_FFFF_FFFF;

  // flitlab_status.
  localparam int FLITLAB_OK = 0, FLITLAB_FAILED = 5, FLITLAB_EMPTY = 8;
  // flitlab_side and flitlab_level.
  localparam int FLITLAB_DSP = 0, FLITLAB_USP = 1;
  localparam int FLITLAB_WIRE = 0, FLITLAB_ABOVE_PHY = 1, FLITLAB_ARBMUX = 2;
  // flitlab_item_kind.
  localparam int FLITLAB_ELECTRICAL_IDLE = 1, FLITLAB_ORDERED_SETS = 2, FLITLAB_DATA_STREAM = 3;
  localparam int FLITLAB_BEACON = 4, FLITLAB_WIRE_FLIT = 5;
  localparam int FLITLAB_PHY_FLIT = 6, FLITLAB_PHY_STATE = 7, FLITLAB_PHY_REQUEST = 8, FLITLAB_PHY_WIDTH = 9;
  localparam int FLITLAB_VLSM_STATE = 10, FLITLAB_LAYER_REQUEST = 11, FLITLAB_LAYER_FLIT = 12;
  localparam int FLITLAB_LAYER_FLUSH = 13, FLITLAB_LAYER_WIDTH = 14;
  // flitlab_protocol.
  localparam int FLITLAB_IO = 1, FLITLAB_CACHEMEM = 2, FLITLAB_ALMP = 3;
  // flitlab_vlsm_state.
  localparam int FLITLAB_RESET = 0, FLITLAB_ACTIVE = 1, FLITLAB_ACTIVE_PMNAK = 2, FLITLAB_DAPM = 3;
  localparam int FLITLAB_L1_0 = 4, FLITLAB_L1_1 = 5, FLITLAB_L1_2 = 6, FLITLAB_L1_3 = 7, FLITLAB_L2 = 8;
  localparam int FLITLAB_RETRAIN = 11;
  localparam int FLITLAB_LINK_RESET = 16, FLITLAB_LINK_DISABLE = 17, FLITLAB_LINK_ERROR = 18;
  // flitlab_phy_state.
  localparam int FLITLAB_PHY_DOWN = 0, FLITLAB_PHY_L0 = 1, FLITLAB_PHY_RECOVERY = 2, FLITLAB_PHY_ASLEEP = 3;
  localparam int FLITLAB_PHY_HOT_RESET = 4, FLITLAB_PHY_DISABLED = 5;
  // flitlab_item_flag.
  localparam int FLITLAB_68B = 1, FLITLAB_256B = 2, FLITLAB_SYNC_HEADER_BYPASS = 4, FLITLAB_REVERSED = 8;
  localparam int FLITLAB_CXL = 16, FLITLAB_HAS_CACHEMEM = 32, FLITLAB_LATENCY_OPTIMIZED = 64;
  localparam int FLITLAB_PRIORITY = 128;
  // flitlab_verdict and flitlab_report.
  localparam int FLITLAB_VERDICT_RUNNING = 0, FLITLAB_VERDICT_PASSED = 1, FLITLAB_VERDICT_FAILED = 2;
  localparam int FLITLAB_REPORT_VERDICT = 0, FLITLAB_REPORT_LADDER = 1, FLITLAB_REPORT_COVERAGE = 2;
  localparam int FLITLAB_REPORT_COVERAGE_FILE = 3, FLITLAB_REPORT_JUNIT = 4;

  // Byte n is bits 8n+7 to 8n.
  typedef bit [2047:0] flitlab_bytes_t;

  // DPI passes the last member first, which gives the layout of flitlab_item.
  typedef struct packed {
    int unsigned width;
    int unsigned lanes;
    int unsigned rate;
    int unsigned flags;
    int unsigned state;
    int unsigned protocol;
    int unsigned size;
    int unsigned kind;
  } flitlab_item_t;

  // One direction of a link, at one clock. All zeros is electrical idle.
  typedef struct packed {
    // What the lanes repeat.
    bit [2:0] kind;  // FLITLAB_ELECTRICAL_IDLE to FLITLAB_BEACON.
    bit [15:0] rate;  // In MT/s.
    bit [15:0] lanes;
    bit [3:0] flags;  // Of a data stream.
    flitlab_bytes_t sets;  // 16 bytes for each lane.
    // A flit that begins at this clock: 256 bytes if `flags` says so, and otherwise 68.
    bit flit_valid;
    flitlab_bytes_t flit;
  } flitlab_wire_t;

  import "DPI-C" function chandle flitlab_create();
  import "DPI-C" function void flitlab_destroy(input chandle fabric);
  import "DPI-C" function string flitlab_message(input chandle fabric);
  import "DPI-C" function int flitlab_set(input chandle fabric, input string setting);
  import "DPI-C" function int flitlab_load_file(input chandle fabric, input string path);
  import "DPI-C" function int flitlab_load_text(input chandle fabric, input string toml);
  import "DPI-C" function int flitlab_advance_to(input chandle fabric, input longint at);
  import "DPI-C" function int flitlab_next_time(input chandle fabric, output longint at);
  import "DPI-C" function int flitlab_results(input chandle fabric, output string json);

  import "DPI-C" function int flitlab_link_attach(
    input chandle fabric, input string link, input int side, input int level, input longint latency,
    output int link_end);
  import "DPI-C" function int flitlab_link_compliance(
    input chandle fabric, input string tests, input int side, input longint latency);
  import "DPI-C" function int flitlab_link_wait(input chandle fabric, input longint limit, output longint now);
  import "DPI-C" function int flitlab_link_receive(
    input chandle fabric, input int link_end, output flitlab_item_t item, inout flitlab_bytes_t bytes,
    input int unsigned capacity);
  import "DPI-C" function int flitlab_link_send(
    input chandle fabric, input int link_end, input flitlab_item_t item, input flitlab_bytes_t bytes);
  import "DPI-C" function int flitlab_link_verdict(input chandle fabric, output int verdict);
  import "DPI-C" function int flitlab_link_report(input chandle fabric, input int which, output string text);

  // Stops the simulation, with flitlab's message, unless a call has succeeded.
  function automatic void flitlab_require(chandle fabric, int status);
    if (status != FLITLAB_OK) $fatal(1, "flitlab: %s", flitlab_message(fabric));
  endfunction

  // The same for a call that may find nothing, which gives 0.
  function automatic bit flitlab_found(chandle fabric, int status);
    if (status != FLITLAB_EMPTY) flitlab_require(fabric, status);
    return status == FLITLAB_OK;
  endfunction

  function automatic int flitlab_verdict(chandle fabric);
    int verdict;
    flitlab_require(fabric, flitlab_link_verdict(fabric, verdict));
    return verdict;
  endfunction

  function automatic string flitlab_report(chandle fabric, int which);
    string text = "";
    flitlab_require(fabric, flitlab_link_report(fabric, which, text));
    return text;
  endfunction

  // Sends what is new on a wire since the clock before.
  function automatic void flitlab_send_wire(chandle fabric, int link_end, flitlab_wire_t now,
                                            flitlab_wire_t earlier);
    flitlab_item_t item = '0;
    flitlab_wire_t same = earlier;
    same.flit_valid = now.flit_valid;
    same.flit = now.flit;
    if (now != same) begin
      item.kind = now.kind == 0 ? FLITLAB_ELECTRICAL_IDLE : 32'(now.kind);
      item.size = 256;
      item.flags = 32'(now.flags);
      item.rate = 32'(now.rate);
      item.lanes = 32'(now.lanes);
      flitlab_require(fabric, flitlab_link_send(fabric, link_end, item, now.sets));
    end
    if (now.flit_valid) begin
      item.kind = FLITLAB_WIRE_FLIT;
      item.size = (32'(now.flags) & FLITLAB_256B) != 0 ? 256 : 68;
      flitlab_require(fabric, flitlab_link_send(fabric, link_end, item, now.flit));
    end
  endfunction
endpackage
/* verilator lint_on UNUSEDPARAM */
