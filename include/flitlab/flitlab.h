/* flitlab's C interface (docs/c.md). docs/compatibility.md says what is promised.
 *
 * A handle holds all state. Handles may be used on different threads at once; one handle, by one thread at a
 * time. Times are femtoseconds since power-on. Text that a call gives back belongs to the handle, and is
 * valid until the next call that gives back text. */
#ifndef FLITLAB_FLITLAB_H
#define FLITLAB_FLITLAB_H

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
/* Takes NULL too. */
FLITLAB_API void flitlab_destroy(flitlab_fabric* fabric);
/* Why the last call on this handle failed. Never NULL, whatever the handle. */
FLITLAB_API const char* flitlab_message(const flitlab_fabric* fabric);

/* Before loading: "PATH=VALUE", as --set takes it. */
FLITLAB_API flitlab_status flitlab_set(flitlab_fabric* fabric, const char* setting);
/* A handle takes one scenario, from a file or from text. */
FLITLAB_API flitlab_status flitlab_load_file(flitlab_fabric* fabric, const char* path);
FLITLAB_API flitlab_status flitlab_load_text(flitlab_fabric* fabric, const char* toml);

/* Does all that is due by `time`, and leaves the clock there. */
FLITLAB_API flitlab_status flitlab_advance_to(flitlab_fabric* fabric, int64_t time);
FLITLAB_API flitlab_status flitlab_now(flitlab_fabric* fabric, int64_t* time);
/* When the fabric next has something to do, or FLITLAB_NEVER. */
FLITLAB_API flitlab_status flitlab_next_time(flitlab_fabric* fabric, int64_t* time);

/* The results so far: the document of `flitlab run --json`. */
FLITLAB_API flitlab_status flitlab_results(flitlab_fabric* fabric, const char** json);

#ifdef __cplusplus
}
#endif

#endif
