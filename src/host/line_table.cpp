#include "host/line_table.h"

#include <algorithm>
#include <utility>

namespace flitlab::host {

void LineTable::begin(std::uint16_t tag, traffic::Access access, std::vector<Grant>& granted) {
  if (access.line == ended_) [[unlikely]] {
    settle();
  }
  State& state = lines_[raw(access.line) / kLineBytes];
  if (!state.has_waiters && state.admits(access.write)) {
    granted.push_back(state.grant(tag, access.write));
    return;
  }
  ++waiters_like(access.line);
  waiters_[tag].write = access.write;
  (state.has_waiters ? waiters_[state.last].next : state.first) = tag;
  state.last = tag;
  state.has_waiters = true;
}

[[gnu::always_inline]] inline void LineTable::release(Hpa line, State& state, std::vector<Grant>& granted) {
  ensure(state.in_flight > 0, "a line in use is in the table");
  --state.in_flight;
  while (state.has_waiters && state.admits(waiters_[state.first].write)) {
    granted.push_back(state.grant(state.first, waiters_[state.first].write));
    --waiters_like(line);
    state.has_waiters = state.first != state.last;
    state.first = waiters_[state.first].next;
  }
  if (state.in_flight == 0 && state.version == 0) lines_.erase(raw(line) / kLineBytes);
}

void LineTable::end(Hpa line, std::vector<Grant>& granted) {
  prefetch(line);
  const Hpa due = waiters_like(line) > 0 ? line : std::exchange(ended_, line);
  if (due != kNoLine) end_now(due, granted);
}

[[gnu::noinline]] void LineTable::settle() {
  std::vector<Grant> none;
  if (ended_ != kNoLine) end_now(std::exchange(ended_, kNoLine), none);
}

inline void LineTable::end_now(Hpa line, std::vector<Grant>& granted) {
  State& state = lines_[raw(line) / kLineBytes];
  state.candidates = state.writing ? 0 : state.candidates;
  release(line, state, granted);
}

void LineTable::abandon(Hpa line, std::vector<Grant>& granted) {
  settle();
  State& state = lines_[raw(line) / kLineBytes];
  if (state.writing) state.candidates = static_cast<std::uint8_t>(std::clamp(state.candidates + 1, 2, 255));
  release(line, state, granted);
}

void LineTable::allow_zeros(traffic::Range range) {
  settle();
  lines_.for_each([&](std::uint64_t line, State& state) {
    if (state.candidates == 0 && range.contains(Hpa{line * kLineBytes})) state.candidates = 1;
  });
}

void LineTable::void_contents(traffic::Range range) {
  settle();
  const auto same = [range](traffic::Range other) {
    return other.base == range.base && other.size == range.size;
  };
  if (std::ranges::none_of(voided_, same)) voided_.push_back(range);
  lines_.for_each(
      [&](std::uint64_t line, State& state) { state.voided |= range.contains(Hpa{line * kLineBytes}); });
}

void LineTable::void_line(Hpa line) {
  settle();
  State& state = lines_[raw(line) / kLineBytes];
  state.version = std::max(state.version, 1U);
  state.voided = true;
}

bool LineTable::is_void(Hpa line) const {
  const State& state = *lines_.find(raw(line) / kLineBytes);
  return state.version != 0
             ? state.voided
             : std::ranges::any_of(voided_, [line](traffic::Range range) { return range.contains(line); });
}

}  // namespace flitlab::host
