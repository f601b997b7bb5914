#include "formats/intake/lane.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/intake/words.h"

namespace flitlab::formats::intake {
namespace {

constexpr std::size_t kBlockSymbols = 16;
/// A block, and the longest that can follow it.
constexpr std::size_t kLookAhead = kBlockSymbols + 24;
/// A SKP is due every 375 blocks at most, and may wait for a packet of 4 KiB on one lane.
constexpr unsigned kMostBlocksWithoutSkp = 1024;

bool is_scrambled_set(ByteView symbols, wire::Scrambler128b130b& scrambler) {
  return symbols.size() >= kBlockSymbols &&
         wire::decode_training_set(descramble_training_set(symbols, scrambler), wire::Coding::k128b130b);
}

}  // namespace

void Lane::add(const Run& run) {
  tape_.append(run);
  advance(false);
}

void Lane::advance(bool ending) {
  const auto whole_set = [this] {
    if (tape_.size() < kBlockSymbols || state_ == State::kData) return false;
    auto scrambler = long_;
    return state_ == State::kSets
               ? see_block(tape_.bytes()) || (scrambler && is_scrambled_set(tape_.bytes(), *scrambler))
               : see_set_8b10b(tape_.bytes()).has_value();
  };
  // A set that needs no second look goes at once, to keep its place among those of other lanes.
  while (!tape_.empty() && (ending || tape_.size() >= kLookAhead || whole_set())) step();
}

void Lane::cut() {
  advance(true);
  end_data();
  if (begun_ || skipped_ < kBlockSymbols) {
    outlet_.tally.after += skipped_;
  } else {
    outlet_.reject({skipped_line_, fmt::format("no ordered set was found in the {} from here on",
                                               counted(skipped_, "symbol"))});
  }
  state_ = State::kSearching;
  long_.reset();
  previous_.reset();
  skipped_ = 0;
  begun_ = false;
  after_gap_ = true;
}

void Lane::step() {
  switch (state_) {
    case State::kSearching:
      if (!take_set_8b10b() && !take_plain_block() && !take_scrambled_set()) skip(1);
      break;
    case State::k8b10b: step_8b10b(); break;
    case State::kSets: step_in_sets(); break;
    case State::kAfterSkp:
      if (!take_plain_block() && !take_scrambled_set()) state_ = State::kData;
      break;
    case State::kData: step_in_data(); break;
  }
}

void Lane::step_8b10b() {
  if (take_set_8b10b()) return;
  const ByteView symbols = tape_.bytes();
  const bool training = previous_ == SeenSet::Kind::kTraining;
  const auto next = see_set_8b10b(symbols.subspan(std::min(kBlockSymbols, symbols.size())));
  if (training && symbols[0] == wire::kCom && symbols.size() < kBlockSymbols) {
    skip(symbols.size());
  } else if (training && ((next && next->kind == SeenSet::Kind::kTraining) ||
                          (symbols[0] == wire::kCom && symbols.size() == kBlockSymbols))) {
    give(symbols.first(kBlockSymbols), {});  // A damaged TS.
  } else if (training && symbols[0] == wire::kCom) {
    state_ = State::kSearching;
  } else if (const auto block = see_block(symbols);
             block && block->kind == SeenSet::Kind::kElectricalIdleExit) {
    take_plain_block();  // The capture lacks the EIOS before this change of rate.
  } else {
    take_data(1);
  }
}

void Lane::step_in_sets() {
  if (take_plain_block() || take_scrambled_set()) return;
  const ByteView next = tape_.bytes().subspan(std::min(kBlockSymbols, tape_.size()));
  if (tape_.size() >= kBlockSymbols && !see_set_8b10b(tape_.bytes()) &&
      (next.empty() || see_block(next) || solve_scrambler(next))) {
    take_damaged_set();
  } else {
    state_ = State::kSearching;
    long_.reset();
  }
}

void Lane::step_in_data() {
  using enum SeenSet::Kind;
  const auto block = see_block(tape_.bytes());
  if (block &&
      (block->kind == kSkp || block->kind == kElectricalIdle || block->kind == kElectricalIdleExit)) {
    take_plain_block();
  } else if (++blocks_since_skp_ <= kMostBlocksWithoutSkp) {
    take_data(std::min(kBlockSymbols, tape_.size()));
  } else {
    outlet_.reject({tape_.front(0).origin.line,
                    fmt::format("lane {} has had no SKP for {} blocks, so symbols were lost before this",
                                index_, kMostBlocksWithoutSkp)});
    end_data();
    state_ = State::kSearching;
    long_.reset();
    begun_ = false;
  }
}

bool Lane::take_set_8b10b() {
  const auto set = see_set_8b10b(tape_.bytes());
  if (!set) return false;
  // COM seeds the scrambler, and SKP does not step it (PCIe 6.2 §4.2.1.3).
  short_ = wire::scrambler_8b10b();
  if (set->kind != SeenSet::Kind::kSkp) {
    for (std::size_t i = 1; i < set->size; ++i) short_.next();
    end_data();
  }
  state_ = set->kind == SeenSet::Kind::kElectricalIdle ? State::kSearching : State::k8b10b;
  long_.reset();
  give(tape_.bytes().first(set->size), *set);
  return true;
}

void Lane::take_skp(ByteView symbols) {
  if (const auto stated = scrambler_in_skp(symbols); stated && tape_.front(symbols.size()).unknown.empty())
    long_ = stated;
  if (state_ == State::kSearching && long_) state_ = State::kAfterSkp;
}

bool Lane::take_plain_block() {
  using enum SeenSet::Kind;
  const auto set = see_block(tape_.bytes());
  if (!set) return false;
  const ByteView symbols = tape_.bytes().first(set->size);
  if (set->kind == kSkp) {
    take_skp(symbols);
  } else {
    end_data();
    for (std::size_t i = 0; long_ && i < set->size; ++i) long_->next();
    if (set->kind == kElectricalIdleExit) long_ = seed_;
    if (set->kind == kElectricalIdle) long_.reset();
    if (set->kind == kTraining) scrambled_ = false;
    state_ = set->kind == kElectricalIdle ? State::kSearching : State::kSets;
    if (set->kind == kStartOfData) state_ = long_ || !scrambled_ ? State::kData : State::kSearching;
  }
  blocks_since_skp_ = 0;
  give(symbols, *set);
  return true;
}

bool Lane::take_scrambled_set() {
  const ByteView symbols = tape_.bytes();
  auto after = state_ == State::kSearching ? std::nullopt : long_;
  if (!after || !is_scrambled_set(symbols, *after)) {
    // One in some thousands of blocks of data would pass by itself, so what follows must agree.
    const auto solved = solve_scrambler(symbols);
    after = solved;
    if (!after || !is_scrambled_set(symbols, *after)) return false;
    const ByteView next = symbols.subspan(kBlockSymbols);
    if (next.size() >= kBlockSymbols && !see_block(next) && !is_scrambled_set(next, *after)) return false;
    if (previous_ == SeenSet::Kind::kElectricalIdleExit) seed_ = *solved;
    long_ = solved;
  }
  scrambled_ = true;
  outlet_.tally.descrambled = true;
  state_ = State::kSets;
  give(descramble_training_set(symbols, *long_), {.coding = wire::Coding::k128b130b});
  return true;
}

/// It lies between two sets, so it is shown for what it is.
void Lane::take_damaged_set() {
  const SeenSet set{.coding = wire::Coding::k128b130b};
  if (!scrambled_ || !long_) {
    give(tape_.bytes().first(kBlockSymbols), set);
    return;
  }
  give(descramble_training_set(tape_.bytes(), *long_), set);
}

void Lane::take_data(std::size_t size) {
  Run run = tape_.front(size);
  wire::OrderedSet plain{};
  for (std::size_t i = 0; i < size; ++i) {
    const std::uint8_t key = state_ == State::k8b10b ? short_.next()
                             : long_                 ? long_->next()
                                                     : std::uint8_t{0};
    plain[i] = scrambled_ ? run.bytes[i] ^ key : run.bytes[i];
    if (!run.unknown.empty()) plain[i] &= static_cast<std::uint8_t>(~run.unknown[i]);
  }
  run.bytes = ByteView{plain}.first(size);
  outlet_.tally.descrambled = outlet_.tally.descrambled || scrambled_;
  streaming_ = true;
  previous_.reset();
  listener_.take_data(index_, run);
  tape_.drop(size);
}

void Lane::skip(std::size_t size) {
  if (skipped_ == 0) {
    skipped_line_ = tape_.front(0).origin.line;
    // What a receiver shows in electrical idle means nothing.
    harmless_ = !begun_ || previous_ == SeenSet::Kind::kElectricalIdle || previous_ == SeenSet::Kind::kSkp;
  }
  skipped_ += size;
  previous_.reset();
  tape_.drop(size);
}

void Lane::give(ByteView symbols, SeenSet set) {
  const Run run = tape_.front(set.size);
  if (skipped_ != 0 && harmless_) {
    outlet_.tally.before += skipped_;
  } else if (skipped_ != 0) {
    outlet_.reject({skipped_line_, fmt::format("the lane slips: {} from here on are in no ordered set",
                                               counted(skipped_, "symbol"))});
  }
  Bytes masked;
  for (std::size_t i = 0; i < run.unknown.size(); ++i)
    masked.push_back(symbols[i] & static_cast<std::uint8_t>(~run.unknown[i]));
  Unit unit{run.origin, Content::kOrderedSets, masked.empty() ? symbols : masked, run.unknown, set.coding};
  unit.after_gap = std::exchange(after_gap_, false) || skipped_ != 0;
  outlet_.tally.codings[raw(set.coding)] = true;
  outlet_.take(unit);
  if (set.kind == SeenSet::Kind::kTraining && symbols[2] < wire::kMaxLanes) number_ = symbols[2];
  skipped_ = 0;
  begun_ = true;
  previous_ = set.kind;
  tape_.drop(set.size);
}

void Lane::end_data() {
  if (std::exchange(streaming_, false)) listener_.end_data(index_);
}

}  // namespace flitlab::formats::intake
