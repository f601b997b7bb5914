#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "formats/scenario.h"
#include "support/scratch.h"
#include "traffic/trace.h"

namespace flitlab::testing {

/// A scenario of one device, whose source replays the file "t" beside it.
class Replaying : public ::testing::Test {
 protected:
  /// `keys` are those of the source, as for --set.
  [[nodiscard]] Expected<fabric::Description> describe(std::vector<std::string> keys,
                                                       const char* source = R"(trace = "t")") const {
    for (std::string& key : keys) key.insert(0, "traffic.app.");
    return formats::parse_scenario(fmt::format(R"([host.cpu]
[device.mem]
[link.slot]
between = ["cpu", "mem"]
[region.far]
host = "cpu"
targets = ["mem"]
[traffic.app]
region = "far"
{})",
                                               source),
                                   folder().path("s.toml"), keys);
  }

  [[nodiscard]] Expected<fabric::Description> load(std::string_view trace,
                                                   const std::vector<std::string>& keys = {}) const {
    std::ignore = folder().write("t", trace);
    return describe(keys);
  }

  /// "R 1f40, W 1f80 at 2", with any time in ns. Or else the error, without the folder.
  [[nodiscard]] std::string requests(std::string_view trace,
                                     const std::vector<std::string>& keys = {}) const {
    const auto description = load(trace, keys);
    if (!description) {
      const std::string& where = description.error().where;
      return where.substr(where.rfind('/') + 1) + ": " + description.error().cause;
    }
    const traffic::Config& config = description->traffic.at(0).config;
    const traffic::Trace::Reader reader = config.trace->open();
    std::vector<std::string> all;
    while (all.size() < config.requests) {
      const auto [line, write, time] = reader().value();
      all.push_back(fmt::format("{} {:x}", write ? 'W' : 'R', line * 64));
      if (time > Duration{}) all.back() += fmt::format(" at {:g}", nanoseconds(time));
    }
    return fmt::to_string(fmt::join(all, ", "));
  }

  /// Of the file last loaded.
  [[nodiscard]] std::uint64_t figure(std::string_view path, const std::vector<std::string>& keys = {}) const {
    const auto figures = describe(keys).value().traffic.at(0).config.trace->figures;
    const auto found = std::ranges::find(figures, path, &sim::Report::Figure::path);
    return found == figures.end() ? ~std::uint64_t{0} : std::get<std::uint64_t>(found->value);
  }

  [[nodiscard]] const Scratch& folder() const { return folder_; }

 private:
  Scratch folder_;
};

}  // namespace flitlab::testing
