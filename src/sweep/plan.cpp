#include "sweep/plan.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "formats/scenario.h"
#include "formats/scenario/stages.h"
#include "formats/table.h"
#include "sweep/json.h"

namespace flitlab::stimulus {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Options, topologies, flits, protocols, faults, without, no_shrink)
}  // namespace flitlab::stimulus

namespace flitlab::sweep {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Axis, keys, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, path, digest, stamp)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, axes, release, file, scenario, settings, check, folder, inputs,
                                   constraints, bins)

namespace {

Expected<> add_axis(Plan& plan, const std::string& text, const std::string& where) {
  Expected<Axis> axis = parse_axis(text);
  if (!axis) return fail(where, "{}", axis.error().cause);
  const auto replaces = [](const std::string& old, const std::string& key) {
    return (old + '.').starts_with(key + '.');
  };
  for (const Axis& earlier : plan.axes) {
    const auto twice = std::ranges::find_first_of(earlier.keys, axis->keys, replaces);
    if (twice != earlier.keys.end()) return fail(where, "{} is varied already", *twice);
  }
  plan.axes.push_back(std::move(*axis));
  if (plan.points() <= kMostPoints) return {};
  return fail(where, "that makes {} points, and a sweep has at most {}", formats::grouped(plan.points()),
              formats::grouped(kMostPoints));
}

Expected<> add_seeds(Plan& plan, const std::string& seeds) {
  return seeds.empty() ? Expected<>{} : add_axis(plan, "seed=" + seeds, "--seeds " + seeds);
}

void add_inputs_of(Plan& plan, std::size_t point) {
  const auto document = formats::scenario::read_document(plan.scenario, plan.file, plan.settings_of(point));
  if (!document) return;
  for (const std::string& name : formats::scenario::named_files(*document)) {
    const std::string path = std::filesystem::path{plan.folder} / name;
    if (std::ranges::count(plan.inputs, path, &Input::path) == 0) plan.inputs.push_back(Input::of(path));
  }
}

/// One value gives the whole name of a file, so each value is tried once, not in each combination.
void add_inputs(Plan& plan) {
  add_inputs_of(plan, 0);
  std::size_t stride = plan.points();
  for (const Axis& axis : plan.axes) {
    stride /= axis.values.size();
    if (axis.keys == std::vector<std::string>{"seed"}) continue;
    for (std::size_t value = 1; value < axis.values.size(); ++value) add_inputs_of(plan, value * stride);
  }
}

/// A misspelt key would fail every point.
Expected<> try_sample(const Plan& plan, const std::string& path) {
  constexpr std::size_t kSample = 32;
  const auto parse = [&](std::size_t point) {
    return formats::parse_scenario(plan.scenario, path, plan.settings_of(point)).map([](const auto&) {});
  };
  for (std::size_t step = 1; step <= kSample; ++step) {
    if (parse((plan.points() - 1) * step / kSample)) return {};
  }
  return parse(0);
}

}  // namespace

std::size_t Plan::points() const {
  std::size_t count = 1;
  for (const Axis& axis : axes) count *= axis.values.size();
  return count;
}

std::vector<std::string> Plan::values_of(std::size_t point) const {
  std::vector<std::string> values(axes.size());
  for (std::size_t axis = axes.size(); axis-- > 0; point /= axes[axis].values.size())
    values[axis] = axes[axis].values[point % axes[axis].values.size()];
  return values;
}

std::vector<std::string> Plan::settings_of(std::size_t point) const {
  std::vector<std::string> all = settings;
  const std::vector<std::string> values = values_of(point);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    for (const std::string& key : axes[axis].keys) all.push_back(key + '=' + values[axis]);
  }
  return all;
}

std::string Plan::difference_from(const Plan& other) const {
  const auto differ = [&](auto member) {
    return compact(nlohmann::json(this->*member)) != compact(nlohmann::json(other.*member));
  };
  if (differ(&Plan::scenario)) return "another scenario";
  if (differ(&Plan::axes)) return "other values";
  if (differ(&Plan::settings) || differ(&Plan::check) || differ(&Plan::constraints)) return "other options";
  if (release != other.release) return "the results of flitlab " + other.release;
  const auto [own, others] = std::ranges::mismatch(inputs, other.inputs, {}, &Input::digest, &Input::digest);
  if (own != inputs.end()) return "other contents in " + own->path;
  return others == other.inputs.end() ? "" : "other contents in " + others->path;
}

Expected<Plan> plan_runs(const std::string& path, const std::vector<std::string>& settings,
                         const std::vector<std::string>& varied, const std::string& seeds, bool check) {
  if (varied.empty() && seeds.empty()) return fail("flitlab sweep", "give --vary or --seeds; see --help");
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::current_path(error);
  if (error) return fail("the current folder", "{}", error.message());
  return formats::scenario::read_file(path).and_then([&](const std::string& scenario) {
    Plan plan{
        .file = folder / path, .scenario = scenario, .settings = settings, .check = check, .folder = folder};
    Expected<> sound;
    for (const std::string& text : varied)
      sound = sound.and_then([&] { return add_axis(plan, text, "--vary " + text); });
    return sound.and_then([&] { return add_seeds(plan, seeds); })
        .and_then([&] { return try_sample(plan, path); })
        .map([&] {
          add_inputs(plan);
          return plan;
        });
  });
}

Expected<Plan> plan_random(const stimulus::Options& constraints, const std::string& seeds) {
  Plan plan{.constraints = constraints};
  for (const coverage::Bin& bin : coverage::all_bins()) {
    if (bin.unreachable.empty()) plan.bins.push_back(bin.name);
  }
  return campaign_of(constraints)
      .and_then([&](const auto&) { return add_axis(plan, "seed=" + seeds, "--seeds " + seeds); })
      .and_then([&]() -> Expected<Plan> {
        for (const std::string& seed : plan.axes.front().values) {
          if (const auto sound = stimulus::campaign_of({.seed = seed, .jobs = "1"}); !sound)
            return fail("--seeds " + seeds, "{}", sound.error().cause);
        }
        return plan;
      });
}

std::string to_json(const Plan& plan) { return compact(nlohmann::json(plan)); }

Expected<Plan> plan_from_json(std::string_view text, const std::string& file) {
  try {
    auto plan = nlohmann::json::parse(text).get<Plan>();
    const auto is_whole = [](const Axis& axis) { return !axis.keys.empty() && !axis.values.empty(); };
    if (!plan.axes.empty() && std::ranges::all_of(plan.axes, is_whole) && plan.points() <= kMostPoints)
      return plan;
    return fail(file, "the plan of its sweep is damaged");
  } catch (const nlohmann::json::exception& error) {
    return fail(file, "the plan of its sweep is damaged: {}", error.what());
  }
}

}  // namespace flitlab::sweep
