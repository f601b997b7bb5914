#include "formats/views/waveform/vcd.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <utility>

#include "base/ids.h"

namespace flitlab::formats::views {
namespace {

/// Letters only, so that no code looks like a keyword or a time.
std::string code_of(std::size_t index) {
  constexpr std::string_view kDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string code{kDigits[index % kDigits.size()]};
  while ((index /= kDigits.size()) > 0) code += kDigits[index % kDigits.size()];
  return code;
}

template <typename Integer>
void write_number(OutputFile& file, char letter, Integer value, int base) {
  std::array<char, 65> text{letter};
  file.write({text.data(), std::to_chars(&text[1], std::to_address(text.end()), value, base).ptr});
}

}  // namespace

Vcd::Vcd(OutputFile& file, std::string_view version, Instant from, Instant until)
    : file_{file}, from_{from}, until_{until} {
  file_.write(fmt::format("$version {} $end\n$timescale 1ps $end\n", version));
}

void Vcd::begin_scope(std::string_view name) { file_.write(fmt::format("$scope module {} $end\n", name)); }
void Vcd::end_scope() { file_.write("$upscope $end\n"); }

Vcd::Variable Vcd::declare(Type type, std::string_view name) {
  constexpr std::array kTypes{"integer 32", "real 64", "string 1"};
  const std::string code = code_of(states_.size());
  file_.write(fmt::format("$var {} {} {} $end\n", kTypes[raw(type)], code, name));
  states_.push_back({.type = type, .code = ' ' + code + '\n', .text = type == Type::kReal ? "r0" : "s-"});
  return Variable{states_.size() - 1};
}

void Vcd::advance(Instant now) {
  if (now <= now_) return;
  if (now > from_) write_changes();
  now_ = now;
}

Vcd::State& Vcd::touch(Variable variable) {
  State& state = states_[raw(variable)];
  if (!std::exchange(state.touched, true)) touched_.push_back(variable);
  return state;
}

void Vcd::set_integer(Variable variable, std::optional<std::uint64_t> value) {
  const std::uint64_t integer = value ? *value & 0xFFFF'FFFFU : kUnknown;
  if (states_[raw(variable)].integer != integer) touch(variable).integer = integer;
}

void Vcd::set_real(Variable variable, double value) { touch(variable).text = fmt::format("r{}", value); }

void Vcd::set_string(Variable variable, std::string_view value) {
  std::string& text = touch(variable).text = 's' + std::string{value.empty() ? "-" : value};
  std::ranges::replace_if(
      text, [](unsigned char c) { return c <= ' ' || c > '~' || c == '$' || c == '\\'; }, '_');
}

void Vcd::write_changes() {
  if (!written_time_) {
    file_.write("$enddefinitions $end\n");
    write_time(from_);
    file_.write("$dumpvars\n");
    for (State& state : states_) write_value(state);
    file_.write("$end\n");
  }
  for (const Variable variable : touched_) {
    State& state = states_[raw(variable)];
    state.touched = false;
    const bool same = state.type == Type::kInteger ? state.integer == state.written_integer
                                                   : state.text == state.written_text;
    if (same || now_ >= until_) continue;
    write_time(now_);
    write_value(state);
  }
  touched_.clear();
}

void Vcd::write_value(State& state) {
  if (state.type != Type::kInteger) {
    file_.write(state.written_text = state.text);
  } else if (state.integer == kUnknown) {
    file_.write("bx");
  } else {
    write_number(file_, 'b', state.integer, 2);
  }
  state.written_integer = state.integer;
  file_.write(state.code);
}

void Vcd::write_time(Instant at) {
  using Picoseconds = std::chrono::duration<std::int64_t, std::pico>;
  const std::int64_t time = std::chrono::floor<Picoseconds>(at.time_since_epoch()).count();
  if (std::exchange(written_time_, time) == time) return;
  write_number(file_, '#', time, 10);
  file_.write("\n");
}

void Vcd::finish(Instant end) {
  write_changes();
  write_time(std::max(from_, std::min(end, until_)));
}

}  // namespace flitlab::formats::views
