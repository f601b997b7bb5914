/* Your own design at an end of a link (docs/testbench.md). The rules of flitlab.h hold here too. */
#ifndef FLITLAB_LINK_H
#define FLITLAB_LINK_H

/* NOLINTBEGIN: this is C. */
#include "flitlab.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum flitlab_side {
  FLITLAB_DSP = 0, /* The Downstream Port, on the host's side. */
  FLITLAB_USP = 1
} flitlab_side;

/* How much of the port is yours. */
typedef enum flitlab_level {
  FLITLAB_WIRE = 0,      /* All of it. */
  FLITLAB_ABOVE_PHY = 1, /* The ARB/MUX and all above it. */
  FLITLAB_ARBMUX = 2     /* The ARB/MUX alone. */
} flitlab_level;

/* "In" is what you receive, and "out" what you send. Each names the fields that it uses. */
typedef enum flitlab_item_kind {
  /* On the wire, in and out. Each of the first four lasts until another of them comes. */
  FLITLAB_ELECTRICAL_IDLE = 1,
  FLITLAB_ORDERED_SETS = 2, /* rate, lanes; 16 bytes for each lane up to the highest. */
  FLITLAB_DATA_STREAM = 3,  /* rate, lanes, flags. */
  FLITLAB_BEACON = 4,       /* lanes. */
  FLITLAB_WIRE_FLIT = 5,    /* 68 bytes, the protocol ID first, or 256. */

  /* Between the physical layer and your ARB/MUX. */
  FLITLAB_PHY_FLIT = 6,    /* In and out: protocol; 66 or 256 bytes. */
  FLITLAB_PHY_STATE = 7,   /* In: state (flitlab_phy_state), rate, width, flags. */
  FLITLAB_PHY_REQUEST = 8, /* Out: state. */
  FLITLAB_PHY_WIDTH = 9,   /* L0p. Out to order a width, and in when it is reached: width. */

  /* Between your ARB/MUX and the link layer that `protocol` names. */
  FLITLAB_VLSM_STATE = 10,    /* Out: state. */
  FLITLAB_LAYER_REQUEST = 11, /* In, or out at FLITLAB_ABOVE_PHY: state. */
  FLITLAB_LAYER_FLIT = 12,    /* In and out: 66 or 256 bytes. */
  FLITLAB_LAYER_FLUSH = 13,   /* In: drop the flits that you hold of that link layer. */
  FLITLAB_LAYER_WIDTH = 14    /* In: width, which is 0 if any will do; flags. */
} flitlab_item_kind;

typedef enum flitlab_protocol { FLITLAB_IO = 1, FLITLAB_CACHEMEM = 2, FLITLAB_ALMP = 3 } flitlab_protocol;

/* Up to Retrain, these are the codes of an ALMP. */
typedef enum flitlab_vlsm_state {
  FLITLAB_RESET = 0,
  FLITLAB_ACTIVE = 1,
  FLITLAB_ACTIVE_PMNAK = 2,
  FLITLAB_DAPM = 3,
  FLITLAB_L1_0 = 4,
  FLITLAB_L1_1 = 5,
  FLITLAB_L1_2 = 6,
  FLITLAB_L1_3 = 7,
  FLITLAB_L2 = 8,
  FLITLAB_RETRAIN = 11,
  FLITLAB_LINK_RESET = 16,
  FLITLAB_LINK_DISABLE = 17,
  FLITLAB_LINK_ERROR = 18
} flitlab_vlsm_state;

typedef enum flitlab_phy_state {
  FLITLAB_PHY_DOWN = 0,
  FLITLAB_PHY_L0 = 1,
  FLITLAB_PHY_RECOVERY = 2,
  FLITLAB_PHY_ASLEEP = 3, /* L1 or L2. */
  FLITLAB_PHY_HOT_RESET = 4,
  FLITLAB_PHY_DISABLED = 5
} flitlab_phy_state;

