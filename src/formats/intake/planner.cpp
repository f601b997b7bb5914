#include "formats/intake/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/intake/evidence.h"

namespace flitlab::formats::intake {
namespace {

using Cut = Plan::Cut;

/// What came of a plan.
struct Trial {
  Plan plan;
  std::uint64_t strong = 0;
  std::uint64_t weak = 0;
  Tally tally;

  /// By far, since a plainer reading that explains half as much is a file with some bad lines.
  [[nodiscard]] bool beats(const Trial& other) const {
    return strong > 2 * other.strong || (strong == other.strong && weak > 2 * other.weak + strong);
  }
};

class Weigher final : public Sink {
 public:
  Weigher(const Options& options, Trial& trial) : options_{options}, trial_{trial} {}

  void take(const Unit& unit) override {
    const Evidence evidence = weigh(unit, options_);
    if (evidence == Evidence::kStrong) ++trial_.strong;
    if (evidence == Evidence::kWeak || (evidence == Evidence::kNone && unit.coding)) ++trial_.weak;
  }
  void reject(const BadLine& /*bad*/) override {}

 private:
  const Options& options_;
  Trial& trial_;
};

constexpr std::string_view order_name(ByteOrder order) {
  return order == ByteOrder::kWire ? "wire" : order == ByteOrder::kLittle ? "little" : "reversed";
}

constexpr std::string_view order_meaning(ByteOrder order) {
  return order == ByteOrder::kWire     ? "the leftmost byte first"
         : order == ByteOrder::kLittle ? "the rightmost byte of each word first"
                                       : "the rightmost byte of each line first";
}

class Planner {
 public:
  Planner(const Sample& sample, Format format, const Options& options)
      : sample_{sample}, format_{format}, options_{options} {
    for (const auto& event : sample.events) {
      const auto* row = std::get_if<Row>(&event);
      if (row == nullptr || row->bytes.empty()) continue;
      ++rows_;
      ++sizes_[row->bytes.size()];
      lanes_[way_index(row->way)] |= 1U << row->lane.value_or(0);
      wide_words_ = wide_words_ || row->word_ends.size() < row->bytes.size();
      several_words_ = several_words_ || row->word_ends.size() > 1;
    }
  }

  Expected<Plan> choose(std::vector<std::string>& notes) const {
    // Text is in wire order unless the user says otherwise. A word of a memory or a bus has no such rule.
    const bool open = !options_.order && format_ != Format::kHex && format_ != Format::kDump;
    const Trial first = best_in(options_.order.value_or(open ? ByteOrder::kLittle : ByteOrder::kWire));
    Trial best = first;
    for (const ByteOrder order : {ByteOrder::kWire, ByteOrder::kLittle, ByteOrder::kReversed}) {
      if (convincing(best) || same_effect(order, first.plan.order) || same_effect(order, best.plan.order))
        continue;
      if (const Trial other = best_in(order); other.beats(best)) best = other;
    }
    const ByteOrder order = best.plan.order;
    const std::string_view proof = options_.content == Content::kOrderedSets ? "ordered sets"
                                   : best.strong != 0                        ? "CRCs"
                                                                             : "flits";
    if (!open && order != first.plan.order) {
      notes.push_back(fmt::format("Only the other byte order gives good {}: try --byte-order {}, {}.", proof,
                                  order_name(order), order_meaning(order)));
      best = first;
    } else if (open && wide_words_ && best.strong + best.weak != 0) {
      notes.push_back(fmt::format("Read with --byte-order {}, {}, which gives good {}.", order_name(order),
                                  order_meaning(order), proof));
    } else if (open && wide_words_ && (options_.content == Content::kPackets || options_.flit_bytes == 64U)) {
      return fail(
          "",
          "no CRC shows which byte of a word was sent first; give --byte-order little if it is bits 7:0, "
          "or --byte-order wire if it is the leftmost");
    } else if (open && wide_words_) {
      notes.push_back(fmt::format("No byte order gives a good CRC; read with --byte-order little, {}.",
                                  order_meaning(order)));
    }
    describe(best.plan, notes);
    return best.plan;
  }

 private:
  [[nodiscard]] static bool convincing(const Trial& trial) {
    return trial.strong != 0 && 2 * (trial.strong + trial.weak) > trial.tally.units + trial.tally.bad_lines;
  }

  [[nodiscard]] bool same_effect(ByteOrder one, ByteOrder other) const {
    const auto effect = [this](ByteOrder order) {
      if (order == ByteOrder::kReversed && !several_words_) order = ByteOrder::kLittle;
      return order == ByteOrder::kLittle && !wide_words_ ? ByteOrder::kWire : order;
    };
    return effect(one) == effect(other);
  }

  [[nodiscard]] bool often(std::size_t size) const {
    const auto found = sizes_.find(size);
    return found != sizes_.end() && 4 * found->second >= rows_;
  }

