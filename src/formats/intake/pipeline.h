#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "formats/intake/cutter.h"
#include "formats/intake/row.h"

namespace flitlab::formats::intake {

/// One way to read a file's rows.
struct Plan {
  enum class Cut : std::uint8_t { kLines, kPackets, kFlits, kLanes };

  ByteOrder order = ByteOrder::kWire;
  Cut cut = Cut::kLines;
  unsigned flit_bytes = 68;            ///< 256, 68, 66 or 64. With kLanes, 0 if the data are not wanted.
  std::array<wire::Lanes, 3> lanes{};  ///< By way_index().
};

constexpr std::size_t way_index(std::optional<Direction> way) { return way ? 1 + raw(*way) : 0; }

/// What the parser said before the plan was made.
struct Sample {
  struct Gap {};
  struct Rejected {
    std::uint64_t line = 0;
    std::string cause;
    std::string text;
  };

  std::vector<std::variant<Row, Gap, Rejected>> events;
};

/// Carries a plan out: puts each row in wire order, and gives it to the cutter of its direction.
class Pipeline {
 public:
  Pipeline(const Plan& plan, const Options& options, Sink& sink)
      : plan_{plan}, options_{options}, outlet_{options.content, sink} {}

  void add(Row& row);
  /// Also at the end.
  void gap();
  void reject(const BadLine& bad) { outlet_.reject(bad); }
  void replay(const Sample& sample);

  [[nodiscard]] const Tally& tally() const { return outlet_.tally; }

 private:
  std::unique_ptr<Cutter> make_cutter(std::size_t way);

  Plan plan_;
  const Options& options_;
  Outlet outlet_;
  std::array<std::unique_ptr<Cutter>, 3> cutters_;
};

}  // namespace flitlab::formats::intake
