/* flitlab's C interface (docs/c.md). docs/compatibility.md says what is promised.
 *
 * A handle holds all state. Handles may be used on different threads at once; one handle, by one thread at a
 * time. Times are femtoseconds since power-on. Text that a call gives back belongs to the handle, and is
 * valid until the next call that gives back text. */
#ifndef FLITLAB_FLITLAB_H
#define FLITLAB_FLITLAB_H

/* NOLINTBEGIN: this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FLITLAB_API __attribute__((visibility("default")))

#define FLITLAB_ABI_VERSION 1

#define FLITLAB_NS INT64_C(1000000) /* A nanosecond. */
#define FLITLAB_NEVER INT64_MAX

typedef enum flitlab_status {
  FLITLAB_OK = 0,
  FLITLAB_NULL_ARGUMENT = 1,
  FLITLAB_BAD_INPUT = 2,
  FLITLAB_OUT_OF_ORDER = 3, /* The handle is in no state for this call. */
  FLITLAB_SHORT_BUFFER = 4, /* The length that is needed has been stored, and nothing is lost. */
  FLITLAB_FAILED = 5,       /* The fabric refused, or did not answer. */
  FLITLAB_NO_MEMORY = 6,
  FLITLAB_INTERNAL = 7,   /* A bug in flitlab. */
  FLITLAB_EMPTY = 8,      /* A poll has nothing to give. It is no error. */
  FLITLAB_INTERRUPTED = 9 /* By the function of flitlab_on_interrupt(). The fabric can go on. */
} flitlab_status;

typedef struct flitlab_fabric flitlab_fabric;

/* The library's FLITLAB_ABI_VERSION, and its release, such as "0.1.0". */
FLITLAB_API int flitlab_abi_version(void);
FLITLAB_API const char* flitlab_version(void);

/* NULL if there is no memory. */
FLITLAB_API flitlab_fabric* flitlab_create(void);
/* Takes NULL too. It does nothing if a callback of that handle calls it. */
FLITLAB_API void flitlab_destroy(flitlab_fabric* fabric);
/* Why the last call on this handle failed. Never NULL, whatever the handle. */
FLITLAB_API const char* flitlab_message(const flitlab_fabric* fabric);

/* Scenario */

/* Before loading: "PATH=VALUE", as --set takes it. */
FLITLAB_API flitlab_status flitlab_set(flitlab_fabric* fabric, const char* setting);
/* A handle takes one scenario, from a file or from text. */
FLITLAB_API flitlab_status flitlab_load_file(flitlab_fabric* fabric, const char* path);
FLITLAB_API flitlab_status flitlab_load_text(flitlab_fabric* fabric, const char* toml);
/* Before time first advances: holds every link to the rules, as --check does. */
FLITLAB_API flitlab_status flitlab_check(flitlab_fabric* fabric);

/* Time */

/* Trains the links and enumerates. It returns at the instant when the scenario's traffic starts. */
FLITLAB_API flitlab_status flitlab_boot(flitlab_fabric* fabric);
/* Runs the rest of the scenario, as `flitlab run` does. The results tell whether it went well. */
FLITLAB_API flitlab_status flitlab_run(flitlab_fabric* fabric);
/* Does all that is due by `time`, and leaves the clock there. */
FLITLAB_API flitlab_status flitlab_advance_to(flitlab_fabric* fabric, int64_t time);
FLITLAB_API flitlab_status flitlab_now(flitlab_fabric* fabric, int64_t* time);
/* When the fabric next has something to do, or FLITLAB_NEVER. */
FLITLAB_API flitlab_status flitlab_next_time(flitlab_fabric* fabric, int64_t* time);
/* A long call asks `interrupted` every few milliseconds, and stops if that is not 0. NULL asks nobody. */
FLITLAB_API flitlab_status flitlab_on_interrupt(flitlab_fabric* fabric, int (*interrupted)(void* context),
                                                void* context);

/* Memory, once the fabric has booted. An address is a host's physical one, in one of its regions. */

/* Where a region lies. `host` may be NULL. */
FLITLAB_API flitlab_status flitlab_region(flitlab_fabric* fabric, const char* region, const char** host,
                                          uint64_t* base, uint64_t* size);
/* These take any alignment, and advance time until the last line has been answered. */
FLITLAB_API flitlab_status flitlab_read(flitlab_fabric* fabric, const char* host, uint64_t address,
                                        void* data, size_t size);
