#include <algorithm>
#include <array>
#include <random>

#include "bindings/c/fixture.h"

namespace flitlab::testing {
namespace {

class CMemory : public CFabric {
 protected:
  static constexpr std::uint64_t kAllBytes = ~std::uint64_t{0};

  /// Advances from event to event until `poll` gives something.
  template <typename Poll>
  [[nodiscard]] flitlab_access await(const Poll& poll) const {
    flitlab_access access{};
    for (std::int64_t next = 0; poll(&access) == FLITLAB_EMPTY;) {
      ok(flitlab_next_time(c(), &next));
      if (flitlab_advance_to(c(), next) != FLITLAB_OK) throw std::runtime_error{"nothing came"};
    }
    return access;
  }
  [[nodiscard]] flitlab_access answer() const {
    return await([this](flitlab_access* access) { return flitlab_poll_answer(c(), access); });
  }
  [[nodiscard]] flitlab_access request_at(const char* device) const {
    return await([&](flitlab_access* access) { return flitlab_memory_poll(c(), device, access); });
  }
  void submit(const flitlab_access& access) const { ok(flitlab_submit(c(), "a", &access)); }

  void agrees_with_an_array() const {
    std::mt19937 random{1};
    std::string shadow(2048, '\0');
    for (int i = 0; i < 100; ++i) {
      const std::size_t at = random() % 1700;
      std::string data(random() % 300, '\0');
      std::ranges::generate(data, [&] { return static_cast<char>(random()); });
      write("a", base_of("near") + at, data);
      shadow.replace(at, data.size(), data);
      const std::size_t from = random() % 1024;
      ASSERT_EQ(read("a", base_of("near") + from, 1000), shadow.substr(from, 1000));
    }
    EXPECT_THAT(results()["violations"], ::testing::IsEmpty());
  }
};

TEST_F(CMemory, AnyAlignmentWorksIn68BFlits) {
  boot();
  agrees_with_an_array();
}

TEST_F(CMemory, AnyAlignmentWorksIn256BFlits) {
  boot({"link.up_a.flit=256b", "link.down.flit=256b-lopt"});
  agrees_with_an_array();
}

TEST_F(CMemory, ATransferMayBeLargerThanItsTagsAndItsBatches) {
  boot();
  std::string data(1'100'000, '\0');
  std::ranges::generate(data, [random = std::mt19937{2}]() mutable { return static_cast<char>(random()); });
  write("a", base_of("near") + 5, data);
  EXPECT_TRUE(read("a", base_of("near") + 5, data.size()) == data);
}

TEST_F(CMemory, TheScenariosTrafficIsNotMisledByOurWrites) {
  boot(
      {R"(traffic.load={ region = "near", requests = 5000, writes = 1, footprint = "512B", outstanding = 8 })"});
  for (int i = 0; i < 100; ++i) write("a", base_of("near") + 3, std::string(400, 'x'));
  EXPECT_LT(results()["traffic"]["load"]["reads"], 2500);
  ok(flitlab_run(c()));
  EXPECT_EQ(results()["traffic"]["load"]["reads"], 2500);
  EXPECT_EQ(results()["ok"], true);
}

TEST_F(CMemory, AccessesToOneLineKeepTheirOrder) {
  boot();
  for (std::uint8_t i = 1; i <= 20; ++i) {
    submit({.address = base_of("near"), .byte_enable = kAllBytes, .write = 1, .data = {i}});
    submit({.id = i, .address = base_of("near")});
  }
  for (int i = 1; i <= 20; ++i) {
    EXPECT_EQ(answer().write, 1);
    const flitlab_access read = answer();
    EXPECT_EQ(read.id, i);
    EXPECT_EQ(read.data[0], i);
    EXPECT_EQ(read.time, now());
  }
}

TEST_F(CMemory, PoisonComesBack) {
  boot();
  submit({.address = base_of("near"), .byte_enable = kAllBytes, .write = 1, .poison = 1});
  EXPECT_EQ(answer().poison, 0);
  char byte = 0;
  refused(flitlab_read(c(), "a", base_of("near"), &byte, 1), FLITLAB_FAILED, "is poisoned");
}

TEST_F(CMemory, ADebugAccessFindsTheLineInNoTime) {
  boot();
  const std::uint64_t second_stripe = base_of("near") + 512 + 256;
  write("a", second_stripe, "far");
  const std::int64_t before = now();
  const char* device = "";
  flitlab_access access{.address = second_stripe};
  ok(flitlab_debug_access(c(), "a", &access, &device));
  EXPECT_STREQ(device, "mem1");
  EXPECT_EQ(access.address, 256);
  EXPECT_EQ(access.data[2], 'r');
  access = {.address = second_stripe, .byte_enable = 1, .write = 1, .data = {'c'}};
  ok(flitlab_debug_access(c(), "a", &access, &device));
  EXPECT_EQ(now(), before);
  EXPECT_EQ(read("a", second_stripe, 3), "car");
  access = {.address = base_of("at_b")};
  refused(flitlab_debug_access(c(), "b", &access, &device), FLITLAB_FAILED, "offline");
}

TEST_F(CMemory, AnAttachedMemoryAnswersInItsOwnTimeAndOrder) {
  boot();
  ok(flitlab_memory_attach(c(), "spare"));
  submit({.id = 1, .address = base_of("at_a") + 64});
  submit({.id = 2, .address = base_of("at_a") + 128});
  flitlab_access first = request_at("spare");
  flitlab_access second = request_at("spare");
  EXPECT_EQ(first.address, 64);
  pass(5000);
  second.data[0] = 22;
  ok(flitlab_memory_answer(c(), "spare", &second));
  const flitlab_access early = answer();
  EXPECT_EQ(early.id, 2);
  EXPECT_EQ(early.data[0], 22);
  first.poison = 1;
  ok(flitlab_memory_answer(c(), "spare", &first));
  EXPECT_EQ(answer().poison, 1);
  EXPECT_EQ(results()["devices"]["spare"]["reads"], 2);
  refused(flitlab_memory_answer(c(), "spare", &first), FLITLAB_OUT_OF_ORDER, "awaits no answer");
  refused(flitlab_run(c()), FLITLAB_OUT_OF_ORDER, "must advance time");
}

TEST_F(CMemory, ASurpriseRemovalFailsWhatIsUnderWayAndALateAnswerGoesNowhere) {
  boot();
  ok(flitlab_memory_attach(c(), "spare"));
  submit({.address = base_of("at_a")});
  const flitlab_access request = request_at("spare");
  const char* json = "";
  ok(flitlab_manage(c(), R"({ operation = "unbind", device = "spare", host = "a", mode = "surprise" })",
                    &json));
  EXPECT_EQ(answer().poison, 1);
  pass(100'000'000);
  ok(flitlab_memory_answer(c(), "spare", &request));
  EXPECT_EQ(results()["devices"]["spare"]["reads"], 0);
}

}  // namespace
}  // namespace flitlab::testing
