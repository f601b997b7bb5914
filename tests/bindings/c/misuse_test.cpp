#include <array>
#include <functional>
#include <stdexcept>
#include <vector>

#include "bindings/c/fixture.h"

namespace flitlab::testing {
namespace {

using CMisuse = CFabric;

/// Every call, with each of its pointers null in turn, and with none.
class Calls {
 public:
  /// `null` counts the pointers of each call from 1.
  std::vector<flitlab_status> make(flitlab_fabric* c, int null) {
    std::vector<flitlab_status> all;
    const auto call = [&](auto function, auto... arguments) {
      int seen = 0;
      const auto spoil = [&](auto argument) {
        if constexpr (std::is_pointer_v<decltype(argument)>) return ++seen == null ? nullptr : argument;
        return argument;
      };
      const std::tuple spoiled{c, spoil(arguments)...};
      if (seen >= null) all.push_back(std::apply(function, spoiled));
    };
    call(flitlab_set, "seed=2");
    call(flitlab_load_file, "x");
    call(flitlab_load_text, "x");
    call(flitlab_now, &time_);
    call(flitlab_next_time, &time_);
    call(flitlab_read, "a", 0U, &access_, 1U);
    call(flitlab_write, "a", 0U, &access_, 1U);
    call(flitlab_submit, "a", &access_);
    call(flitlab_poll_answer, &access_);
    call(flitlab_debug_access, "a", &access_, &text_);
    call(flitlab_memory_attach, "spare");
    call(flitlab_memory_poll, "spare", &access_);
    call(flitlab_memory_answer, "spare", &access_);
    call(flitlab_manage, "{}", &text_);
    call(flitlab_command, std::uint8_t{8}, std::uint16_t{1}, &access_, 1U, &code_);
    call(flitlab_command_output, &access_, 1U, &size_);
    call(flitlab_inject, "{}");
    call(flitlab_results, &text_);
    call(flitlab_watch, "fault");
    call(flitlab_poll_event, &event_);
    return all;
  }

