#include <gmock/gmock.h>

#include <array>
#include <future>
#include <latch>
#include <string>

#include "flitlab/flitlab.h"

namespace {

/// Uses each part of the interface, and returns all that it was told.
std::string live_a_life(const char* setting) {
  flitlab_fabric* fabric = flitlab_create();
  std::string told;
  const char* text = "";
  const auto ok = [&](flitlab_status status) { EXPECT_EQ(status, FLITLAB_OK) << flitlab_message(fabric); };
  std::uint64_t base = 0;
  std::uint64_t size = 0;
  std::array<char, 6> data{};

  ok(flitlab_set(fabric, setting));
  ok(flitlab_set(fabric, "traffic.load.requests=2000"));
  ok(flitlab_set(fabric, "link.up.ber=1e-6"));
  ok(flitlab_load_file(fabric, FLITLAB_SOURCE_DIR "/examples/pooling.toml"));
  ok(flitlab_check(fabric));
  ok(flitlab_watch(fabric, "ltssm"));
  ok(flitlab_boot(fabric));
  ok(flitlab_inject(fabric, R"({ kind = "retrain", link = "up" })"));
  ok(flitlab_manage(fabric, R"({ operation = "ports" })", &text));
  told += text;
  ok(flitlab_run(fabric));
  ok(flitlab_region(fabric, "pool", &text, &base, &size));
  ok(flitlab_write(fabric, text, base, "hello", data.size()));
  ok(flitlab_read(fabric, text, base, data.data(), data.size()));
  EXPECT_STREQ(data.data(), "hello");
  for (flitlab_event event{}; flitlab_poll_event(fabric, &event) == FLITLAB_OK;) told += event.detail;
  ok(flitlab_decode_text(fabric, "almp", "00 08 81 01", nullptr, &text));
  told += text;
  ok(flitlab_results(fabric, &text));
  told += text;
  flitlab_destroy(fabric);
  return told;
}

// The threads come first, so that they meet whatever is made on first use.
TEST(Threads, TwoFabricsAtOnceGiveWhatEachDoesAlone) {
  for (const char* other : {"seed=2", "link.up.flit=256b"}) {
    std::latch start{2};
    const auto on_a_thread = [&](const char* setting) {
      return std::async(std::launch::async, [&start, setting] {
        start.arrive_and_wait();
        return live_a_life(setting);
      });
    };
    auto first = on_a_thread(other);
    auto second = on_a_thread(other);
    const std::string told = first.get();
    EXPECT_EQ(second.get(), told);
    EXPECT_EQ(live_a_life(other), told);
  }
}

}  // namespace
