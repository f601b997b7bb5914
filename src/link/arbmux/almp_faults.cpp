#include "link/arbmux/almp_faults.h"

#include <algorithm>

namespace flitlab::arbmux {

constexpr std::uint32_t kLowestStateBit = 1U << 16U;

void AlmpFaults::handle_fault(const fault::Fault& fault, Instant now) {
  if (fault.kind == fault::Kind::kInsertAlmp) {
    hold({now, fault.almp});
  } else {
    strikes_.push_back({fault});
  }
}

std::optional<AlmpFaults::Sending> AlmpFaults::pass(std::uint32_t word, Instant now) {
  const auto strike =
      std::ranges::find_if(strikes_, [word](const Strike& one) { return one.fault.trigger.matches(word); });
  if (strike == strikes_.end()) return Sending{word};
  const fault::Fault fault = strike->fault;
  if (++strike->victims == fault.count) strikes_.erase(strike);
  if (fault.kind == fault::Kind::kCorruptAlmp)
    return Sending{word, fault.bits == 0 ? kLowestStateBit : fault.bits};
  if (fault.kind == fault::Kind::kDelayAlmp) hold({now + fault.delay, word});
  return std::nullopt;
}

AlmpFaults::Sending AlmpFaults::poll_almp() {
  const Sending almp{held_.front().word};
  held_.erase(held_.begin());
  return almp;
}

std::vector<fault::Fault> AlmpFaults::unspent() const {
  std::vector<fault::Fault> faults;
  for (const auto& [fault, victims] : strikes_) {
    if (victims == 0) faults.push_back(fault);
  }
  return faults;
}

void AlmpFaults::hold(Held almp) {
  held_.insert(std::ranges::upper_bound(held_, almp.due, {}, &Held::due), almp);
}

}  // namespace flitlab::arbmux
