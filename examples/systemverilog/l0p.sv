// Negotiates the width of a link with 256B flits (CXL 3.1 §5.1.2.5). It asks once for each new need of its
// link layers, and never with priority.
module l0p
  import arbmux_pkg::*;
#(
    parameter int PAUSE = 1000  // Clocks from the end of one change to the request for the next.
) (
    input logic clk,
    input logic enable,  // The link is up, with 256B flits.
    input logic upstream,
    input logic may_ask,  // A vLSM is Active.

    input  logic [2:0]      phy_state,
    input  logic [4:0]      phy_width,
    output logic [4:0]      phy_width_order,
    input  logic [1:0][4:0] layer_width,

    input  logic       rx_valid,
    input  logic       rx_request,
    input  logic       rx_urgent,
    input  logic [3:0] rx_width,
    output logic       tx_valid,
    output logic       tx_request,
    output logic [3:0] tx_width,
    input  logic       tx_taken
);
  timeunit 1ps; timeprecision 1ps;

  logic was_in_l0, owed, awaits_answer;
  logic [3:0] answer;
  logic [4:0] full;    // As trained.
  logic [4:0] asked;   // By the last request since the link entered L0.
  logic [4:0] target;  // Of the change in hand, or else the present width.
  logic [15:0] pause;

  wire [4:0] most = layer_width[0] > layer_width[1] ? layer_width[0] : layer_width[1];
  wire [4:0] needed = most < full ? most : full;
  wire [4:0] rx_lanes = lanes_of(rx_width);
  // Of two requests that cross, the wider wins, and then the Downstream Port's.
  wire suits = awaits_answer ? rx_lanes > asked || (rx_lanes == asked && upstream) :
      rx_lanes >= needed || rx_lanes >= phy_width;
  wire accepts = rx_lanes <= full && (rx_urgent || suits);
  wire idle = was_in_l0 && !awaits_answer && target == phy_width && pause == 0;

  assign tx_valid = enable && !rx_valid &&
      (owed || (may_ask && idle && needed != 0 && needed != phy_width && needed != asked));
  assign tx_request = !owed;
  assign tx_width = owed ? answer : width_code(needed);

  always_ff @(posedge clk) begin
    was_in_l0 <= phy_state == L0;
    phy_width_order <= 0;
    pause <= target != phy_width ? 16'(PAUSE) : pause - 16'(pause != 0);

    if (rx_valid && rx_request) begin
      {owed, answer} <= {1'b1, accepts ? rx_width : L0P_NAK};
      if (accepts) target <= rx_lanes;
    end else if (rx_valid) begin
      awaits_answer <= 0;
      if (awaits_answer && asked != 0 && rx_lanes == asked) {target, phy_width_order} <= {2{asked}};
    end else if (tx_taken) begin
      owed <= 0;
      if (tx_request) {awaits_answer, asked} <= {1'b1, needed};
    end

    // Each entry into L0 is at the full width.
    if (!was_in_l0) {full, target, asked, pause} <= {phy_width, phy_width, 5'd0, 16'd0};
    if (!enable) {owed, awaits_answer, phy_width_order} <= '0;
  end
endmodule
