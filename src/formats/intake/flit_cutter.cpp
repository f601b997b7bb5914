// Finds flits in a stream of bytes that may begin anywhere, and may slip.
//
// It looks at every offset for a flit that proves itself, by its CRC or by a run of protocol IDs. From there
// it steps back over the flits that were passed, so that a damaged one is shown rather than skipped, and then
// goes on from flit to flit until one fails.

#include <fmt/core.h>

#include <algorithm>

#include "formats/intake/cutter.h"
#include "formats/intake/evidence.h"
#include "formats/intake/words.h"
#include "wire/protocol_id.h"
#include "wire/seal256.h"

namespace flitlab::formats::intake {
namespace {

class FlitCutter final : public Cutter {
 public:
  FlitCutter(unsigned size, bool expected, Outlet& outlet)
      : Cutter{outlet}, size_{size}, expected_{expected} {}

  void add(const Run& run) override {
    tape_.append(run);
    advance(false);
  }

  void cut() override {
    advance(true);
    // Nothing speaks against the flits lying where they did, or where the stream began.
    if (lost_ == 0 && (aligned_ || (expected_ && tape_.size() % size_ == 0))) {
      while (tape_.size() >= size_) give();
      if (const std::size_t size = short_null(true); size != 0) give_short_null(size);
      outlet().tally.after += tape_.size();
      tape_.drop(tape_.size());
    }
    lose(tape_.size());
    if (lost_ != 0 && !aligned_ && !expected_) {
      outlet().tally.lane_data += lost_;
    } else if (lost_ != 0 && lost_ < size_ && found_any_) {
      outlet().tally.after += lost_;
    } else if (lost_ != 0) {
      outlet().reject({lost_line_, fmt::format("no {} flit was found in the {} from here on", name(),
                                               counted(lost_, "byte"))});
    }
    locked_ = aligned_ = false;
    lost_ = scan_ = 0;
    mark_gap();
  }

 private:
  /// How many flits back the search can step.
  static constexpr std::size_t kKept = 64;
  /// How many flits in a row prove a place that no CRC does.
  static constexpr std::size_t kWitnesses = 3;

  [[nodiscard]] std::string_view name() const { return size_ == wire::kFlit256Bytes ? "256B" : "68B"; }

  void advance(bool ending) {
    while (tape_.size() >= size_ && (locked_ || search(ending))) {
      if (const std::size_t size = short_null(false); size != 0) {
        give_short_null(size);
      } else if (may_be_flit(tape_.front(size_))) {
        give();
      } else {
        locked_ = false;
      }
    }
  }

  void give() {
    emit_flit(tape_.front(size_));
    tape_.drop(size_);
  }

  [[nodiscard]] bool is_null_with_eds() const {
    return size_ == 68 && has_protocol_id(tape_.bytes()) &&
           tape_.bytes()[0] == wire::protocol_id(wire::Protocol::kNull, true)[0];
  }

  /// A NULL flit with an implied EDS ends with its block (CXL 3.1 §6.2.2.1). 0 unless that is in front.
  [[nodiscard]] std::size_t short_null(bool ending) const {
    if (!is_null_with_eds()) return 0;
    std::size_t size = 2;
    while (size < std::min(size_, tape_.size()) && tape_.bytes()[size] == 0) ++size;
    const bool ends = size == tape_.size() ? ending : has_protocol_id(tape_.bytes().subspan(size));
    return size < size_ && ends ? size : 0;
  }

  void give_short_null(std::size_t size) {
    const Run run = tape_.front(size);
    std::array<std::uint8_t, 68> bytes{run.bytes[0], run.bytes[1]};
    std::array<std::uint8_t, 68> unknown{};
    std::ranges::copy(run.unknown, unknown.begin());
    emit_flit({run.origin, bytes, run.unknown.empty() ? ByteView{} : unknown});
    tape_.drop(size);
  }

