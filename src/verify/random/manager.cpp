// A fabric manager's operations, none of which may cost a request.

#include <fmt/format.h>

#include "verify/random/draft.h"

namespace flitlab::stimulus {
namespace {

class StepPicker {
 public:
  explicit StepPicker(Draft& draft) : draft_{draft}, dice_{draft.dice} {}

  std::vector<std::string> pick() {
    for (unsigned count = 2 + dice_.below(6); count > 0; --count) {
      const unsigned kind = dice_.below(10);
      if (kind < 4 && !draft_.translated.empty()) {
        remap();
      } else if (kind < 7 && draft_.shape == Shape::kPool) {
        dice_.chance(60) ? move_spare() : share_bandwidth();
      } else if (kind == 7) {
        step("reset", ", keep_links = true");
      } else {
        step(dice_.pick({"identify", "ports", "vcs", "health", "events", "list_mrds"}));
      }
    }
    return steps_;
  }

 private:
  void step(std::string_view operation, std::string_view keys = {}) {
    steps_.push_back(
        fmt::format(R"({{ operation = "{}", after = "{}ns"{} }})", operation, dice_.below(5000), keys));
  }

  /// To a page that nothing else leads to, so that a stale translation shows as wrong data.
  void remap() {
    constexpr unsigned kPage = 4096;
    constexpr unsigned kPagesInUse = 16;
    const std::string region = dice_.among(draft_.translated);
    const unsigned offset = kPage * dice_.below(2);
    step("set_mrds", fmt::format(R"(, region = "{}", mrds = [{{ offset = {}, target_base = {} }}])", region,
                                 offset, kPage * (kPagesInUse + remaps_++)));
  }

  void move_spare() {
    const auto to = [](std::string_view host) {
      return fmt::format(R"(, device = "{}", host = "{}")", kSpareTarget, host);
    };
    const std::string_view other = owner_ == "cpu" ? "peer" : "cpu";
    step("unbind", to(owner_));
    step("bind", to(other));
    if (dice_.chance(30)) step("bind", to(owner_) + R"(, expect_refusal = "Invalid Input")");
    owner_ = other;
  }

  void share_bandwidth() {
    step("set_qos", fmt::format(R"(, device = "mld", allocated = [{}, 64])", dice_.pick({16, 128})));
    step(dice_.pick({"show_qos", "show_ld"}), R"(, device = "mld")");
  }

  Draft& draft_;
  Dice& dice_;
  std::vector<std::string> steps_;
  std::string_view owner_ = "cpu";
  unsigned remaps_ = 0;
};

}  // namespace

void add_manager(Draft& draft) {
  const std::vector<std::string> steps = StepPicker{draft}.pick();
  draft.script.add("manager", "fm")
      .quote("host", "cpu")
      .set("steps", fmt::format("[\n  {},\n]", fmt::join(steps, ",\n  ")));
}

}  // namespace flitlab::stimulus
