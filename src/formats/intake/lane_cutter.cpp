// The lanes of one direction: each has its own receiver, and their data are put back in order.

#include <algorithm>
#include <map>
#include <vector>

#include "formats/intake/cutter.h"
#include "formats/intake/lane.h"

namespace flitlab::formats::intake {
namespace {

class LaneCutter final : public Cutter, private Lane::Listener {
 public:
  LaneCutter(wire::Lanes lanes, bool scrambled, std::unique_ptr<Cutter> flits, Outlet& outlet)
      : Cutter{outlet}, known_{lanes}, scrambled_{scrambled}, flits_{std::move(flits)} {}

  void add(const Run& run) override {
    const unsigned index = run.origin.lane.value_or(0);
    known_ |= 1U << index;
    Lane::Listener& listener = *this;
    lanes_.try_emplace(index, index, scrambled_, listener, outlet()).first->second.add(run);
  }

  void cut() override {
    for (auto& [index, lane] : lanes_) lane.cut();
    end_stream();
  }

 private:
  /// How far one lane may be ahead before the silent ones are taken to be no part of the link.
  static constexpr std::size_t kMostAhead = std::size_t{1} << 16U;

  void take_data(unsigned lane, const Run& run) override {
    if (wire::has_lane(ended_, lane) || (!order_.empty() && data_[lane].size() > kMostAhead)) end_stream();
    if (!flits_ || (!order_.empty() && !wire::has_lane(begun_, lane))) {
      outlet().tally.lane_data += run.bytes.size();
      return;
    }
    data_[lane].append(run);
    begun_ |= 1U << lane;
    if (order_.empty() && (begun_ == known_ || data_[lane].size() > kMostAhead)) choose_order();
    unstripe();
  }

  void end_data(unsigned lane) override {
    ended_ |= begun_ & (1U << lane);
    if (ended_ == (order_.empty() ? known_ : begun_)) end_stream();
  }

  /// By the numbers that training gave the lanes, which may reverse them.
  void choose_order() {
    for (const auto& [index, lane] : lanes_) {
      if (wire::has_lane(begun_, index)) order_.push_back(index);
    }
    std::ranges::sort(order_, {}, [this](unsigned index) {
      return std::pair{lanes_.at(index).number().value_or(index), index};
    });
  }

  void unstripe() {
    if (order_.empty()) return;
    const std::size_t width = order_.size();
    const std::size_t depth =
        data_[std::ranges::min(order_, {}, [this](unsigned lane) { return data_[lane].size(); })].size();
    // A block at a time, so that each flit keeps the line that it began on.
    for (std::size_t left = depth; left != 0;) {
      const std::size_t size = std::min<std::size_t>(left, 16);
      Origin origin = data_[order_[0]].front(0).origin;
      origin.lane.reset();
      bytes_.resize(size * width);
      unknown_.clear();
      for (std::size_t place = 0; place < width; ++place) {
        const Run run = data_[order_[place]].front(size);
        if (!run.unknown.empty()) unknown_.resize(bytes_.size());
        for (std::size_t i = 0; i < run.bytes.size(); ++i) bytes_[i * width + place] = run.bytes[i];
        for (std::size_t i = 0; i < run.unknown.size(); ++i) unknown_[i * width + place] = run.unknown[i];
        data_[order_[place]].drop(size);
      }
      flits_->add({origin, bytes_, unknown_});
      left -= size;
    }
  }

  void end_stream() {
    if (begun_ == 0) return;
    if (order_.empty()) choose_order();
    unstripe();
    for (Tape& rest : data_) {
      outlet().tally.lane_data += rest.size();
      rest.drop(rest.size());
    }
    flits_->cut();
    order_.clear();
    begun_ = ended_ = 0;
  }

  wire::Lanes known_;
  bool scrambled_;
  std::unique_ptr<Cutter> flits_;
  std::map<unsigned, Lane> lanes_;

  // The data stream in hand.
  std::array<Tape, wire::kMaxLanes> data_;
  wire::Lanes begun_ = 0;
  wire::Lanes ended_ = 0;
  std::vector<unsigned> order_;  // Empty until it is known which lanes take part.
  Bytes bytes_;
  Bytes unknown_;
};

}  // namespace

std::unique_ptr<Cutter> cut_lanes(wire::Lanes lanes, bool scrambled, std::unique_ptr<Cutter> flits,
                                  Outlet& outlet) {
  return std::make_unique<LaneCutter>(lanes, scrambled, std::move(flits), outlet);
}

}  // namespace flitlab::formats::intake
