#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "verify/coverage/watcher.h"
#include "wire/cache.h"
#include "wire/control68.h"
#include "wire/header256.h"

// What is read from flits. There are many, so each class keeps codes, and names them once at the end.

namespace flitlab::coverage {

/// The slot formats that have held something.
class SlotsSeen {
 public:
  /// A protocol flit that has a header, with the chunks that were due before it.
  void handle(Direction way, const wire::Payload& flit, unsigned rollover);
  /// A CXL.cachemem flit, with the slots of data that were due before it.
  void handle(Direction way, wire::Layout256 layout, const wire::Flit256& flit, std::size_t rollover);
  void handle_all_data(Direction way) { all_data_[raw(way)] = true; }
  void report(Hits& hits) const;

 private:
  std::set<std::tuple<Direction, bool, unsigned>> formats68_;  // With whether it is slot 0.
  std::set<std::tuple<wire::Layout256, wire::SlotKind, unsigned>> formats256_;
  std::array<bool, 2> all_data_{};
};

/// The states of retry, by what a port sends in each.
class RetrySeen {
 public:
  void handle(const wire::Control68& control);
  void handle(const wire::Header256& header) { commands_[raw(header.command)] = true; }
  /// At the end of the run.
  void handle(const link::Port& port);
  void report(Hits& hits) const;

 private:
  std::set<std::string_view> arcs68_;
  std::set<std::string_view> counted256_;
  std::array<bool, 4> commands_{};
};

/// Pairs the CXL.cache requests and snoops of one link with their responses.
class CoherenceSeen {
 public:
  void handle(const wire::Message& message);
  void handle_link_down() {
    requests_.clear();
    snoops_.clear();
  }
  void report(Flits flits, Hits& hits) const;

 private:
  std::map<std::pair<unsigned, unsigned>, wire::D2hReq> requests_;  // By CacheID and CQID.
  std::map<unsigned, wire::Snoop> snoops_;                          // By UQID.
  std::set<std::tuple<wire::D2hReq, wire::H2dRsp, wire::Mesi>> answered_;
  std::set<std::pair<wire::Snoop, wire::D2hRsp>> snooped_;
  bool read_current_ = false;
  bool bogus_ = false;
};

}  // namespace flitlab::coverage
