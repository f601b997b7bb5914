#include "verify/random/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/rules/cache.h"
#include "fabric/topology.h"
#include "verify/random/licence.h"

namespace flitlab::stimulus {
namespace {

using fabric::Description;
using fabric::Results;
using Verdict = std::optional<Finding>;

std::string summary_of(const phy::Outcome& outcome) {
  return fmt::format("{}, {}, {} GT/s, x{}, sync header {}", name(outcome.mode), name(outcome.flit),
                     gigatransfers(outcome.rate), outcome.width,
                     outcome.sync_header_bypass ? "bypassed" : "kept");
}

class Judge {
 public:
  Judge(const Description& description, const Results& results, const std::vector<bool>& lost,
        const std::vector<bool>& started)
      : description_{description},
        results_{results},
        topology_{fabric::Topology::of(description)},
        lost_{lost},
        started_{started} {
    for (const Description::Link& link : description.links) licences_.push_back(licence_of(link));
    // A switch that loses its upstream link resets those below. Links are listed from the top down.
    for (std::size_t upper = 0; upper < licences_.size(); ++upper) {
      for (std::size_t lower = upper; lower < licences_.size(); ++lower) {
        const Description::End& below = description.links[upper].usp;
        const Description::End& above = description.links[lower].dsp;
        if (below.kind == above.kind && below.part == above.part)
          licences_[lower].may_drop |= licences_[upper].may_drop;
      }
    }
  }

