/* Uses a device from one host, through a retrained link, and then moves it to another.
 *
 *   cc move.c $(pkg-config --cflags --libs flitlab) && ./a.out move.toml */

#include <flitlab/flitlab.h>
#include <stdio.h>
#include <stdlib.h>

static void check(flitlab_fabric* fabric, flitlab_status status) {
  if (status == FLITLAB_OK) return;
  fprintf(stderr, "%s\n", flitlab_message(fabric));
  exit(1);
}

/* Writes a greeting to a region, and times the read that brings it back. */
static void greet(flitlab_fabric* fabric, const char* region) {
  const char greeting[] = "hello, far memory";
  char text[sizeof greeting];
  const char* host = NULL;
  uint64_t base = 0;
  uint64_t size = 0;
  int64_t start = 0;
  int64_t end = 0;

  check(fabric, flitlab_region(fabric, region, &host, &base, &size));
  check(fabric, flitlab_write(fabric, host, base, greeting, sizeof greeting));
  check(fabric, flitlab_now(fabric, &start));
  check(fabric, flitlab_read(fabric, host, base, text, sizeof text));
  check(fabric, flitlab_now(fabric, &end));
  printf("host %s read \"%s\" in %.1f ns\n", host, text, (double)(end - start) / FLITLAB_NS);
}

int main(int argc, char** argv) {
  flitlab_fabric* fabric = flitlab_create();
  flitlab_event event;
  const char* json = NULL;

  check(fabric, flitlab_load_file(fabric, argc > 1 ? argv[1] : "move.toml"));
  check(fabric, flitlab_boot(fabric));

  check(fabric, flitlab_watch(fabric, "ltssm"));
  check(fabric, flitlab_inject(fabric, "{ kind = 'retrain', link = 'down' }"));
  greet(fabric, "at_a");
  while (flitlab_poll_event(fabric, &event) == FLITLAB_OK)
    printf("  %s entered %s\n", event.where, event.name);

  check(fabric, flitlab_manage(fabric, "{ operation = 'unbind', device = 'mem', host = 'a' }", &json));
  check(fabric, flitlab_manage(fabric, "{ operation = 'bind', device = 'mem', host = 'b' }", &json));
  greet(fabric, "at_b");

  flitlab_destroy(fabric);
  return 0;
}
