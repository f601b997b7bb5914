// An ARB/MUX (CXL 3.1 chapter 5): two vLSMs, L0p, their ALMPs, and a round-robin arbiter for the link layers.
// It is held in reset while the link is down.
module arbmux
  import arbmux_pkg::*;
(
    input logic clk,
    input logic upstream,  // A strap: it is in an Upstream Port.

    // The physical layer.
    input  logic   [   2:0] phy_state,
    input  logic            phy_cxl,
    input  logic            phy_256b,
    input  logic            phy_cachemem,
    input  logic   [   4:0] phy_width,
    output state_t          phy_request,
    output logic   [   4:0] phy_width_order,
    input  logic            rx_valid,
    input  logic   [   1:0] rx_protocol,
    input  logic   [2047:0] rx_flit,
    output logic            tx_valid,
    input  logic            tx_ready,
    output logic   [   1:0] tx_protocol,
    output logic   [2047:0] tx_flit,

    // The link layers: CXL.io, and then CXL.cachemem.
    input  state_t [   1:0]         layer_request,
    input  logic   [   1:0][   4:0] layer_width,  // The fewest lanes that each needs.
    output state_t [   1:0]         vlsm_state,
    input  logic   [   1:0]         layer_tx_valid,
    output logic   [   1:0]         layer_tx_ready,
    input  logic   [   1:0][2047:0] layer_tx_flit,
    output logic   [   1:0]         layer_rx_valid,
    output logic   [2047:0]         layer_rx_flit
);
  timeunit 1ps; timeprecision 1ps;

  wire up = phy_state != DOWN;
  wire [1:0] enabled = {phy_cachemem, 1'b1} & {2{up && phy_cxl}};

  // Receiving. A 68B flit has four copies of an ALMP, and a 256B flit has one behind its header.
  almp_t rx_almp;
  assign rx_almp = phy_256b ? rx_flit[16+:32] : rx_flit[0+:32];
  wire got_almp = rx_valid && rx_protocol == ALMP;
  wire damaged = got_almp && !phy_256b && rx_flit[127:0] != {4{rx_almp}};
  logic spoken_to;  // An Upstream Port waits for the first ALMP (§5.1.2.2).

  always_ff @(posedge clk) begin
    layer_rx_valid <= {2{rx_valid}} & {rx_protocol == CACHEMEM, rx_protocol == IO};
    if (rx_valid) layer_rx_flit <= rx_flit;
    spoken_to <= up && (spoken_to || got_almp);
  end

  logic [1:0] may_transmit, asleep, recover, almp_due, almp_request, almp_taken;
  state_t [1:0] almp_state;

  for (genvar i = 0; i < 2; i++) begin : layer
    vlsm machine (
        .clk,
        .enable(enabled[i]),
        .upstream,
        .flit256(phy_256b),
        .phy_state,
        .wish(layer_request[i]),
        .state(vlsm_state[i]),
        .may_transmit(may_transmit[i]),
        .asleep(asleep[i]),
        .recover(recover[i]),
        .rx_valid(got_almp && !damaged && rx_almp.message == VLSM_MESSAGE && rx_almp.target == 4'(i + 1)),
        .rx_request(rx_almp.request),
        .rx_state(state_t'(rx_almp.state)),
        .tx_valid(almp_due[i]),
        .tx_request(almp_request[i]),
        .tx_state(almp_state[i]),
        .tx_taken(almp_taken[i])
    );
  end

  logic l0p_due, l0p_request, l0p_taken;
  logic [3:0] l0p_width;

  l0p widths (
      .clk,
      .enable(enabled[0] && phy_256b),
      .upstream,
      .may_ask(may_transmit != 0),
      .phy_state,
      .phy_width,
      .phy_width_order,
      .layer_width,
      .rx_valid(got_almp && rx_almp.message == L0P_MESSAGE),
      .rx_request(rx_almp.request),
      .rx_urgent(rx_almp.urgent),
      .rx_width(rx_almp.width),
      .tx_valid(l0p_due),
      .tx_request(l0p_request),
      .tx_width(l0p_width),
      .tx_taken(l0p_taken)
  );

  // Transmitting. ALMPs go first. In PCIe mode, CXL.io passes straight through (§5.2.1).
  logic cachemems_turn;

  wire room = phy_state == L0 && (!tx_valid || tx_ready);
  wire [1:0] almps = almp_due & {2{!upstream || spoken_to}};
  wire sends_almp = almps != 0 || l0p_due;
  wire [1:0] flits = layer_tx_valid & (phy_cxl ? may_transmit : 2'b01);
  wire picks_cachemem = flits == 2'b11 ? cachemems_turn : flits[1];
  assign almp_taken = {2{room}} & {almps == 2'b10, almps[0]};
  assign l0p_taken = room && almps == 0 && l0p_due;
  assign layer_tx_ready = {2{room && !sends_almp}} & flits & {picks_cachemem, !picks_cachemem};

  almp_t tx_almp;
  always_comb begin
    tx_almp = '0;
    if (almps != 0) begin
      {tx_almp.message, tx_almp.target} = {VLSM_MESSAGE, 2'b00, almps[0] ? IO : CACHEMEM};
      {tx_almp.request, tx_almp.state} = {almp_request[!almps[0]], 4'(almp_state[!almps[0]])};
    end else begin
      {tx_almp.message, tx_almp.target} = {L0P_MESSAGE, L0P};
      {tx_almp.request, tx_almp.width} = {l0p_request, l0p_width};
    end
  end

  always_ff @(posedge clk) begin
    if (tx_ready || !up || (phy_state != L0 && !phy_256b)) tx_valid <= 0;
    if (!up) cachemems_turn <= 0;
    if (room && sends_almp) begin
      {tx_valid, tx_protocol} <= {1'b1, ALMP};
      tx_flit <= phy_256b ? 2048'({tx_almp, 16'h0}) : 2048'({4{tx_almp}});
    end else if (layer_tx_ready != 0) begin
      {tx_valid, tx_protocol} <= {1'b1, picks_cachemem ? CACHEMEM : IO};
      tx_flit <= layer_tx_flit[picks_cachemem];
      cachemems_turn <= !picks_cachemem;
    end
  end

  // The request to the physical layer (Table 5-2). Retrain, LinkReset and the like override it.
  wire leaves_l2 = (vlsm_state[0] == L2 && !asleep[0]) || (vlsm_state[1] == L2 && !asleep[1]);
  wire [4:0] urgent = layer_request[0] > layer_request[1] ? layer_request[0] : layer_request[1];

  always_ff @(posedge clk) begin
    if (!up) phy_request <= ACTIVE;
    else if (phy_request > RETRAIN) phy_request <= phy_request;
    else if (urgent >= RETRAIN) phy_request <= urgent;
    else if (phy_state == L0 && (damaged || recover != 0)) phy_request <= RETRAIN;
    else if (leaves_l2) phy_request <= RESET;
    else if (!asleep[0] || (enabled[1] && !asleep[1]) || l0p_due) phy_request <= ACTIVE;
    else phy_request <= shallower(vlsm_state[0], enabled[1] ? vlsm_state[1] : vlsm_state[0]);
  end
endmodule
