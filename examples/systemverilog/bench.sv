// Runs the ARB/MUX of arbmux.sv against flitlab.
//
//   +scenario=FILE      It stands on the link "slot" of this scenario.
//   +set=PATH=VALUE     A setting for that, as `flitlab run --set` takes it.
//   +compliance=TESTS   In place of a scenario, these compliance tests are aimed at it.
//   +dsp                It is in the Downstream Port, and not in the Upstream Port.
//   +ladder             Print the ladder of a run that passes too.
module bench;
  timeunit 1ps; timeprecision 1ps;
  import flitlab_pkg::*;

  logic clk = 0;
  initial forever #500 clk = !clk;

  logic upstream, phy_cxl, phy_256b, phy_cachemem, rx_valid, tx_valid, tx_ready;
  logic [1:0] rx_protocol, tx_protocol, layer_tx_valid, layer_tx_ready, layer_rx_valid;
  logic [2:0] phy_state;
  logic [4:0] phy_request, phy_width, phy_width_order;
  logic [1:0][4:0] layer_request, layer_width, vlsm_state;
  logic [2047:0] rx_flit, tx_flit, layer_rx_flit;
  logic [1:0][2047:0] layer_tx_flit;

  // flitlab is first clocked when the design has come out of reset.
  logic started = 0;
  initial #4200 started = 1;

  arbmux dut (.*);
  flitlab_arbmux_partner #(.LONGEST_TIMER(20000)) partner (.clk(clk && started), .layer_priority(), .*);

  initial begin
    chandle fabric;
    string  text;
    int     side;

    upstream = $test$plusargs("dsp") == 0;
    side = upstream ? FLITLAB_USP : FLITLAB_DSP;
    fabric = flitlab_create();
    if ($value$plusargs("compliance=%s", text)) begin
      partner.run_compliance(fabric, text, side);
    end else begin
      if ($value$plusargs("set=%s", text)) flitlab_require(fabric, flitlab_set(fabric, text));
      if (!$value$plusargs("scenario=%s", text)) text = "power.toml";
      flitlab_require(fabric, flitlab_load_file(fabric, text));
      partner.attach(fabric, "slot", side);
    end

    while (flitlab_verdict(fabric) == FLITLAB_VERDICT_RUNNING && $time < 64'd20_000_000_000) #100_000;

    if ($test$plusargs("ladder")) $write("%s", flitlab_report(fabric, FLITLAB_REPORT_LADDER));
    $write("%s\n", flitlab_report(fabric, FLITLAB_REPORT_VERDICT));
    if (flitlab_verdict(fabric) == FLITLAB_VERDICT_RUNNING) $fatal(1, "no verdict after 20 million clocks");
    if (flitlab_verdict(fabric) == FLITLAB_VERDICT_FAILED) $fatal(1, "the ARB/MUX has failed");
    $write("%s", flitlab_report(fabric, FLITLAB_REPORT_COVERAGE));
    $finish;
  end
endmodule
