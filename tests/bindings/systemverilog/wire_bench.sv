// Two link partners, each the other's design, and a monitor between them. With +spoil, the monitor is shown
// ALMPs of the Upstream Port that have a stray bit. With +junit, it asks for a report that there is not.
module wire_bench;
  timeunit 1ps; timeprecision 1ps;
  import flitlab_pkg::*;

  localparam string PARTS = "host.cpu = {}\ndevice.mem = {}\nlink.slot = { between = ['cpu', 'mem'] }\n";
  localparam string LOAD =
      "region.far = { host = 'cpu', targets = ['mem'] }\ntraffic.load = { region = 'far', requests = 200 }\n";

  logic clk = 0, failed;
  bit spoil;
  flitlab_wire_t down, up, watched_up;

  flitlab_partner host (.clk, .tx(up), .rx(down));
  flitlab_partner device (.clk, .tx(down), .rx(up));
  flitlab_monitor monitor (.clk, .down, .up(watched_up), .failed);

  always_comb begin
    watched_up = up;
    if (spoil && up.flit[15:0] == 16'hCCCC) watched_up.flit[320] = 1;
  end

  initial begin
    chandle upper, lower;
    longint slack;
    string  flits;

    spoil = $test$plusargs("spoil") != 0;
    upper = flitlab_create();
    lower = flitlab_create();
    if ($value$plusargs("set=%s", flits)) begin
      flitlab_require(upper, flitlab_set(upper, flits));
      flitlab_require(lower, flitlab_set(lower, flits));
    end
    flitlab_require(upper, flitlab_load_text(upper, {PARTS, LOAD}));
    flitlab_require(lower, flitlab_load_text(lower, PARTS));
    host.attach(upper, "slot", FLITLAB_USP);
    device.attach(lower, "slot", FLITLAB_DSP);
    if ($test$plusargs("junit")) $write("%s", flitlab_report(upper, FLITLAB_REPORT_JUNIT));

    // The clock ticks only when something is due.
    #1;
    while (!failed && flitlab_verdict(upper) == FLITLAB_VERDICT_RUNNING) begin
      clk = 1;
      #1 clk = 0;
      slack = host.slack() < device.slack() ? host.slack() : device.slack();
      #(slack > 1 ? slack : 1);
    end
    $write("%s", flitlab_report(upper, FLITLAB_REPORT_VERDICT));
    $write("%s%s", monitor.report(FLITLAB_REPORT_VERDICT), monitor.report(FLITLAB_REPORT_COVERAGE));
    $finish;
  end
endmodule