 private:
  std::int64_t time_ = 0;
  flitlab_access access_{};
  flitlab_event event_{};
  const char* text_ = nullptr;
  std::uint16_t code_ = 0;
  std::size_t size_ = 0;
};

using ::testing::Each;

TEST_F(CMisuse, ANullHandleGivesACodeAndAMessage) {
  const char* json = nullptr;
  std::uint64_t number = 0;
  EXPECT_THAT(Calls{}.make(nullptr, 0), Each(FLITLAB_NULL_ARGUMENT));
  EXPECT_THAT((std::array{flitlab_check(nullptr), flitlab_boot(nullptr), flitlab_run(nullptr),
                          flitlab_advance_to(nullptr, 0), flitlab_on_interrupt(nullptr, nullptr, nullptr),
                          flitlab_region(nullptr, "near", nullptr, &number, &number),
                          flitlab_decode(nullptr, "tlp", "", 0, nullptr, &json),
                          flitlab_decode_text(nullptr, "tlp", "", nullptr, &json)}),
              Each(FLITLAB_NULL_ARGUMENT));
  EXPECT_STREQ(flitlab_message(nullptr), "the handle is null");
  flitlab_destroy(nullptr);
}

TEST_F(CMisuse, ANullArgumentIsNamed) {
  boot();
  ok(flitlab_memory_attach(c(), "spare"));
  for (const int null : {1, 2, 3}) {
    const std::vector<flitlab_status> statuses = Calls{}.make(c(), null);
    EXPECT_FALSE(statuses.empty());
    EXPECT_THAT(statuses, Each(FLITLAB_NULL_ARGUMENT)) << null;
  }
  refused(flitlab_results(c(), nullptr), FLITLAB_NULL_ARGUMENT, "`json` is null");
}

TEST_F(CMisuse, CallsOutOfOrderAreRefusedAndTheHandleGoesOn) {
  std::array<char, 8> data{};
  std::size_t size = 0;
  flitlab_access access{};
  refused(flitlab_run(c()), FLITLAB_OUT_OF_ORDER, "no scenario has been loaded");
  load();
  refused(flitlab_load_text(c(), kTwoHosts), FLITLAB_OUT_OF_ORDER, "has a scenario already");
  refused(flitlab_set(c(), "seed=2"), FLITLAB_OUT_OF_ORDER, "before the scenario");
  refused(flitlab_read(c(), "a", 0, data.data(), data.size()), FLITLAB_OUT_OF_ORDER, "not booted");
  ok(flitlab_boot(c()));
  refused(flitlab_check(c()), FLITLAB_OUT_OF_ORDER, "from power-on");
  refused(flitlab_advance_to(c(), now() - 1), FLITLAB_OUT_OF_ORDER, "is past");
  refused(flitlab_advance_to(c(), FLITLAB_NEVER), FLITLAB_BAD_INPUT, "after an hour");
  refused(flitlab_command_output(c(), data.data(), data.size(), &size), FLITLAB_OUT_OF_ORDER, "no command");
  refused(flitlab_memory_poll(c(), "spare", &access), FLITLAB_OUT_OF_ORDER, "no memory attached");
  EXPECT_EQ(read("a", base_of("near"), 2), std::string(2, '\0'));
}

TEST_F(CMisuse, ABadScenarioIsLocatedAndAnotherCanBeLoaded) {
  refused(flitlab_load_file(c(), "no-such.toml"), FLITLAB_BAD_INPUT, "no-such.toml: cannot be read");
  refused(flitlab_load_text(c(), "[host.a]\ncolour = 1"), FLITLAB_BAD_INPUT, "scenario:2");
  load();
}

TEST_F(CMisuse, NamesAndAddressesAreChecked) {
  boot();
  std::array<char, 8> data{};
  flitlab_access access{.address = base_of("near") + 1};
  const std::uint64_t end = base_of("at_a") + (1U << 30U);
  refused(flitlab_read(c(), "c", 0, data.data(), 8), FLITLAB_BAD_INPUT, "no host is called 'c'");
  refused(flitlab_read(c(), "a", end, data.data(), 8), FLITLAB_BAD_INPUT, "no region of a holds");
  refused(flitlab_read(c(), "a", end - 7, data.data(), 8), FLITLAB_BAD_INPUT, "pass the end");
  ok(flitlab_read(c(), "a", end - 8, data.data(), 8));
  refused(flitlab_submit(c(), "a", &access), FLITLAB_BAD_INPUT, "not the address of a line");
  access = {.address = base_of("near"), .reserved = 1};
  refused(flitlab_submit(c(), "a", &access), FLITLAB_BAD_INPUT, "`reserved` is 0x1");
  refused(flitlab_watch(c(), "ltsm"), FLITLAB_BAD_INPUT, "did you mean 'ltssm'");
}

constexpr const char* kLongTraffic = R"(traffic.load={ region = "near", requests = 20_000 })";

TEST_F(CMisuse, ACallbackMayNotComeBackIn) {
  load({kLongTraffic});
  const auto reenter = [](void* fabric) {
    return flitlab_run(static_cast<flitlab_fabric*>(fabric)) == FLITLAB_OUT_OF_ORDER ? 1 : 0;
  };
  ok(flitlab_on_interrupt(c(), reenter, c()));
  EXPECT_EQ(flitlab_run(c()), FLITLAB_INTERRUPTED);
}

TEST_F(CMisuse, ACallbackCannotDestroyItsHandle) {
  load({kLongTraffic});
  const auto destroy = [](void* fabric) {
    flitlab_destroy(static_cast<flitlab_fabric*>(fabric));
    return 0;
  };
  ok(flitlab_on_interrupt(c(), destroy, c()));
  ok(flitlab_run(c()));
  EXPECT_EQ(results()["traffic"]["load"]["reads"], 20'000);
}

TEST_F(CMisuse, ResultsThatAreRefusedAreEmptyText) {
  for (flitlab_fabric* handle : {c(), static_cast<flitlab_fabric*>(nullptr)}) {
    const char* json = nullptr;
    EXPECT_NE(flitlab_results(handle, &json), FLITLAB_OK);
    EXPECT_STREQ(json, "");
  }
}

TEST_F(CMisuse, NoExceptionComesOut) {
  load({kLongTraffic});
  ok(flitlab_on_interrupt(c(), [](void*) -> int { throw std::runtime_error{"thrown"}; }, nullptr));
  refused(flitlab_run(c()), FLITLAB_INTERNAL, "thrown");
  refused(flitlab_run(c()), FLITLAB_OUT_OF_ORDER, "can only be destroyed");
}

}  // namespace
}  // namespace flitlab::testing
