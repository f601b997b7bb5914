#include "verify/random/campaign.h"

#include <algorithm>
#include <optional>
#include <set>

#include "verify/random/aim.h"
#include "verify/random/shrink.h"
#include "verify/random/workers.h"

namespace flitlab::stimulus {
namespace {

/// Shrinking stops when its trials have taken this many slices. A crash counts as kSlicesOfCrash.
constexpr unsigned kShrinkSlices = 2000;
constexpr unsigned kSlicesOfCrash = 10;

// A note's first letter says what follows.
constexpr char kScenario = 's';  // It is about to be simulated.
constexpr char kHit = 'h';
constexpr char kSlices = 'n';
constexpr char kCheck = 'c';
constexpr char kMessage = 'm';

/// What the notes of a worker come to.
struct Account {
  explicit Account(const Remains& remains) {
    for (const std::string& note : remains.notes) {
      std::string text = note.substr(1);
      if (note.front() == kScenario) ++simulations;
      switch (note.front()) {
        case kScenario: scenario = std::move(text); break;
        case kHit: hits.insert(std::move(text)); break;
        case kSlices: slices = static_cast<unsigned>(std::stoul(text)); break;
        case kCheck: finding.check = std::move(text); break;
        default: finding.message = std::move(text);
      }
    }
    if (!remains.crash.empty()) finding = {"crash", remains.crash};
  }

  std::string scenario;  // The last.
  unsigned simulations = 0;
  unsigned slices = kSlicesOfCrash;
  coverage::Hits hits;
  Finding finding;  // Without a check if all is well.
};

void note_finding(Notebook& notebook, const Finding& finding) {
  notebook.write(kCheck + finding.check);
  notebook.write(kMessage + finding.message);
}

/// Two crashes are alike if their last words are. A failure that `flitlab run` shows must still show when
/// shrunk.
std::string kind_of(const Finding& finding) {
  if (finding.check == "crash") return finding.message.substr(0, finding.message.find('\n'));
  return finding.message.starts_with(kLate) ? std::string{kLate} + finding.check : finding.check;
}

class Runner {
 public:
  Runner(const Campaign& campaign, const coverage::Ledger& earlier)
      : campaign_{campaign}, outcome_{.ledger = earlier} {}

  Expected<Outcome> run() {
    return run_jobs({.count = campaign_.runs,
                     .at_once = campaign_.jobs,
                     .work = [this](std::uint64_t job,
                                    Notebook& notebook) { play(campaign_.first_seed + job, notebook); },
                     .take =
                         [this](std::uint64_t job, const Remains& remains) {
                           return take(campaign_.first_seed + job, Account{remains});
                         }})
        .and_then([this] { return campaign_.shrink ? shrink_failures() : Expected<>{}; })
        .map([this] { return outcome_; });
  }

 private:
  Trial simulate(const std::string& scenario, Notebook& notebook) const {
    notebook.write(kScenario + scenario);
    Trial trial = campaign_.trial(scenario, outcome_.ledger.bins());
    notebook.write(kSlices + std::to_string(trial.slices));
    if (trial.finding) note_finding(notebook, *trial.finding);
    return trial;
  }

  void play(std::uint64_t seed, Notebook& notebook) const {
    const Opening opening = generate(seed, campaign_.constraints);
    Aimer aimer{seed, opening, campaign_.constraints};
    std::string scenario = opening.text;
    coverage::Hits hits;
    for (;;) {
      Trial trial = simulate(scenario, notebook);
      if (trial.finding) return;  // What a failed run has hit proves nothing.
      hits.merge(trial.hits);
      const std::optional<std::string> more = aimer.next(trial);
      if (!more) break;
      scenario += *more;
    }
    for (const std::string& hit : hits) notebook.write(kHit + hit);
  }

  bool take(std::uint64_t seed, const Account& account) {
    outcome_.simulations += account.simulations;
    outcome_.ledger.add_run(account.hits);
    campaign_.on_run(++outcome_.runs);
    if (account.finding.check.empty()) return true;
    const bool is_new = kinds_.insert(kind_of(account.finding)).second;
    outcome_.failures.push_back({seed, account.finding, is_new ? account.scenario : ""});
    return outcome_.failures.size() < campaign_.most_failures;
  }

  Expected<> shrink_failures() {
    std::vector<Failure>& failures = outcome_.failures;
    return run_jobs(
        {.count = failures.size(),
         .at_once = campaign_.jobs,
         .work = [&](std::uint64_t job, Notebook& notebook) { shrink_failure(failures[job], notebook); },
         .take =
             [&](std::uint64_t job, const Remains& remains) {
               if (const Account smallest{remains}; smallest.simulations > 0 && remains.crash.empty()) {
                 failures[job].scenario = smallest.scenario;
                 failures[job].finding = smallest.finding;
               }
               return true;
             }});
  }

  /// Notes each smaller scenario that fails alike.
  void shrink_failure(const Failure& failure, Notebook& notebook) const {
    if (failure.scenario.empty() || failure.finding.check == kBadScenario) return;
    unsigned slices = 0;
    shrink(failure.scenario, [&](const std::string& smaller) {
      bool alike = false;
      const auto compare = [&](std::uint64_t, const Remains& remains) {
        const Account account{remains};
        slices += remains.crash.starts_with(kEndless) ? kShrinkSlices : account.slices;
        alike = kind_of(account.finding) == kind_of(failure.finding);
        if (!alike) return true;
        notebook.write(kScenario + smaller);
        note_finding(notebook, account.finding);
        return true;
      };
      const auto work = [&](std::uint64_t, Notebook& own) { simulate(smaller, own); };
      return slices < kShrinkSlices && run_jobs({.count = 1, .work = work, .take = compare}).has_value() &&
             alike;
    });
  }

  const Campaign& campaign_;
  Outcome outcome_;
  std::set<std::string> kinds_;
};

}  // namespace

Expected<Outcome> run(const Campaign& campaign, const coverage::Ledger& earlier) {
  return Runner{campaign, earlier}.run();
}

}  // namespace flitlab::stimulus
