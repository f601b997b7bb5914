#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "flitlab/link.h"

namespace flitlab::testing {

inline constexpr const char* kHostAndDevice = R"(
host.cpu = {}
device.mem = {}
link.slot = { between = ["cpu", "mem"] }
region.far = { host = "cpu", targets = ["mem"] }
)";
inline constexpr const char* kSomeTraffic =
    R"(traffic.load = { region = "far", requests = 500, reads = 1, writes = 1, footprint = "4KiB" })";

struct LinkItem {
  flitlab_item fields{};
  std::array<std::uint8_t, FLITLAB_MAX_ITEM_BYTES> bytes{};
};

/// A handle whose calls are expected to succeed.
class LinkHandle {
 public:
  LinkHandle() = default;
  explicit LinkHandle(const std::string& scenario, const std::vector<std::string>& settings = {}) {
    for (const std::string& setting : settings) require(flitlab_set(get(), setting.c_str()));
    require(flitlab_load_text(get(), scenario.c_str()));
  }

  [[nodiscard]] flitlab_fabric* get() const { return fabric_.get(); }
  [[nodiscard]] std::string message() const { return flitlab_message(get()); }
  void require(flitlab_status status) const { EXPECT_EQ(status, FLITLAB_OK) << message(); }

  int attach(const char* link, int side, int level = FLITLAB_WIRE,
             std::int64_t latency = 0) const {  // NOLINT(*-nodiscard)
    int end = -1;
    require(flitlab_link_attach(get(), link, side, level, latency, &end));
    return end;
  }
  void send(int end, const LinkItem& item) const {
    require(flitlab_link_send(get(), end, &item.fields, item.bytes.data()));
  }
  [[nodiscard]] std::optional<LinkItem> receive(int end) const {
    LinkItem item;
    const flitlab_status status =
        flitlab_link_receive(get(), end, &item.fields, item.bytes.data(), FLITLAB_MAX_ITEM_BYTES);
    if (status != FLITLAB_EMPTY) require(status);
    return status == FLITLAB_OK ? std::optional{item} : std::nullopt;
  }
  [[nodiscard]] int verdict() const {
    int verdict = -1;
    require(flitlab_link_verdict(get(), &verdict));
    return verdict;
  }
  [[nodiscard]] std::string report(int which = FLITLAB_REPORT_VERDICT) const {
    const char* text = "";
    require(flitlab_link_report(get(), which, &text));
    return text;
  }
  [[nodiscard]] std::string results() const {
    const char* text = "";
    require(flitlab_results(get(), &text));
    return text;
  }

 private:
  std::unique_ptr<flitlab_fabric, void (*)(flitlab_fabric*)> fabric_{flitlab_create(), flitlab_destroy};
};

}  // namespace flitlab::testing