FLITLAB_API flitlab_status flitlab_write(flitlab_fabric* fabric, const char* host, uint64_t address,
                                         const void* data, size_t size);

/* A read or a write of one line. */
typedef struct flitlab_access {
  uint64_t id;          /* Whoever asks picks it, and it comes back with the answer. */
  uint64_t address;     /* A multiple of 64: the host's, or at a device the device's own. */
  uint64_t byte_enable; /* Of a write. Bit n is data[n]. */
  int64_t time;         /* When the fabric made this request or answer. */
  uint16_t ld;          /* At a device: the logical device. */
  uint8_t write;
  uint8_t poison;    /* The data is bad, or there was no answer. */
  uint32_t reserved; /* 0. */
  uint8_t data[64];
} flitlab_access;

/* Begins an access, which goes on as time advances. Those to one line keep their order. */
FLITLAB_API flitlab_status flitlab_submit(flitlab_fabric* fabric, const char* host,
                                          const flitlab_access* access);
/* The oldest answer to any host, or FLITLAB_EMPTY. */
FLITLAB_API flitlab_status flitlab_poll_answer(flitlab_fabric* fabric, flitlab_access* access);
/* Does an access at the device that holds the line, in no time and past the links. It names that device, and
 * makes `address` and `ld` the device's. If the device's memory is attached, the rest is the caller's job. */
FLITLAB_API flitlab_status flitlab_debug_access(flitlab_fabric* fabric, const char* host,
                                                flitlab_access* access, const char** device);

/* The caller's own memory behind a Type 3 device. Each request that it polls, it answers when it likes. */
FLITLAB_API flitlab_status flitlab_memory_attach(flitlab_fabric* fabric, const char* device);
FLITLAB_API flitlab_status flitlab_memory_poll(flitlab_fabric* fabric, const char* device,
                                               flitlab_access* request);
FLITLAB_API flitlab_status flitlab_memory_answer(flitlab_fabric* fabric, const char* device,
                                                 const flitlab_access* answer);

/* Management, once the fabric has booted. It is out of band, and time advances until the answer has come. */

/* `step` is one of a scenario's manager: { operation = "bind", device = "mem1", host = "cpu" }. The answer is
 * the document of `flitlab fm --json`, with FLITLAB_FAILED too. */
FLITLAB_API flitlab_status flitlab_manage(flitlab_fabric* fabric, const char* step, const char** json);
/* One CCI command to the switch or device with that EID. A refusal is FLITLAB_OK, with its return code. */
FLITLAB_API flitlab_status flitlab_command(flitlab_fabric* fabric, uint8_t eid, uint16_t opcode,
                                           const void* input, size_t size, uint16_t* return_code);
/* Copies the output of the last command. */
FLITLAB_API flitlab_status flitlab_command_output(flitlab_fabric* fabric, void* buffer, size_t capacity,
                                                  size_t* size);

/* Faults */

/* `fault` is as in a scenario: { kind = "retrain", link = "up" }. Its `at` counts from now. */
FLITLAB_API flitlab_status flitlab_inject(flitlab_fabric* fabric, const char* fault);

/* Results and events */

/* The results so far: the document of `flitlab run --json`. A call that fails gives "". */
FLITLAB_API flitlab_status flitlab_results(flitlab_fabric* fabric, const char** json);

typedef struct flitlab_event {
  int64_t time;
  const char* kind;
  const char* where; /* A port such as "up.dsp", a link, or a component. */
  const char* name;  /* The new state, the rule or the return code. */
  const char* detail;
} flitlab_event;

/* From now on, keeps the events of a kind: "ltssm", "vlsm", "fault", "violation" or "refusal". */
FLITLAB_API flitlab_status flitlab_watch(flitlab_fabric* fabric, const char* kind);
/* The oldest, or FLITLAB_EMPTY. */
FLITLAB_API flitlab_status flitlab_poll_event(flitlab_fabric* fabric, flitlab_event* event);

/* Codecs, for which the handle needs no scenario. Each gives the document of `flitlab decode KIND --json`.
 * `options` is NULL, or words such as "down flit-mode" (docs/c.md). */

FLITLAB_API flitlab_status flitlab_decode(flitlab_fabric* fabric, const char* kind, const void* bytes,
                                          size_t size, const char* options, const char** json);
/* For text that the command reads: hex, a kernel log, a dump of lspci. */
FLITLAB_API flitlab_status flitlab_decode_text(flitlab_fabric* fabric, const char* kind, const char* text,
                                               const char* options, const char** json);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