  /// Where the last flit ended.
  [[nodiscard]] bool may_be_flit(const Run& run) const {
    if (!run.unknown.empty() || size_ == wire::kPayloadBytes) return true;
    if (size_ == 68) return has_protocol_id(run.bytes);
    if (size_ == 66) return weigh_flit66(run.bytes) != Evidence::kNone;
    if (weigh_flit256(run.bytes) != Evidence::kNone) return true;
    return std::ranges::any_of(std::array{wire::Layout256::kStandard, wire::Layout256::kLatencyOptimized},
                               [&run](wire::Layout256 layout) {
                                 wire::Flit256 flit;
                                 std::ranges::copy(run.bytes, flit.bytes.begin());
                                 return wire::check(flit, layout).valid;
                               });
  }

  /// None until more bytes have come. `bytes` hold a flit at least.
  [[nodiscard]] std::optional<bool> proves_flit(ByteView bytes, bool ending) const {
    if (size_ == wire::kPayloadBytes) return true;
    if (size_ == wire::kFlit256Bytes) return weigh_flit256(bytes.first(size_)) == Evidence::kStrong;
    const Evidence first = size_ == 68 ? weigh_flit68(bytes.first(size_)) : weigh_flit66(bytes.first(size_));
    if (size_ == 68 && first == Evidence::kStrong) return true;
    // Without a protocol ID, 16 bits of CRC are too few for so many tries.
    if (first == Evidence::kNone || (size_ == 66 && first == Evidence::kWeak)) return false;
    for (std::size_t at = size_; at < kWitnesses * size_; at += size_) {
      if (bytes.size() < at + size_) return ending ? std::optional{true} : std::nullopt;
      if (size_ == 66 && weigh_flit66(bytes.subspan(at, size_)) != Evidence::kNone) return true;
      if (size_ == 68 && !has_protocol_id(bytes.subspan(at))) return false;
    }
    return size_ == 68;
  }

  bool search(bool ending) {
    for (; scan_ + size_ <= tape_.size(); ++scan_) {
      const auto proved = proves_flit(tape_.bytes().subspan(scan_), ending);
      if (!proved) return false;
      if (*proved) {
        lock();
        return true;
      }
      if (scan_ >= 2 * kKept * size_) pass_oldest();
    }
    return false;
  }

  void pass_oldest() {
    const std::size_t size = kKept * size_;
    lose(size);
    scan_ -= size;
  }

  void lose(std::size_t size) {
    if (size == 0) return;
    if (lost_ == 0) lost_line_ = tape_.front(0).origin.line;
    lost_ += size;
    tape_.drop(size);
  }

  void lock() {
    std::size_t start = scan_ % size_;
    if (size_ == 68 && start != 0) {
      start = scan_;
      while (start >= size_ && has_protocol_id(tape_.bytes().subspan(start - size_))) start -= size_;
    }
    lose(start);
    if (lost_ != 0) mark_gap();
    if (aligned_ && lost_ != 0) {
      outlet().reject({lost_line_, fmt::format("the stream slips: {} from here on are in no {} flit",
                                               counted(lost_, "byte"), name())});
    } else {
      outlet().tally.before += lost_;
    }
    for (std::size_t at = start; at < scan_; at += size_) give();
    locked_ = aligned_ = found_any_ = true;
    lost_ = scan_ = 0;
  }

  std::size_t size_;
  bool expected_;
  Tape tape_;
  bool locked_ = false;
  bool aligned_ = false;  // A flit has been found since the stream last broke off.
  bool found_any_ = false;
  std::size_t scan_ = 0;
  std::uint64_t lost_ = 0;
  std::uint64_t lost_line_ = 0;
};

}  // namespace

std::unique_ptr<Cutter> cut_flits(unsigned size, bool expected, Outlet& outlet) {
  return std::make_unique<FlitCutter>(size, expected, outlet);
}

}  // namespace flitlab::formats::intake
