#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/word_map.h"
#include "regs/function.h"
#include "wire/tlp.h"

namespace flitlab::io {

/// What memory requests reach in a host or behind a device's window. It answers at once, and only what was
/// written takes room; the rest reads as zero.
class Memory {
 public:
  struct Served {
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
  };
  using Watcher = std::function<void(std::uint64_t offset, std::span<const std::uint8_t> data)>;

  /// Serves an MRd or an MWr that falls at `offset`, in the name of `function`.
  std::optional<wire::Tlp> serve(regs::Function& function, const wire::Tlp& request, std::uint64_t offset);
  void clear() { lines_ = {}; }
  [[nodiscard]] Served served() const { return served_; }

  /// `watcher` sees each write that lands, which is how a posted write's latency is measured.
  void watch(Watcher watcher) { watchers_.push_back(std::move(watcher)); }

 private:
  using Dwords = std::array<std::uint32_t, kLineBytes / 4>;

  WordMap<Dwords> lines_;
  std::vector<Watcher> watchers_;
  Served served_;
};

}  // namespace flitlab::io
