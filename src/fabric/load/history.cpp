#include "fabric/load/history.h"

#include <algorithm>

#include "fabric/system.h"

namespace flitlab::fabric::load {

History::History(System& system, Instant from, Instant until)
    : system_{system}, start_{from}, until_{until}, due_{from} {
  for (std::size_t traffic = 0; traffic < system.stats.size(); ++traffic)
    hosts_.push_back(Route::of(system, traffic).host);
  system.events.ports.levels.subscribe([this](const events::PortLevels& event) {
    if (event.at >= due_) catch_up(event.at);
  });
}

void History::catch_up(Instant now) {
  if (totals_.empty()) {
    const auto started =
        std::ranges::find_if(system_.stats, [](const auto& stats) { return stats.expected > 0; });
    if (started == system_.stats.end()) return;
    due_ = start_ = std::max(start_, started->first_request);
  }
  const Totals present = totals();
  const bool over = std::ranges::all_of(system_.stats, &traffic::Stats::done);
  for (; !over && due_ <= std::min(now, until_); due_ += step_) {
    totals_.push_back(present);
    if (totals_.size() <= kMostSteps) continue;
    for (std::size_t kept = 1; kept <= kMostSteps / 2; ++kept) totals_[kept] = std::move(totals_[2 * kept]);
    totals_.resize(kMostSteps / 2 + 1);
    step_ *= 2;
  }
  if (over || now >= until_) due_ = kNever;
}

History::Totals History::totals() const {
  Totals totals{.read_bytes = std::vector<double>(system_.hosts.size()),
                .written_bytes = std::vector<double>(system_.hosts.size())};
  for (std::size_t traffic = 0; traffic < hosts_.size(); ++traffic) {
    const traffic::Stats& stats = system_.stats[traffic];
    totals.read_bytes[hosts_[traffic]] += static_cast<double>(stats.reads.count() * stats.bytes);
    totals.written_bytes[hosts_[traffic]] += static_cast<double>(stats.writes.count() * stats.bytes);
  }
  for (const System::Link& link : system_.links) {
    totals.busy.push_back(link.dsp->phy().busy());
    totals.busy.push_back(link.usp->phy().busy());
  }
  return totals;
}

std::vector<History::Step> History::steps() const {
  const double ns = nanoseconds(step_);
  std::vector<Step> steps;
  for (std::size_t index = 1; index < totals_.size(); ++index) {
    const Totals& before = totals_[index - 1];
    const Totals& after = totals_[index];
    Step& step = steps.emplace_back();
    for (std::size_t host = 0; host < after.read_bytes.size(); ++host) {
      step.read_gb_per_s.push_back((after.read_bytes[host] - before.read_bytes[host]) / ns);
      step.write_gb_per_s.push_back((after.written_bytes[host] - before.written_bytes[host]) / ns);
    }
    for (std::size_t port = 0; port < after.busy.size(); ++port)
      step.busy.push_back(std::min(nanoseconds(after.busy[port] - before.busy[port]) / ns, 1.0));
  }
  return steps;
}

}  // namespace flitlab::fabric::load
