#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "formats/answers.h"
#include "formats/results.h"

namespace flitlab::formats {
namespace {

using fabric::Results;
using Json = nlohmann::ordered_json;

/// Six decimals are a femtosecond, or a kB/s. More would only be noise in a diff.
double rounded(double value) { return std::round(value * 1e6) / 1e6; }

/// 32 rather than 32.0, for readers that tell the two apart.
Json number(double value) { return std::trunc(value) == value ? Json(std::llround(value)) : Json(value); }
Json rate_json(phy::Rate rate) { return number(phy::gigatransfers(rate)); }
double time_json(Instant at) { return rounded(nanoseconds(at.time_since_epoch())); }

double duration_json(Duration span) { return rounded(nanoseconds(span)); }

Json json_of(const power::Usage& usage) {
  Json residency;
  for (std::size_t i = 0; i < usage.residency.size(); ++i) {
    residency[std::string{power::kWireStateNames[i]}] = duration_json(usage.residency[i]);
  }
  const auto vlsm = [](const power::Usage::Vlsm& of) {
    return Json{{"asleep_ns", duration_json(of.asleep)}, {"wakes", of.wakes}};
  };
  return {{"state", power::kWireStateNames[raw(usage.state)]},
          {"residency_ns", residency},
          {"wakes", usage.wakes},
          {"io", vlsm(usage.vlsms[0])},
          {"cachemem", vlsm(usage.vlsms[1])},
          {"added_latency_ns",
           {{"count", usage.waits},
            {"mean", duration_json(usage.mean_wait())},
            {"max", duration_json(usage.longest_wait)}}},
          {"energy_uj", rounded(usage.joules * 1e6)},
          {"mean_w", rounded(usage.mean_watts())}};
}

Json json_of(const Results::Link& link) {
  const phy::Outcome outcome = link.outcome.value_or(phy::Outcome{});
  const auto if_up = [&](const Json& value) { return link.outcome ? value : Json{}; };
  return {
      {"state", link.outcome ? "up" : "down"},
      {"mode", if_up(phy::name(outcome.mode))},
      {"flit", if_up(phy::name(outcome.flit))},
      {"rate", if_up(rate_json(outcome.rate))},
      {"width", if_up(outcome.width)},
      {"sync_header_bypass", if_up(outcome.sync_header_bypass)},
      {"cache", if_up(outcome.cache)},
      {"mem", if_up(outcome.mem)},
      {"mld", if_up(outcome.mld)},
      {"io_throttle", if_up(outcome.io_throttle)},
      {"nop_hint", if_up(outcome.nop_hint)},
      {"why", link.why},
      {"crc_errors", link.crc_errors},
      {"fec_corrected", link.fec_corrected},
      {"replays", link.replays},
      {"recoveries", link.recoveries},
      {"flits_256b", link.flits_256b},
      {"unexpected_almps", link.unexpected_almps},
      {"busy", {{"down", rounded(link.busy[0])}, {"up", rounded(link.busy[1])}}},
      {"power", json_of(link.power)},
  };
}

Json json_of(const Results::Latency& latency) {
  return {{"mean", rounded(latency.mean)},
          {"p50", rounded(latency.p50)},
          {"p99", rounded(latency.p99)},
          {"p999", rounded(latency.p999)},
          {"max", rounded(latency.max)}};
}

/// Each dot of a figure's path leads into an object.
Json with_figures(Json object, const std::vector<sim::Report::Figure>& figures) {
  for (const auto& [path, value, notable] : figures) {
    Json* at = &object;
    std::istringstream names{path};
    for (std::string name; std::getline(names, name, '.');) at = &(*at)[name];
    const double* const real = std::get_if<double>(&value);
    *at = real ? Json(rounded(*real)) : Json(std::get<std::uint64_t>(value));
  }
  return object;
}

Json json_of(const Results::Traffic& traffic) {
  const Json always{
      {"reads", traffic.reads},
      {"writes", traffic.writes},
      {"failed", traffic.failed},
      {"data_errors", traffic.data_errors},
      {"read_gb_per_s", rounded(traffic.read_gb_per_s)},
      {"write_gb_per_s", rounded(traffic.write_gb_per_s)},
      {"read_latency_ns", json_of(traffic.read_latency)},
      {"write_latency_ns", json_of(traffic.write_latency)},
  };
  return with_figures(always, traffic.figures);
}

Json json_of(const Results::Limit& limit) {
  return {{"kind", Results::Limit::kKindNames[raw(limit.kind)]},
          {"where", limit.where},
          {"direction", limit.direction ? Json(limit.direction == Direction::kDown ? "down" : "up") : Json{}},
          {"traffic", limit.traffic},
          {"message", limit.message}};
}

Json json_of(const Results::Device& device) {
  return with_figures({{"reads", device.reads}, {"writes", device.writes}}, device.figures);
}
Json json_of(const Results::Part& part) { return with_figures(Json::object(), part.figures); }

struct JsonOfValue {
  Json operator()(std::monostate /*none*/) const { return {}; }
  Json operator()(double real) const { return number(rounded(real)); }
  Json operator()(mgmt::client::Hex value) const { return raw(value); }
  Json operator()(mgmt::client::Size value) const { return raw(value); }
  Json operator()(const auto& plain) const { return plain; }
};

Json with_cells(Json object, const mgmt::client::Row& cells) {
  for (const auto& [name, value] : cells) object[name] = std::visit(JsonOfValue{}, value);
  return object;
}

Json json_of(const mgmt::client::Answers& answers) {
  Json list = Json::array();
  for (const mgmt::client::Answer& answer : answers) {
    Json object = with_cells({{"eid", answer.eid}}, answer.fields);
    if (!answer.list.empty()) object[answer.list] = Json::array();
    for (const mgmt::client::Row& row : answer.rows)
      object[answer.list].push_back(with_cells(Json::object(), row));
    list.push_back(std::move(object));
  }
  return list;
}

Json with_return_code(Json object, std::uint16_t opcode, wire::cci::Code code) {
  object["opcode"] = opcode;
  object["return_code"] = raw(code);
  object["return_code_name"] = name(code);
  return object;
}

Json json_of(const Results::Manager& manager) {
  Json steps = Json::array();
  for (const Results::Step& step : manager.steps) {
    const Json latency{{"min", duration_json(step.min)},
                       {"mean", duration_json(step.mean())},
                       {"max", duration_json(step.max)}};
    steps.push_back({{"operation", step.operation},
                     {"outcome", Results::Step::kOutcomeNames[raw(step.outcome)]},
                     {"count", step.count},
                     {"latency_ns", step.count > 0 ? latency : Json{}},
                     {"missed_deadlines", step.missed_deadlines},
                     {"recovery_ns", step.recovery ? Json(duration_json(*step.recovery)) : Json{}},
                     {"switches", json_of(step.answers)},
                     {"rows_left_out", step.rows_left_out}});
  }
  Json refusals = Json::array();
  for (const auto& [refusal, count] : manager.refusals) {
    refusals.push_back(
        with_return_code({{"component", refusal.component}, {"reason", refusal.reason}, {"count", count}},
                         refusal.opcode, refusal.code));
  }
  return {{"steps", steps}, {"refusals", refusals}, {"refusals_left_out", manager.refusals_left_out}};
}

std::string dumped(const Json& document) {
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

Json json_of(const fabric::Ladder::Step& step) {
  constexpr std::array kSides{"dsp", "usp", "between"};
  constexpr std::array kKinds{"state", "send", "receive", "fault", "violation", "repeat", "remark"};
  Json entry{{"at_ns", time_json(step.at)},
             {"side", kSides[raw(step.side)]},
             {"kind", kKinds[raw(step.kind)]},
             {"name", step.name}};
  if (step.count > 0) entry["count"] = step.count;
  if (!step.note.empty()) entry["note"] = step.note;
  for (const auto& [name, value] : step.fields) {
    const double* const real = std::get_if<double>(&value);
    entry["fields"][std::string{name}] =
        real ? number(*real) : std::visit([](const auto& other) { return Json(other); }, value);
  }
  return entry;
}

Json json_of(const phy::SymbolTap::Block& block) {
  Json lanes = Json::object();
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(block.lanes, lane)) lanes[std::to_string(lane)] = to_hex(block.symbols[lane]);
  }
  const std::string_view sync = to_bits(block.sync_header);
  return {{"at_ns", time_json(block.at)},
          {"name", block.name},
          {"rate", rate_json(block.rate)},
          {"sync_header", sync.empty() ? Json{} : Json(sync)},
          {"lanes", lanes}};
}

Json json_of(const Traces::Check::Excused& excused) {
  return {{"rule", excused.rule}, {"cause", excused.cause}, {"count", excused.count}};
}

template <typename Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

Json json_of(const Traces::Check& check) {
  Json object;
  for (const auto& [name, count] : check.counts) object[name] = count;
  object["injected"] = list_of(check.injected);
  object["declared"] = list_of(check.declared);
  return object;
}

template <typename Part>
Json by_name(const std::vector<Part>& parts) {
  Json object = Json::object();
  for (const Part& part : parts) object[part.name] = json_of(part);
  return object;
}

}  // namespace

