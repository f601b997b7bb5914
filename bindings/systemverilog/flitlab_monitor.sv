// Watches a link between two ports of yours, from before it trains, with flitlab's checker and coverage.
module flitlab_monitor
  import flitlab_pkg::*;
#(
    parameter bit FLIT_MODE = 0  // Both ports offer 256B flits. Only the names of coverage bins depend on it.
) (
    input  logic          clk,
    input  flitlab_wire_t down,   // As the Downstream Port sends it.
    input  flitlab_wire_t up,
    output logic          failed  // A rule has been broken: see report(FLITLAB_REPORT_VERDICT).
);
  timeunit 1ps; timeprecision 1ps;

  chandle fabric;
  int dsp, usp;
  flitlab_wire_t last_down = '0, last_up = '0;

  initial begin
    failed = 0;
    fabric = flitlab_create();
    if (FLIT_MODE) flitlab_require(fabric, flitlab_set(fabric, "link.watched.flit=256b"));
    flitlab_require(fabric, flitlab_load_text(
                    fabric, "[host.dsp]\n[device.usp]\n[link.watched]\nbetween = ['dsp', 'usp']\n"));
    flitlab_require(fabric, flitlab_link_attach(fabric, "watched", FLITLAB_DSP, FLITLAB_WIRE, 0, dsp));
    flitlab_require(fabric, flitlab_link_attach(fabric, "watched", FLITLAB_USP, FLITLAB_WIRE, 0, usp));
  end

  // `which` is one of FLITLAB_REPORT_*.
  function automatic string report(int which);
    return flitlab_report(fabric, which);
  endfunction

  always @(posedge clk) begin
    if (down != last_down || up != last_up || down.flit_valid || up.flit_valid) begin
      flitlab_require(fabric, flitlab_advance_to(fabric, longint'($time) * FLITLAB_PS));
      flitlab_send_wire(fabric, dsp, down, last_down);
      flitlab_send_wire(fabric, usp, up, last_up);
      last_down <= down;
      last_up <= up;
      failed <= flitlab_verdict(fabric) == FLITLAB_VERDICT_FAILED;
    end
  end
endmodule
