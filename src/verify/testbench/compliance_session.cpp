// A test is straight-line code that waits for its system, and an HDL simulator expects its calls to return.
// So the tests run on a fiber, which sleeps while the caller steps their system.

#include <algorithm>

#include "fabric/system.h"
#include "verify/compliance/report.h"
#include "verify/testbench/fiber.h"
#include "verify/testbench/session.h"

namespace flitlab::testbench {
namespace {

using compliance::Trial;

class ComplianceSession final : public Session, private compliance::Rig {
 public:
  ComplianceSession(compliance::Tests tests, const Attachment& attachment)
      : tests_{std::move(tests)}, attachment_{attachment} {}

  [[nodiscard]] std::size_t ends() const override { return 1; }

  std::optional<external::Refusal> send(std::size_t /*end*/, const external::Item& item) override {
    if (stay_ == nullptr || now_ < origin_) return std::nullopt;  // It was meant for the system before.
    return stay_->send(item);
  }

  std::deque<external::Item>& arrivals(std::size_t /*end*/) override {
    return stay_ == nullptr || !farewell_.empty() ? farewell_ : stay_->harness.end(0).arrivals();
  }

  [[nodiscard]] Instant now() const override { return now_; }

  bool wait(Instant limit) override {
    while (arrivals(0).empty() && !fiber_.done()) {
      if (stay_ == nullptr || stay_->is_over()) {
        fiber_.resume();
      } else if (limit < origin_ || !stay_->step(limit == kNever ? kNever : Instant{limit - origin_})) {
        break;
      }
    }
    if (stay_ != nullptr && stay_->system.scheduler.now() > Instant{})
      now_ = origin_ + stay_->system.scheduler.now().time_since_epoch();
    if (!arrivals(0).empty()) return true;
    if (limit != kNever) now_ = limit;
    return false;
  }

  Verdict verdict() override {
    if (!fiber_.done()) return Verdict::kRunning;
    return count(verdicts_, Trial::Result::kFailed) == 0 ? Verdict::kPassed : Verdict::kFailed;
  }

  std::string verdict_text() override {
    const std::size_t left = tests_.size() - verdicts_.size();
    return first_failure_ + compliance::to_text(verdicts_, kNotice) +
           (left == 0 ? "" : fmt::format("{} more have not ended.\n", left));
  }
  std::string ladder_text() override { return stay_ ? stay_->harness.ladders_text() : last_ladder_; }
  [[nodiscard]] std::optional<std::string> junit() const override {
    return compliance::to_junit(verdicts_, kNotice);
  }
  coverage::Ledger coverage() override { return ledger_; }

 private:
  static constexpr std::string_view kNotice =
      "These tests ran on an external ARB/MUX, between flitlab's own layers. This is not certification.";

  /// The design in one system, and what the test waits for.
  class Stay final : public Mount {
   public:
    Stay(ComplianceSession& session, fabric::System& built, Trial& trial)
        : system{built},
          checkers{built},
          harness{built, checkers, std::span{&session.attachment_, 1}},
          session_{session},
          trial_{trial},
          reaction_{built.scheduler, this, sim::calls<&Stay::expire>} {}
    Stay(const Stay&) = delete;
    Stay(Stay&&) = delete;
    Stay& operator=(const Stay&) = delete;
    Stay& operator=(Stay&&) = delete;
    ~Stay() override { session_.end_stay(trial_); }

    void run_until(Instant end) override {
      end_ = end;
      goes_on_ = nullptr;
      sleep();
    }
    void run_while(const std::function<bool()>& goes_on) override {
      end_ = kNever;
      goes_on_ = &goes_on;
      if (goes_on()) sleep();
    }

    std::optional<external::Refusal> send(const external::Item& item) {
      auto refusal = harness.end(0).send(item);
      await_reaction();
      return refusal;
    }