  [[nodiscard]] Verdict verdict() const {
    for (const auto check : {&Judge::violations, &Judge::data, &Judge::progress, &Judge::links,
                             &Judge::requests, &Judge::probes, &Judge::problems}) {
      if (Verdict found = (this->*check)()) return found;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] Verdict violations() const {
    for (const Results::Violation& violation : results_.violations) {
      const auto link = std::ranges::find(description_.links, violation.where, &Description::Link::name);
      const auto index = static_cast<std::size_t>(link - description_.links.begin());
      const Licence& licence = licences_[index];
      // The host goes on snooping the caches that it has lost, through a switch that has been reset.
      if (violation.rule == rules::kCacheRoute.id && lost_[index]) continue;
      // The checker is told of the faults, and makes its own allowance.
      const bool by_port = violation.message.find("the checker faults") == std::string::npos;
      if (!by_port || std::ranges::count(licence.rules, violation.rule) == 0)
        return Finding{violation.rule, fmt::format("link {}: {}", violation.where, violation.message)};
    }
    return std::nullopt;
  }

  [[nodiscard]] Verdict data() const {
    for (const Results::Traffic& traffic : results_.traffic) {
      if (traffic.data_errors > 0)
        return Finding{"wrong-data",
                       fmt::format("traffic {} read wrong data {} times", traffic.name, traffic.data_errors)};
    }
    return std::nullopt;
  }

  [[nodiscard]] Verdict progress() const {
    if (results_.finished) return std::nullopt;
    return Finding{"livelock", fmt::format("the run was still busy at {}", to_string(results_.elapsed))};
  }

  [[nodiscard]] Verdict links() const {
    for (std::size_t i = 0; i < licences_.size(); ++i) {
      const Results::Link& link = results_.links[i];
      const auto finding = [&](const char* check, std::string_view what) {
        return Finding{check, fmt::format("link {} {}{}{}", link.name, what, link.why.empty() ? "" : ": ",
                                          fmt::join(link.why, "; "))};
      };
      if (!link.outcome && !licences_[i].may_stay_down) return finding("link-down", "is down at the end");
      if (lost_[i] && !licences_[i].may_drop)
        return finding("link-lost", "went down, and no fault takes it down");
      const std::optional<phy::Outcome> predicted = predict(description_.links[i]);
      if (!link.outcome || !predicted || licences_[i].may_degrade) continue;
      if (summary_of(*link.outcome) != summary_of(*predicted))
        return finding("negotiation",
                       fmt::format("is {}, and not {}", summary_of(*link.outcome), summary_of(*predicted)));
    }
    return std::nullopt;
  }

  /// It has cost requests, or cannot carry them.
  [[nodiscard]] bool is_broken(std::size_t link) const { return lost_[link] || stays_broken(link); }

  [[nodiscard]] bool stays_broken(std::size_t link) const {
    const std::optional<phy::Outcome>& outcome = results_.links[link].outcome;
    if (!outcome || licences_[link].may_spoil || outcome->flit == phy::FlitFormat::kPbr) return true;
    const Description::End& lower = description_.links[link].usp;
    if (lower.kind == Description::Kind::kDevice && description_.devices[lower.part].config.logical_devices &&
        (lost_[link] || outcome->mode != phy::Mode::kCxlVh))
      return true;
    const std::optional<phy::Outcome> predicted = predict(description_.links[link]);
    return !predicted || outcome->mode != predicted->mode;
  }

  /// A cache may need a line that any other holds.
  [[nodiscard]] std::set<std::size_t> links_of(const Description::Traffic& traffic) const {
    std::vector<Description::Target> targets;
    for (const Description::Traffic& other : description_.traffic) {
      if (&other != &traffic &&
          (other.protocol != traffic::Protocol::kCache || other.protocol != traffic.protocol))
        continue;
      if (other.region)
        std::ranges::copy(description_.regions[*other.region].targets, std::back_inserter(targets));
      for (const auto& agent : {other.from, other.to}) {
        if (agent && agent->kind == Description::Kind::kDevice) targets.push_back({agent->part, agent->ld});
      }
    }
    std::set<std::size_t> links;
    for (const Description::Target target : targets) {
      for (const std::size_t link : topology_.links_to(target)) links.insert(link);
    }
    return links;
  }

  [[nodiscard]] Verdict requests() const {
    for (std::size_t i = 0; i < results_.traffic.size(); ++i) {
      const Results::Traffic& traffic = results_.traffic[i];
      if (traffic.failed == 0 || std::ranges::any_of(links_of(description_.traffic[i]),
                                                     [this](std::size_t link) { return is_broken(link); }))
        continue;
      return Finding{"lost-request",
                     fmt::format("{} requests of traffic {} failed{}{}", traffic.failed, traffic.name,
                                 results_.problems.empty() ? "" : ": ", fmt::join(results_.problems, "; "))};
    }
    return std::nullopt;
  }

  /// Links that came back must carry requests again. A cache is not enabled a second time.
  [[nodiscard]] Verdict probes() const {
    for (std::size_t i = 0; i < results_.traffic.size(); ++i) {
      const Description::Traffic& probe = description_.traffic[i];
      if (!started_[i] || !probe.name.ends_with(kProbeSuffix) || probe.config.requests != kProbeRequests ||
          probe.protocol == traffic::Protocol::kCache || results_.traffic[i].failed <= 1 ||
          std::ranges::any_of(links_of(probe), [this](std::size_t link) { return stays_broken(link); }))
        continue;
      return Finding{"no-recovery",
                     fmt::format("traffic {} fails after the faults have stopped{}{}", probe.name,
                                 results_.problems.empty() ? "" : ": ", fmt::join(results_.problems, "; "))};
    }
    return std::nullopt;
  }

  /// They are sentences, which name no link that we could rely on.
  [[nodiscard]] Verdict problems() const {
    for (std::size_t link = 0; link < licences_.size(); ++link) {
      if (is_broken(link)) return std::nullopt;
    }
    if (results_.problems.empty()) return std::nullopt;
    return Finding{"problem", results_.problems.front()};
  }

  const Description& description_;
  const Results& results_;
  fabric::Topology topology_;
  const std::vector<bool>& lost_;
  const std::vector<bool>& started_;
  std::vector<Licence> licences_;
};

}  // namespace

std::optional<Finding> judge(const Description& description, const Results& results,
                             const std::vector<bool>& lost, const std::vector<bool>& started) {
  return Judge{description, results, lost, started}.verdict();
}

}  // namespace flitlab::stimulus