typedef enum flitlab_item_flag {
  FLITLAB_68B = 1, /* With neither this nor the next, a data stream is made of idle symbols. */
  FLITLAB_256B = 2,
  FLITLAB_SYNC_HEADER_BYPASS = 4,
  FLITLAB_REVERSED = 8, /* A data stream is striped from its highest lane down. */
  FLITLAB_CXL = 16,     /* Without it, the link is in PCIe mode and the ARB/MUX is bypassed. */
  FLITLAB_HAS_CACHEMEM = 32,
  FLITLAB_LATENCY_OPTIMIZED = 64,
  FLITLAB_PRIORITY = 128 /* Of an L0p request. */
} flitlab_item_flag;

#define FLITLAB_MAX_ITEM_BYTES 256

/* The fields that a kind does not use are 0 when you receive it, and are not read when you send it. */
typedef struct flitlab_item {
  uint32_t kind;
  uint32_t size; /* Of its bytes. */
  uint32_t protocol;
  uint32_t state;
  uint32_t flags;
  uint32_t rate;  /* In MT/s: 2500, 5000, 8000, 16000, 32000 or 64000. */
  uint32_t lanes; /* Bit n is lane n. */
  uint32_t width; /* A number of lanes. */
} flitlab_item;

/* After loading, and before any call that needs the fabric: takes over one end of the named link, and turns
 * the checker on. With both ends at FLITLAB_WIRE, flitlab only watches.
 *
 * `side` is a flitlab_side, and `level` a flitlab_level. `latency` is the longest that your ARB/MUX takes to
 * react, which the scoreboard allows for. It is 0 at FLITLAB_WIRE, and at FLITLAB_ABOVE_PHY to do without the
 * scoreboard. Ends are numbered from 0. */
FLITLAB_API flitlab_status flitlab_link_attach(flitlab_fabric* fabric, const char* link, int side, int level,
                                               int64_t latency, int* end);
/* In place of loading: aims compliance tests at your ARB/MUX, which is end 0 at FLITLAB_ARBMUX. `tests` has
 * numbers or sections within 14.5, parted by commas or spaces. If it is empty, all of those run. */
FLITLAB_API flitlab_status flitlab_link_compliance(flitlab_fabric* fabric, const char* tests, int side,
                                                   int64_t latency);

/* Lets time pass until some end has an item for you, or else until `limit`, which is FLITLAB_EMPTY. With
 * FLITLAB_NEVER, the clock stops at the last thing that happens. */
FLITLAB_API flitlab_status flitlab_link_wait(flitlab_fabric* fabric, int64_t limit, int64_t* now);
/* The oldest item, or FLITLAB_EMPTY. */
FLITLAB_API flitlab_status flitlab_link_receive(flitlab_fabric* fabric, int end, flitlab_item* item,
                                                void* bytes, uint32_t capacity);
/* It takes effect at the present time. FLITLAB_FAILED: the physical layer has no room for the flit yet. */
FLITLAB_API flitlab_status flitlab_link_send(flitlab_fabric* fabric, int end, const flitlab_item* item,
                                             const void* bytes);

typedef enum flitlab_verdict {
  FLITLAB_VERDICT_RUNNING = 0, /* For good, if the scenario has no traffic and no rule is broken. */
  FLITLAB_VERDICT_PASSED = 1,
  FLITLAB_VERDICT_FAILED = 2
} flitlab_verdict;

typedef enum flitlab_report {
  FLITLAB_REPORT_VERDICT = 0, /* What was checked; of a failure, the rule and the ladder that led to it. */
  FLITLAB_REPORT_LADDER = 1,
  FLITLAB_REPORT_COVERAGE = 2,
  FLITLAB_REPORT_COVERAGE_FILE = 3, /* As `flitlab verify random --merge` reads it. */
  FLITLAB_REPORT_JUNIT = 4          /* Of compliance tests. */
} flitlab_report;

/* Stores a flitlab_verdict. It is cheap enough to ask at every clock. */
FLITLAB_API flitlab_status flitlab_link_verdict(flitlab_fabric* fabric, int* verdict);
/* `which` is a flitlab_report. A call that fails gives "". */
FLITLAB_API flitlab_status flitlab_link_report(flitlab_fabric* fabric, int which, const char** text);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
