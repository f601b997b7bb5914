#include "check/bad_crcs.h"

#include <utility>

#include "base/rules/cachemem.h"

namespace flitlab::check {

void BadCrcs::handle_bad_crc(Direction way) {
  if (first_[way]) return;
  first_[way] = findings_.mark();
  flits_since_[way] = 0;
}

void BadCrcs::handle_retry_ack(Direction way, bool viral) {
  // Behind the channel, a bad CRC is damage, and the retry has mended it.
  if (!viral && !findings_.blind(BlindSpot::kUnknownProbe))
    report(way, "it sent a bad CRC, and then a RETRY.Ack without Viral");
  first_[way].reset();
}

void BadCrcs::abandon() {
  for (std::optional<Findings::Mark>& first : first_.values) {
    if (const auto mark = std::exchange(first, std::nullopt))
      findings_.doubt(*mark, rules::kFlitCrc, "its CRC is bad, and the capture shows no retry");
  }
}

void BadCrcs::report(Direction way, std::string detail) {
  if (const auto mark = std::exchange(first_[way], std::nullopt))
    findings_.broken(*mark, rules::kFlitCrc, std::move(detail));
}

}  // namespace flitlab::check
