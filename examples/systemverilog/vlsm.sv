// A virtual link state machine (CXL 3.1 §5.1), for either end of a link and either flit mode.
module vlsm
  import arbmux_pkg::*;
#(
    parameter int WATCHDOG    = 20000,  // 68B: clocks without an answer before it asks for Recovery.
    parameter int PMNAK_DELAY = 1000    // 256B: clocks that a Downstream Port waits for its link layer.
) (
    input logic clk,
    input logic enable,  // The link is up, and has this vLSM.
    input logic upstream,
    input logic flit256,
    input logic [2:0] phy_state,

    input  state_t wish,  // The link layer's request.
    output state_t state,
    output logic   may_transmit,
    output logic   asleep,  // It does not need the link.
    output logic   recover,

    input  logic   rx_valid,
    input  logic   rx_request,
    input  state_t rx_state,
    output logic   tx_valid,
    output logic   tx_request,
    output state_t tx_state,
    input  logic   tx_taken
);
  timeunit 1ps; timeprecision 1ps;

  // A vLSM is in one exchange at a time. All zeros is none.
  typedef struct packed {
    // Status synchronization (§5.1.2.3).
    logic   pending;  // STATUS_EXCHANGE_PENDING.
    state_t snapshot;
    state_t heard;
    // That, or the Active handshake (§5.1.2.2).
    logic   status_sent;
    logic   status_received;
    logic   request_sent;
    logic   status_owed;
    // PM entry (§5.1.2.4.2): a Request has been sent, or received.
    logic   pm;
    state_t pm_state;
    logic [15:0] age;
  } exchange_t;

  exchange_t now, next;
  state_t next_state;

  wire awaits_status = (now.pending ? now.status_sent : now.request_sent) && !now.status_received;
  wire grantable = is_pm(wish) && (wish == L2) == (now.pm_state == L2);
  // A grant may be shallower than the request.
  wire granted = now.pm_state == L2 ? rx_state == L2 :
      is_l1(rx_state) && (now.pm_state == DAPM || rx_state <= now.pm_state);

  assign may_transmit = state == ACTIVE && !awaits_status && !(upstream && now.pm);
  assign asleep = is_pm(state) && is_pm(wish) && !now.pending;

  // The ALMP that is due. None leaves while one arrives, so that a clock has one change of state at most.
  always_comb begin
    {tx_valid, tx_request, tx_state} = {enable && !rx_valid, 1'b0, ACTIVE};
    if (now.pending) begin
      tx_valid &= !now.status_sent;
      tx_state = now.snapshot;
    end else if (now.status_owed) begin
      tx_state = ACTIVE;
    end else if (now.pm && upstream) begin  // An abort, which 256B flit mode lacks.
      tx_valid &= !flit256 && wish != now.pm_state;
      tx_request = 1;
    end else if (now.pm) begin
      tx_valid &= grantable || (flit256 && now.age >= 16'(PMNAK_DELAY));
      tx_state = grantable ? shallower(now.pm_state, wish) : PMNAK;
    end else if (state == ACTIVE) begin
      tx_valid &= !now.request_sent && upstream && is_pm(wish);
      {tx_request, tx_state} = {1'b1, wish};
    end else begin
      tx_valid &= !now.request_sent && (state == RESET || state == RETRAIN || (is_l1(state) && wish == ACTIVE));
      tx_request = 1;
    end
  end

  always_comb begin
    {next, next_state} = {now, state};
    next.age = awaits_status || now.pm ? now.age + 16'(now.age != '1) : 0;
    recover = !flit256 && awaits_status && now.age >= 16'(WATCHDOG);

    if (rx_valid && now.pending) begin
      if (rx_request || now.status_received) recover = 1;
      else {next.status_received, next.heard} = {1'b1, rx_state};
    end else if (rx_valid && rx_request && rx_state == ACTIVE) begin
      if (is_l1(state)) next_state = RETRAIN;
      if (!upstream) next.pm = 0;
      next.status_owed = state != L2;
    end else if (rx_valid && rx_request) begin
      if (upstream || awaits_status) recover = !flit256;
      else if (state == ACTIVE && !now.pm) {next.pm, next.pm_state} = {1'b1, rx_state};
    end else if (rx_valid) begin
      if (awaits_status && rx_state == ACTIVE) next.status_received = 1;
      else if (upstream && now.pm && (granted || (flit256 && rx_state == PMNAK))) {next, next_state} = {exchange_t'(0), rx_state};
      else recover = !flit256;
    end else if (tx_taken && now.pending) begin
      next.status_sent = 1;
    end else if (tx_taken && tx_state == ACTIVE) begin
      if (tx_request) {next.request_sent, next.pm, next.age} = {2'b10, 16'd0};
      else {next.status_owed, next.status_sent} = {1'b0, state == RESET || state == RETRAIN};
    end else if (tx_taken && tx_request) begin
      {next.pm, next.pm_state} = {1'b1, tx_state};
`ifdef PLANTED_BUG
      next_state = tx_state;  // It must wait for the Status.
`endif
    end else if (tx_taken) begin
      next = '0;
      if (tx_state != PMNAK) next_state = tx_state;
    end else if (state == PMNAK && wish == ACTIVE) begin
      next_state = ACTIVE;
    end

    if (next.pending && next.status_sent && next.status_received) begin
      next_state = resolve(next.snapshot, next.heard);
      next = '0;
    end else if (!next.pending && next.status_received && (state == ACTIVE || next.status_sent)) begin
      next_state = ACTIVE;
      {next.request_sent, next.status_received, next.status_sent} = '0;
    end

    // The LTSSM overrides all that. With 256B flits, a Recovery passes the vLSMs by.
    if (!enable) begin
      {next, next_state} = {exchange_t'(0), RESET};
    end else if (phy_state == HOT_RESET || phy_state == DISABLED) begin
      {next, next_state} = {exchange_t'(0), phy_state == DISABLED ? LINK_DISABLE : LINK_RESET};
    end else if (phy_state == RECOVERY && !flit256) begin
      {next, next_state} = {exchange_t'(0), state == ACTIVE ? RETRAIN : state};
      {next.pending, next.snapshot} = {1'b1, now.pending ? now.snapshot : state};
    end
  end

  always_ff @(posedge clk) {now, state} <= {next, next_state};
endmodule