std::string to_json(const Results& results, const Traces& traces) {
  Json violations = Json::array();
  for (const auto& [rule, where, message] : results.violations) {
    violations.push_back({{"rule", rule}, {"where", where}, {"message", message}});
  }
  Json document{
      {"format", 1},
      {"ok", results.ok},
      {"finished", results.finished},
      {"elapsed_ns", rounded(nanoseconds(results.elapsed))},
      {"links", by_name(results.links)},
      {"traffic", by_name(results.traffic)},
      {"limits", list_of(results.limits)},
      {"devices", by_name(results.devices)},
      {"hosts", by_name(results.hosts)},
      {"switches", by_name(results.switches)},
      {"managers", by_name(results.managers)},
      {"deviations", results.deviations},
      {"violations", violations},
      {"problems", results.problems},
  };
  for (const fabric::Ladder& ladder : traces.ladders) {
    document["links"][ladder.link]["ladder"] = list_of(ladder.steps);
    document["links"][ladder.link]["ladder_left_out"] = ladder.left_out;
  }
  for (const Traces::Check& check : traces.checks) document["links"][check.link]["check"] = json_of(check);
  if (traces.symbols) document["symbols"] = list_of(traces.symbols->blocks);
  return dumped(document);
}

std::string to_json(const mgmt::client::Result<mgmt::client::Answers>& result) {
  if (result) return dumped({{"format", 1}, {"ok", true}, {"switches", json_of(*result)}});
  constexpr std::array kKinds{"refused", "timed_out", "failed"};
  const mgmt::client::Failure& failure = result.error();
  Json error{{"kind", kKinds[raw(failure.kind)]}, {"message", failure.message}};
  if (failure.kind == mgmt::client::Failure::Kind::kRefused) {
    error = with_return_code(error, failure.opcode, failure.code);
    error["reason"] = failure.reason ? Json(*failure.reason) : Json{};
  }
  return dumped({{"format", 1}, {"ok", false}, {"error", error}});
}

}  // namespace flitlab::formats
