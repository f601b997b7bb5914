#include "verify/random/shrink.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

namespace flitlab::stimulus {
namespace {

/// The heading and the lines of one table.
using Block = std::vector<std::string>;
using Blocks = std::vector<Block>;

/// Without these, a run may fail for a good reason.
constexpr std::array<std::string_view, 2> kKept{"lasts = ", "completion_timeout = "};
constexpr std::string_view kRequests = "requests = ";

Blocks blocks_of(std::string_view text) {
  Blocks blocks(1);
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    if (end == 0) {
      blocks.emplace_back();
    } else {
      blocks.back().emplace_back(text.substr(0, end));
    }
  }
  return blocks;
}

std::string text_of(const Blocks& blocks) {
  std::string text;
  for (const Block& block : blocks)
    text += fmt::format("{}{}\n", text.empty() ? "" : "\n", fmt::join(block, "\n"));
  return text;
}

/// Without a table, and without those that name it.
Blocks without_table(Blocks blocks, std::size_t index) {
  std::vector<Block> gone{blocks[index]};
  std::erase(blocks, gone.front());
  for (std::size_t i = 0; i < gone.size(); ++i) {
    const std::string heading = gone[i].front();
    const std::size_t dot = heading.find('.');
    const std::string name = '"' + heading.substr(dot + 1, heading.size() - dot - 2);
    const auto names_it = [&](const std::string& line) {
      return line.find(name + '"') != std::string::npos || line.find(name + '.') != std::string::npos;
    };
    std::erase_if(blocks, [&](const Block& block) {
      const bool goes = !block.front().starts_with("[host.") && std::ranges::any_of(block, names_it);
      if (goes) gone.push_back(block);
      return goes;
    });
  }
  return blocks;
}

class Shrinker {
 public:
  Shrinker(const std::string& scenario, const std::function<bool(const std::string&)>& still_fails)
      : blocks_{blocks_of(scenario)}, still_fails_{still_fails} {}

  std::string run() {
    for (std::string before; before != text_of(blocks_);) {
      before = text_of(blocks_);
      // From the end, where the faults and sources are. Nothing names a table that comes after it.
      for (std::size_t table = blocks_.size() - 1; table > 0; table = std::min(table, blocks_.size()) - 1)
        attempt(without_table(blocks_, table));
      for (std::size_t table = blocks_.size() - 1; table > 0; --table) {
        for (std::size_t line = blocks_[table].size() - 1; line > 0; --line) shrink_line(table, line);
      }
    }
    return text_of(blocks_);
  }

 private:
  bool attempt(const Blocks& smaller) {
    if (!still_fails_(text_of(smaller))) return false;
    blocks_ = smaller;
    return true;
  }

  void shrink_line(std::size_t table, std::size_t index) {
    Blocks smaller = blocks_;
    std::string& line = smaller[table][index];
    if (line.starts_with(kRequests)) {
      for (auto requests = std::stoul(line.substr(kRequests.size())) / 2; requests > 0; requests /= 2) {
        line = fmt::format("{}{}", kRequests, requests);
        if (!attempt(smaller)) break;
      }
    } else if (std::ranges::none_of(kKept, [&](std::string_view key) { return line.starts_with(key); })) {
      smaller[table].erase(smaller[table].begin() + static_cast<std::ptrdiff_t>(index));
      attempt(smaller);
    }
  }

  Blocks blocks_;
  const std::function<bool(const std::string&)>& still_fails_;
};

}  // namespace

std::string shrink(const std::string& scenario, const std::function<bool(const std::string&)>& still_fails) {
  return Shrinker{scenario, still_fails}.run();
}

}  // namespace flitlab::stimulus
