// A link partner for a whole port: flitlab's port, with the fabric behind it, at the far end of the wire.
//
// The fabric's time is the simulator's. `clk` must be at least as fast as the flits come. Several partners
// may share a fabric, one for each port of a switch.
module flitlab_partner
  import flitlab_pkg::*;
(
    input  logic          clk,
    input  flitlab_wire_t tx,  // From your port.
    output flitlab_wire_t rx   // To it.
);
  timeunit 1ps; timeprecision 1ps;

  chandle fabric = null;
  int link_end;
  flitlab_wire_t sent = '0;
  flitlab_item_t items[$];
  flitlab_bytes_t contents[$];

  initial rx = '0;

  // Before the first clock. `side` is that of your port.
  function automatic void attach(chandle loaded, string link, int side);
    fabric = loaded;
    flitlab_require(fabric, flitlab_link_attach(fabric, link, side, FLITLAB_WIRE, 0, link_end));
  endfunction

  // The picoseconds for which `rx` will stay as it is, unless a `tx` changes. A bench may stretch its clock
  // by so much.
  function automatic longint slack();
    longint next;
    flitlab_require(fabric, flitlab_next_time(fabric, next));
    if (items.size() != 0 || rx.flit_valid || tx != sent) return 0;
    return (next - 1) / FLITLAB_PS + 1 - longint'($time);
  endfunction

  always @(posedge clk) begin
    flitlab_item_t  item;
    flitlab_bytes_t bytes;
    flitlab_require(fabric, flitlab_advance_to(fabric, longint'($time) * FLITLAB_PS));
    flitlab_send_wire(fabric, link_end, tx, sent);
    sent <= tx;

    forever begin
      bytes = '0;
      if (!flitlab_found(fabric, flitlab_link_receive(fabric, link_end, item, bytes, 256))) break;
      items.push_back(item);
      contents.push_back(bytes);
    end

    rx.flit_valid <= 0;
    if (items.size() != 0) begin
      item  = items.pop_front();
      bytes = contents.pop_front();
      if (item.kind == FLITLAB_WIRE_FLIT) begin
        rx.flit_valid <= 1;
        rx.flit <= bytes;
      end else begin
        rx.kind  <= 3'(item.kind);
        rx.rate  <= 16'(item.rate);
        rx.lanes <= 16'(item.lanes);
        rx.flags <= 4'(item.flags);
        rx.sets  <= bytes;
      end
    end
  end
endmodule
