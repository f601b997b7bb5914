#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/ring.h"
#include "base/rule.h"
#include "coherence/config.h"
#include "coherence/pinned.h"
#include "coherence/pool.h"
#include "coherence/set_array.h"
#include "wire/cache.h"

namespace flitlab::coherence {

/// A cache's copy of a line.
struct Copy {
  wire::Mesi state = wire::Mesi::kInvalid;
  wire::Block block;
};

/// A caching agent of CXL.cache (CXL 2.0 §3.2): it makes D2H requests, answers snoops and evicts. It has no
/// time and no port, and at most one request in flight for each line.
class Cache {
 public:
  /// None of these may call the cache back, but for find().
  class Client : public Pinned {
   public:
    virtual void send(const wire::Message& message, Hpa line) = 0;
    /// Ends a read. With a writable copy the client may change the data, and then makes it Modified. An
    /// Invalid one is good for this use only.
    virtual void on_line(unsigned token, Copy& copy) = 0;
    /// The data of a write, which takes effect now.
    virtual wire::Block on_pull(unsigned token) = 0;
    /// Ends a write or a flush, or any access that has failed.
    virtual void on_done(unsigned token, bool ok) = 0;
    virtual void on_state(Hpa /*line*/, wire::Mesi /*from*/, wire::Mesi /*to*/) {}
    /// Ahead of a snoop or an eviction. True if caches below must hear of it first: handle_recalled()
    /// follows.
    virtual bool recall(Hpa /*line*/, wire::Snoop /*snoop*/) { return false; }
    virtual void violation(const Rule& rule, const std::string& detail) = 0;
  };

  struct Access {
    /// The request to make on a miss. RdOwn asks for a writable copy. DirtyEvict only evicts a Modified one.
    wire::D2hReq opcode{};
    Hpa line{};
    unsigned token = 0;
  };

  struct Counters {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;  ///< Accesses that made a request.
    std::uint64_t snoops = 0;
    std::uint64_t evictions = 0;
    std::uint64_t dirty_evictions = 0;
    std::uint64_t bogus = 0;
  };

  Cache(const CacheConfig& config, Client& client);

  void access(const Access& access);
  /// Any H2D message.
  void handle(const wire::Message& message);
  void handle_recalled(Hpa line);
  /// Takes a Shared copy that it did not ask for, unless the line is busy or its set has no room now.
  bool offer(Hpa line, const wire::Block& block);

  /// Null unless it holds a valid copy.
  [[nodiscard]] Copy* find(Hpa line);
  /// To save and restore them, while nothing is under way.
  [[nodiscard]] SetArray<Copy>& lines() { return lines_; }
  [[nodiscard]] const SetArray<Copy>& lines() const { return lines_; }
  [[nodiscard]] std::size_t requests_in_flight() const { return cqids_.size(); }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  using Way = SetArray<Copy>::Way;

  struct Request {
    Access access;
    unsigned cqid = 0;
    Copy copy;  // What has arrived, or what is being evicted.
    bool has_go = false;
    bool has_data = false;
    bool bogus = false;
  };
  struct HeldSnoop {
    wire::Snoop opcode{};
    unsigned uqid = 0;
  };
  /// A line with something under way.
  struct Busy {
    std::optional<Request> request;
    std::optional<HeldSnoop> snoop;
    std::optional<unsigned> evicting;  // The CQID of an eviction that waits for its recall.
    bool recalling = false;
    std::vector<Access> waiters;
  };

  // cache.cpp
  bool try_hit(const Access& access);
  void miss(const Access& access, Way* held);
  bool make_room(Way& way);
  void evict(Way& way, unsigned cqid);
  void request(const Access& access, wire::D2hReq opcode, unsigned cqid, const Copy& copy = {});
  void set_state(Way& way, wire::Mesi state);
  void settle(Hpa line);

  // cache_h2d.cpp
  void handle_response(Busy& busy, Request& request, const wire::Message& response);
  void handle_data(Busy& busy, Request& request, const wire::Message& data);
  void send_data(Request& request, const wire::Message& pull);
  void fill(Busy& busy, Request request);
  void retire(Busy& busy, unsigned cqid);
  void handle_snoop(const wire::Message& snoop);
  void start_snoop(Hpa line, Busy& busy);
  void answer_snoop(Hpa line, Busy& busy);

  Client* client_;
  CleanEviction clean_eviction_;
  SetArray<Copy> lines_;
  LineMap<Busy> busy_;
  Pool<Hpa> cqids_;
  Ring<Access> starved_;  // Of CQIDs.
  std::vector<Access> woken_;
  Counters counters_;
};

}  // namespace flitlab::coherence
