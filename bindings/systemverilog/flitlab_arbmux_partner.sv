// All that surrounds an ARB/MUX: the physical layer below it, the two link layers above it, and the rest of
// the fabric beyond those.
//
// Each clock is PERIOD_PS of the fabric's time. That time runs ahead while the link is down, and when nothing
// has passed for LONGEST_TIMER clocks. So the fabric may have no other external end. Index 0 is CXL.io, and 1
// is CXL.cachemem. States and protocols have the codes of flitlab_pkg.
// A flit is 66 or 256 bytes, byte 0 lowest.
module flitlab_arbmux_partner
  import flitlab_pkg::*;
#(
    parameter longint PERIOD_PS = 1000,  // No longer than a flit.
    parameter longint LATENCY = 64,  // The most clocks that the ARB/MUX takes to react.
    parameter longint LONGEST_TIMER = 1_100_000  // The most that it waits before it acts by itself.
) (
    input logic clk,

    // The physical layer.
    output logic [   2:0] phy_state,
    output logic          phy_cxl,
    output logic          phy_256b,
    output logic          phy_cachemem,
    output logic [   4:0] phy_width,
    input  logic [   4:0] phy_request,
    input  logic [   4:0] phy_width_order,  // L0p, for one clock. 0: none.
    output logic          rx_valid,
    output logic [   1:0] rx_protocol,
    output logic [2047:0] rx_flit,
    input  logic          tx_valid,
    output logic          tx_ready,
    input  logic [   1:0] tx_protocol,
    input  logic [2047:0] tx_flit,

    // The link layers.
    output logic [1:0][   4:0] layer_request,  // Retrain and the states above it come for one clock.
    output logic [1:0][   4:0] layer_width,
    output logic [1:0]         layer_priority,
    input  logic [1:0][   4:0] vlsm_state,
    output logic [1:0]         layer_tx_valid,  // It falls without a transfer when a flit is flushed.
    input  logic [1:0]         layer_tx_ready,
    output logic [1:0][2047:0] layer_tx_flit,
    input  logic [1:0]         layer_rx_valid,
    input  logic [2047:0]      layer_rx_flit
);
  timeunit 1ps; timeprecision 1ps;

  localparam longint PERIOD = PERIOD_PS * FLITLAB_PS;

  // The variables below belong to the one process, which is software.
  /* verilator lint_off BLKSEQ */
  chandle fabric = null;
  int link_end = 0;
  longint now = 0;
  longint quiet = 0;  // Clocks since the ARB/MUX last took or gave something.

  // As flitlab was last told.
  logic [4:0] requested = 5'(FLITLAB_ACTIVE);
  logic [1:0][4:0] reported = '0;
  // A flit that the physical layer has had no room for.
  bit held = 0;
  logic [1:0] held_protocol;
  flitlab_bytes_t held_flit;
  // On their way to the ARB/MUX.
  flitlab_item_t phy_items[$];
  flitlab_bytes_t phy_contents[$], io_flits[$], cachemem_flits[$];
  logic [1:0][4:0] standing_request = {2{5'(FLITLAB_ACTIVE)}};

  initial begin
    {phy_state, phy_cxl, phy_256b, phy_cachemem, phy_width, rx_valid, tx_ready} = '0;
    {layer_width, layer_priority, layer_tx_valid} = '0;
    layer_request = {2{5'(FLITLAB_ACTIVE)}};
  end

  // One of these two comes before the first clock. `side` is that of the ARB/MUX's port.
  function automatic void attach(chandle loaded, string link, int side);
    fabric = loaded;
    flitlab_require(fabric, flitlab_link_attach(fabric, link, side, FLITLAB_ARBMUX, LATENCY * PERIOD, link_end));
  endfunction

  function automatic void run_compliance(chandle empty, string tests, int side);
    fabric = empty;
    flitlab_require(fabric, flitlab_link_compliance(fabric, tests, side, LATENCY * PERIOD));
  endfunction

  function automatic int send_flit(int kind, int protocol, flitlab_bytes_t flit);
    flitlab_item_t item = '0;
    item.kind = kind;
    item.protocol = protocol;
    item.size = phy_256b ? 256 : 66;
    quiet = 0;
    return flitlab_link_send(fabric, link_end, item, flit);
  endfunction

  // The item's kind picks `value` as a state or as a width.
  function automatic void send_value(int kind, int protocol, logic [4:0] value);
    flitlab_item_t item = '0;
    item.kind = kind;
    item.protocol = protocol;
    item.state = 32'(value);
    item.width = 32'(value);
    quiet = 0;
    flitlab_require(fabric, flitlab_link_send(fabric, link_end, item, '0));
  endfunction

  // An ALMP goes ahead of the state that it leads to, and a state ahead of the flits that it lets through.
  function automatic void take_outputs();
    if (tx_valid && tx_ready) {held, held_protocol, held_flit} = {1'b1, tx_protocol, tx_flit};
    if (held) begin
      int status = send_flit(FLITLAB_PHY_FLIT, 32'(held_protocol), held_flit);
      held = status == FLITLAB_FAILED;
      if (!held) flitlab_require(fabric, status);
    end
    if (layer_tx_valid[0] && layer_tx_ready[0]) void'(io_flits.pop_front());
    if (layer_tx_valid[1] && layer_tx_ready[1]) void'(cachemem_flits.pop_front());
    for (int i = 0; i < 2; i++) begin
      if (vlsm_state[i] !== reported[i]) send_value(FLITLAB_VLSM_STATE, FLITLAB_IO + i, vlsm_state[i]);
      if (layer_rx_valid[i]) flitlab_require(fabric, send_flit(FLITLAB_LAYER_FLIT, FLITLAB_IO + i, layer_rx_flit));
    end
    reported = vlsm_state;
    if (phy_request !== requested) send_value(FLITLAB_PHY_REQUEST, 0, phy_request);
    requested = phy_request;
    if (phy_width_order != 0) send_value(FLITLAB_PHY_WIDTH, 0, phy_width_order);
  endfunction

  always @(posedge clk) begin
    flitlab_item_t item;
    flitlab_bytes_t bytes;
    longint limit;
    bit layer, up;
    logic [1:0][4:0] pulse;

    take_outputs();
    tx_ready <= !held;

    pulse = '0;
    quiet++;
    limit = now + PERIOD;
    up = 32'(phy_state) inside {FLITLAB_PHY_L0, FLITLAB_PHY_RECOVERY, FLITLAB_PHY_ASLEEP};
    if (quiet > (up ? LATENCY + LONGEST_TIMER : LATENCY)) limit = FLITLAB_NEVER;
    forever begin
      if (!flitlab_found(fabric, flitlab_link_wait(fabric, limit, now))) break;
      if (limit == FLITLAB_NEVER) limit = now;
      quiet = 0;
      bytes = '0;
      flitlab_require(fabric, flitlab_link_receive(fabric, link_end, item, bytes, 256));
      layer = item.protocol == FLITLAB_CACHEMEM;
      case (item.kind)
        FLITLAB_LAYER_FLIT: begin
          if (layer) cachemem_flits.push_back(bytes);
          else io_flits.push_back(bytes);
        end
        FLITLAB_LAYER_FLUSH: begin
          if (layer) cachemem_flits.delete();
          else io_flits.delete();
        end
        FLITLAB_LAYER_REQUEST: begin
          if (item.state >= FLITLAB_RETRAIN) pulse[layer] = 5'(item.state);
          else standing_request[layer] = 5'(item.state);
        end
        FLITLAB_LAYER_WIDTH: begin
          layer_width[layer] <= 5'(item.width);
          layer_priority[layer] <= item.flags == FLITLAB_PRIORITY;
        end
        default: begin
          phy_items.push_back(item);
          phy_contents.push_back(bytes);
        end
      endcase
    end

    // The physical layer says one thing a clock.
    rx_valid <= 0;
    if (phy_items.size() != 0) begin
      item = phy_items.pop_front();
      bytes = phy_contents.pop_front();
      rx_flit <= bytes;
      rx_valid <= item.kind == FLITLAB_PHY_FLIT;
      rx_protocol <= 2'(item.protocol);
      if (item.kind != FLITLAB_PHY_FLIT) phy_width <= 5'(item.width);
      if (item.kind == FLITLAB_PHY_STATE) phy_state <= 3'(item.state);
      if (item.kind == FLITLAB_PHY_STATE && item.state == FLITLAB_PHY_DOWN) begin
        standing_request = {2{5'(FLITLAB_ACTIVE)}};
        {layer_width, layer_priority} <= '0;
      end else if (item.kind == FLITLAB_PHY_STATE) begin
        phy_cxl <= (item.flags & FLITLAB_CXL) != 0;
        phy_256b <= (item.flags & FLITLAB_256B) != 0;
        phy_cachemem <= (item.flags & FLITLAB_HAS_CACHEMEM) != 0;
      end
    end

    for (int i = 0; i < 2; i++) layer_request[i] <= pulse[i] != 0 ? pulse[i] : standing_request[i];
    layer_tx_valid <= {cachemem_flits.size() != 0, io_flits.size() != 0};
    if (io_flits.size() != 0) layer_tx_flit[0] <= io_flits[0];
    if (cachemem_flits.size() != 0) layer_tx_flit[1] <= cachemem_flits[0];
  end
  /* verilator lint_on BLKSEQ */
endmodule
