#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "flitlab/flitlab.h"

namespace flitlab::testing {

/// Hosts a and b. Region `near` of a is two devices, and `spare` can move from a to b.
inline constexpr const char* kTwoHosts = R"(
  host = { a = {}, b = {} }
  switch.sw = { eid = 8 }
  device = { mem = { count = 2, capacity = "1GiB" }, spare = { capacity = "1GiB", eid = 9 } }
  [link]
  up_a = { between = ["a", "sw"] }
  up_b = { between = ["b", "sw"] }
  down = { between = ["sw", "mem"] }
  side = { between = ["sw", "spare"] }
  [region]
  near = { host = "a", targets = ["mem"] }
  at_a = { host = "a", targets = ["spare"] }
  at_b = { host = "b", targets = ["spare"], hot_add = true }
)";

class CFabric : public ::testing::Test {
 protected:
  [[nodiscard]] flitlab_fabric* c() const { return handle_.get(); }
  [[nodiscard]] std::string message() const { return flitlab_message(c()); }

  void ok(flitlab_status status) const { ASSERT_EQ(status, FLITLAB_OK) << message(); }
  void refused(flitlab_status status, flitlab_status expected, const std::string& words) const {
    EXPECT_EQ(status, expected) << message();
    EXPECT_THAT(message(), ::testing::HasSubstr(words));
  }

  void load(std::initializer_list<const char*> settings = {}) const {
    for (const char* setting : settings) ok(flitlab_set(c(), setting));
    ok(flitlab_load_text(c(), kTwoHosts));
  }
  void boot(std::initializer_list<const char*> settings = {}) const {
    load(settings);
    ok(flitlab_check(c()));
    ok(flitlab_boot(c()));
  }

  [[nodiscard]] std::uint64_t base_of(const char* region) const {
    std::uint64_t base = 0;
    std::uint64_t size = 0;
    ok(flitlab_region(c(), region, nullptr, &base, &size));
    return base;
  }
  [[nodiscard]] std::int64_t now() const {
    std::int64_t time = -1;
    ok(flitlab_now(c(), &time));
    return time;
  }
  void pass(std::int64_t nanoseconds) const { ok(flitlab_advance_to(c(), now() + nanoseconds * FLITLAB_NS)); }

  [[nodiscard]] std::string read(const char* host, std::uint64_t address, std::size_t size) const {
    std::string data(size, '?');
    ok(flitlab_read(c(), host, address, data.data(), size));
    return data;
  }
  void write(const char* host, std::uint64_t address, const std::string& data) const {
    ok(flitlab_write(c(), host, address, data.data(), data.size()));
  }

  [[nodiscard]] nlohmann::json results() const {
    const char* json = "null";
    ok(flitlab_results(c(), &json));
    return nlohmann::json::parse(json);
  }

 private:
  std::unique_ptr<flitlab_fabric, void (*)(flitlab_fabric*)> handle_{flitlab_create(), flitlab_destroy};
};

}  // namespace flitlab::testing