  /// The sizes that flits may have, the likeliest first.
  [[nodiscard]] std::vector<unsigned> flit_sizes() const {
    if (options_.content == Content::kFlits256) return {256};
    if (options_.content == Content::kOrderedSets) return {};
    if (options_.flit_bytes) return {*options_.flit_bytes};
    if (options_.content == Content::kLink) return {68, 256, 66};
    return {68, 66};
  }

  /// The plainest first.
  [[nodiscard]] std::vector<Plan> candidates(ByteOrder order) const {
    std::vector<Plan> plans;
    const auto add = [&](Cut cut, unsigned flit_bytes) { plans.push_back({order, cut, flit_bytes, lanes_}); };
    const std::vector<unsigned> sizes = flit_sizes();
    if (options_.content == Content::kPackets) {
      add(format_ == Format::kHex ? Cut::kLines : Cut::kPackets, 0);
      return plans;
    }
    const bool whole_flits = format_ != Format::kDump && !options_.raw_lanes &&
                             std::ranges::any_of(sizes, [this](unsigned size) { return often(size); });
    const bool lines =
        whole_flits || (format_ == Format::kHex && !options_.raw_lanes && options_.flit_bytes != 64U);
    if (lines) add(Cut::kLines, options_.flit_bytes.value_or(68));
    if (lines && !options_.flit_bytes && options_.content != Content::kFlits256 && often(66))
      add(Cut::kLines, 66);
    if (whole_flits && format_ == Format::kHex) return plans;
    for (const unsigned size : sizes) {
      if (!options_.raw_lanes) add(Cut::kFlits, size);
    }
    if (options_.raw_lanes || options_.content == Content::kLink ||
        options_.content == Content::kOrderedSets) {
      for (const unsigned size : sizes) {
        if (size >= 68) add(Cut::kLanes, size);
      }
      if (plans.empty() || plans.back().cut != Cut::kLanes) add(Cut::kLanes, 0);
    }
    return plans;
  }

  [[nodiscard]] Trial attempt(const Plan& plan) const {
    Trial trial{plan};
    Weigher weigher{options_, trial};
    Pipeline pipeline{plan, options_, weigher};
    pipeline.replay(sample_);
    pipeline.gap();
    trial.tally = pipeline.tally();
    return trial;
  }

  [[nodiscard]] Trial best_in(ByteOrder order) const {
    std::optional<Trial> best;
    for (const Plan& plan : candidates(order)) {
      if (best && convincing(*best) && best->plan.cut != Cut::kLanes) break;
      const Trial trial = attempt(plan);
      if (!best || (credible(trial) &&
                    (trial.beats(*best) || (plan.cut == best->plan.cut && trial.strong > best->strong)))) {
        best = trial;
      }
    }
    return *best;
  }

  /// Whether it may take the place of a plainer reading.
  [[nodiscard]] bool credible(const Trial& trial) const {
    // Zeros have a good CRC wherever they are cut.
    if (trial.plan.flit_bytes == 66 && trial.strong == 0) return false;
    if (trial.plan.flit_bytes == 256 && trial.plan.cut == Cut::kFlits && trial.strong == 0) return false;
    if (format_ == Format::kHex && trial.plan.cut == Cut::kLanes && trial.strong == 0) return false;
    // One unit and some bytes to spare is a line of the wrong length.
    const Tally& tally = trial.tally;
    return format_ != Format::kHex || trial.plan.cut == Cut::kLines || tally.units > 1 ||
           tally.before + tally.after + tally.lane_data + tally.bad_lines == 0;
  }

  void describe(const Plan& plan, std::vector<std::string>& notes) const {
    if (format_ == Format::kHex && plan.cut != Cut::kLines && !options_.raw_lanes) {
      notes.emplace_back("The lines were read as one stream of bytes, and not as a record each.");
    }
    if (plan.cut == Cut::kPackets && options_.packet_size && format_ != Format::kDump &&
        std::ranges::all_of(options_.probes, [](const Probe& probe) { return probe.last.empty(); })) {
      notes.emplace_back("Packets were taken to follow one another with no padding.");
    }
    if (plan.flit_bytes == 66 || plan.flit_bytes == 64) {
      notes.push_back(
          fmt::format("The flits have no protocol ID, and were taken as CXL.cachemem{}.",
                      plan.flit_bytes == 64 ? "; they have no CRC either, so none was checked" : ""));
    }
  }

  const Sample& sample_;
  Format format_;
  const Options& options_;
  std::size_t rows_ = 0;
  std::map<std::size_t, std::size_t> sizes_;  // How many rows have each.
  std::array<wire::Lanes, 3> lanes_{};
  bool wide_words_ = false;
  bool several_words_ = false;
};

}  // namespace

Expected<Plan> make_plan(const Sample& sample, Format format, const Options& options,
                         std::vector<std::string>& notes) {
  return Planner{sample, format, options}.choose(notes);
}

}  // namespace flitlab::formats::intake
