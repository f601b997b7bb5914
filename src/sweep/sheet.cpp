#include "sweep/sheet.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "sweep/json.h"

namespace flitlab::sweep {
namespace {

class SheetReader {
 public:
  SheetReader(const Plan& plan, const std::vector<std::string>& patterns)
      : patterns_{patterns}, used_(patterns.size()) {
    sheet_.hit.resize(plan.bins.size());
  }

  void add(const Record& record) {
    sheet_.rows.push_back({record.point, record.status, record.message});
    Json result = Json::parse(record.result, nullptr, /*allow_exceptions=*/false);
    if (!result.is_object()) return;
    any_result_ = true;
    for (const Json& bin : result.value("hits", Json::array())) {
      if (bin.is_number_unsigned() && bin < sheet_.hit.size()) sheet_.hit[bin.get<std::size_t>()] = true;
    }
    add_figures("", result);
  }

  Expected<Sheet> finish(bool required) {
    const auto unused = std::ranges::find(used_, false);
    if (required && any_result_ && unused != used_.end()) {
      return fail(patterns_[static_cast<std::size_t>(unused - used_.begin())],
                  "no point has that figure. Its path is as in `flitlab run --json`, such as "
                  "traffic.load.read_latency_ns.p99");
    }
    for (Sheet::Row& row : sheet_.rows) row.cells.resize(sheet_.columns.size());
    return std::move(sheet_);
  }

 private:
  void add_figures(const std::string& path, const Json& value) {
    if (value.is_object()) {
      const std::string prefix = path.empty() ? "" : path + '.';
      // The load that a latency is plotted against.
      if (value.contains("read_gb_per_s"))
        add_figures(prefix + "gb_per_s",
                    value.value("read_gb_per_s", 0.0) + value.value("write_gb_per_s", 0.0));
      for (const auto& [key, inner] : value.items()) add_figures(prefix + key, inner);
    } else if (const std::optional<std::size_t> column = value.is_array() ? std::nullopt : column_of(path)) {
      std::vector<Sheet::Cell>& cells = sheet_.rows.back().cells;
      cells.resize(sheet_.columns.size());
      if (!value.is_null()) cells[*column].text = value.is_string() ? value.get<std::string>() : value.dump();
      if (value.is_number()) cells[*column].number = value.get<double>();
    }
  }

  std::optional<std::size_t> column_of(const std::string& path) {
    const auto [known, is_new] = columns_.try_emplace(path);
    for (std::size_t index = 0; is_new && index < patterns_.size(); ++index) {
      const std::string& pattern = patterns_[index];
      if (path != pattern && fnmatch(pattern.c_str(), path.c_str(), 0) != 0 &&
          fnmatch((pattern + ".*").c_str(), path.c_str(), 0) != 0)
        continue;
      used_[index] = true;
      if (known->second) continue;
      known->second = sheet_.columns.size();
      sheet_.columns.push_back(path);
    }
    return known->second;
  }

  const std::vector<std::string>& patterns_;
  std::vector<bool> used_;
  bool any_result_ = false;
  std::map<std::string, std::optional<std::size_t>> columns_;  // Of every path seen.
  Sheet sheet_;
};

}  // namespace

Expected<Sheet> read_sheet(const Store& store, const std::vector<std::string>& patterns, bool required) {
  SheetReader reader{store.plan(), patterns};
  return store.visit([&](const Record& record) { reader.add(record); }).and_then([&] {
    return reader.finish(required);
  });
}

}  // namespace flitlab::sweep