    /// Fires one event, or ends the test's wait. False if neither is due by `limit`.
    bool step(Instant limit) {
      sim::Scheduler& scheduler = system.scheduler;
      if (scheduler.next() <= std::min({limit, end_, kEndOfTime})) {
        scheduler.step();
        await_reaction();
        over_ = goes_on_ != nullptr && !(*goes_on_)();
        return true;
      }
      over_ = end_ <= limit || (goes_on_ != nullptr && scheduler.next() >= kEndOfTime);
      if (const Instant until = std::min(limit, end_); until != kNever) scheduler.run_until(until);
      return over_;
    }
    [[nodiscard]] bool is_over() const { return over_; }

    fabric::System& system;
    fabric::Checkers checkers;
    Harness harness;

   private:
    void sleep() {
      over_ = false;
      session_.fiber_.yield();
      if (harness.first_violation())
        trial_.expect(false, "no rule is broken, but {}", harness.violation_text());
    }
    void await_reaction() {
      if (harness.last_item() == reaction_.now())
        reaction_.set(reaction_.now() + session_.attachment_.latency);
    }
    void expire() {}

    ComplianceSession& session_;
    Trial& trial_;
    sim::Timer reaction_;  // The system is not at rest while the design may yet answer.
    Instant end_ = kNever;
    const std::function<bool()>* goes_on_ = nullptr;
    bool over_ = false;
  };

  void run_tests() {
    for (const compliance::Test& test : tests_) {
      Trial trial{*this};
      test.steps(trial);
      verdicts_.push_back({test, trial.result(), trial.reason()});
    }
  }

  std::unique_ptr<Mount> mount(fabric::System& system, Trial& trial) override {
    auto stay = std::make_unique<Stay>(*this, system, trial);
    stay_ = stay.get();
    origin_ = now_ + attachment_.latency + Duration{1};
    return stay;
  }

  void end_stay(const Trial& trial) {
    Stay& stay = *std::exchange(stay_, nullptr);
    if (std::uncaught_exceptions() > 0) return;
    now_ = std::max(now_, origin_ + stay.system.scheduler.now().time_since_epoch());
    ledger_.add_run(stay.harness.hits());
    last_ladder_ = stay.harness.ladders_text();
    if (trial.result() == Trial::Result::kFailed && first_failure_.empty())
      first_failure_ = fmt::format("The first failure, in {}:\n{}", tests_[verdicts_.size()].number,
                                   stay.harness.last_steps_text());
    farewell_ = {external::LayerFlush{wire::VlsmId::kIo}, external::LayerFlush{wire::VlsmId::kCacheMem},
                 external::PhyState{}};
  }

  [[nodiscard]] Direction way() const override { return attachment_.way; }

  compliance::Tests tests_;
  Attachment attachment_;
  std::vector<compliance::Verdict> verdicts_;
  coverage::Ledger ledger_;
  std::string first_failure_;
  std::string last_ladder_;

  Instant now_;
  Instant origin_;  // When the present system was powered on.
  Stay* stay_ = nullptr;
  std::deque<external::Item> farewell_;  // Between two systems the link goes down.
  Fiber fiber_{[this] { run_tests(); }};
};

}  // namespace

Expected<std::unique_ptr<Session>> open_compliance(std::span<const std::string> numbers, Direction way,
                                                   Duration latency) {
  const std::array<std::string, 1> section{"14.5"};
  Expected<compliance::Tests> tests = compliance::select(numbers.empty() ? section : numbers);
  if (!tests) return tl::unexpected{tests.error()};
  for (const compliance::Test& test : *tests) {
    if (!test.number.starts_with("14.5."))
      return fail(std::string{test.number}, "only the tests of section 14.5 can be aimed at an ARB/MUX");
  }
  const Attachment attachment{.way = way, .part = link::Port::External::kArbMux, .latency = latency};
  return admit(attachment).map([&] {
    return std::unique_ptr<Session>{std::make_unique<ComplianceSession>(std::move(*tests), attachment)};
  });
}

}  // namespace flitlab::testbench
