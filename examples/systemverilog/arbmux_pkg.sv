// The codes and tables of the ARB/MUX (CXL 3.1 chapter 5).
package arbmux_pkg;
  timeunit 1ps; timeprecision 1ps;

  // Up to Retrain, these are the codes of an ALMP.
  typedef logic [4:0] state_t;
  localparam state_t RESET = 0, ACTIVE = 1, PMNAK = 2, DAPM = 3, L1_0 = 4, L1_3 = 7, L2 = 8, RETRAIN = 11;
  localparam state_t LINK_RESET = 16, LINK_DISABLE = 17;

  localparam logic [2:0] DOWN = 0, L0 = 1, RECOVERY = 2, HOT_RESET = 4, DISABLED = 5;
  localparam logic [1:0] IO = 1, CACHEMEM = 2, ALMP = 3;

  // Tables 5-6 and 5-7.
  typedef struct packed {
    logic [3:0] width;  // L0p: x16 is 0, and x1 is 4.
    logic [3:0] target;  // IO, CACHEMEM or L0P.
    logic       request;
    logic       urgent;  // L0p: a priority request.
    logic [1:0] reserved2;
    logic [3:0] state;
    logic [7:0] message;
    logic [7:0] reserved0;
  } almp_t;
  localparam logic [7:0] VLSM_MESSAGE = 8'h08, L0P_MESSAGE = 8'h01;
  localparam logic [3:0] L0P = 4, L0P_NAK = 8;

  function automatic logic [4:0] lanes_of(logic [3:0] width);
    return 5'd16 >> width;
  endfunction

  function automatic logic [3:0] width_code(logic [4:0] lanes);
    return lanes == 16 ? 0 : lanes == 8 ? 1 : lanes == 4 ? 2 : lanes == 2 ? 3 : 4;
  endfunction

  function automatic logic is_l1(state_t state);
    return state >= L1_0 && state <= L1_3;
  endfunction

  function automatic logic is_pm(state_t state);
    return state >= DAPM && state <= L2;
  endfunction

  // Of two power states, as Table 5-2 has it. DAPM takes the other.
  function automatic state_t shallower(state_t a, state_t b);
    if (a == DAPM) return b == DAPM ? L1_0 : b;
    return b == DAPM || a < b ? a : b;
  endfunction

  // Table 5-4.
  function automatic state_t resolve(state_t sent, state_t received);
    if (is_pm(sent)) return sent;
    if (sent == RESET) return received == ACTIVE ? ACTIVE : RESET;
    if (received == L2) return RESET;
    return is_l1(received) || (sent == RETRAIN && received == RETRAIN) ? RETRAIN : ACTIVE;
  endfunction
endpackage
