#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/ring.h"
#include "base/rule.h"
#include "coherence/config.h"
#include "coherence/holders.h"
#include "coherence/pinned.h"
#include "coherence/pool.h"
#include "wire/cache.h"

namespace flitlab::coherence {

/// A home agent: it knows which caches hold each line, and serves the requests for a line one after another.
/// A host has one for its memory, a Type 2 device for its own, and a switch for the lines that it holds.
class Home {
 public:
  /// The UQIDs from here up are left to the snoops of `tagged_writeback`.
  static constexpr unsigned kUqids = wire::kQueueIds - 256;

  /// The client's own claim on a line, which takes its turn among the caches' requests.
  struct Recall {
    Hpa line{};
    wire::Snoop snoop{};  ///< What the holders get. Dirty data goes to memory.
    bool reads = false;   ///< It wants the data.
    bool keeps = false;   ///< It keeps the line until release().
    unsigned token = 0;
  };

  /// None of these may call the home back, but for holders().
  class Client : public Pinned {
   public:
    virtual void send(Agent to, const wire::Message& message) = 0;
    /// Gets from memory the right that `snoop` asks of caches, and the data if it `reads`. None:
    /// handle_memory() follows.
    virtual std::optional<wire::Block> acquire(Hpa line, wire::Snoop snoop, bool reads) = 0;
    /// False: handle_memory() follows.
    virtual bool write(Hpa line, const wire::Block& block) = 0;
    virtual void on_recalled(const Recall& recall, const wire::Block& block) = 0;
    /// Ahead of each GO-S. False: the client has taken the request back, and will bring it again.
    virtual bool may_share(Agent /*to*/, Hpa /*line*/, unsigned /*cqid*/) { return true; }
    virtual void violation(Agent from, const Rule& rule, const std::string& detail) = 0;
  };

  struct Counters {
    std::uint64_t requests = 0;
    std::uint64_t snoops = 0;
    std::uint64_t forwarded = 0;  ///< Snoops that brought data.
    std::uint64_t errors = 0;
  };

  explicit Home(Client& client, PlantedBug bug = PlantedBug::kNone) : client_{&client}, bug_{bug} {}

  /// Any D2H message. Only a request needs to say whom it is `from`.
  void handle(Agent from, const wire::Message& message);
  /// Answers a request with GO-Err.
  void reject(Agent from, const wire::Message& request);
  void handle_memory(Hpa line, const wire::Block& block);
  void recall(const Recall& recall);
  /// Ends a recall that kept its line, which `sharer` may hold from now on.
  void release(Hpa line, Agent sharer);

  void record(Hpa line, Holders holders);
  [[nodiscard]] Holders holders(Hpa line) const;
  [[nodiscard]] std::size_t snoops_in_flight() const { return snoops_in_flight_; }
  [[nodiscard]] std::size_t busy_lines() const { return lines_.size(); }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  /// A cache's request, or else a recall.
  struct Job {
    std::optional<Recall> recall;
    Agent from = 0;
    wire::D2hReq opcode{};
    unsigned cqid = 0;
    bool rejected = false;
  };
  enum class Step : std::uint8_t { kSnoop, kAcquire, kPull, kWrite, kAnswer, kRetire };
  /// How far the first job of a line has come.
  struct Progress {
    Step next = Step::kSnoop;
    unsigned awaited = 0;
    std::optional<wire::Snoop> snoop;
    wire::Block block;
    bool has_data = false;
    bool dirty = false;  // Memory does not have it.
  };
  struct Queue : Progress {
    Hpa line{};
    Ring<Job> jobs;
  };
  /// A snoop or a WritePull, which has a UQID.
  struct Question {
    Hpa line{};
    Agent to = 0;
    std::optional<wire::Snoop> snoop;
    wire::H2dRsp pull{};
    unsigned cqid = 0;
    std::optional<wire::D2hRsp> response;
    bool has_data = false;
  };

  // home.cpp
  void enqueue(Hpa line, const Job& job);
  void advance(Queue& queue);
  void snoop(Queue& queue, Job& job);
  void acquire(Queue& queue, const Job& job);
  void pull(Queue& queue, const Job& job);
  void write(Queue& queue, const Job& job);
  void answer(Queue& queue, const Job& job);
  void answer_read(const Queue& queue, const Job& job);
  void record(Hpa line, Agent agent, wire::Mesi state);

  // home_questions.cpp
  void ask(Queue& queue, const Question& question);
  void send_questions();
  void handle_answer(Agent from, const wire::Message& message);
  void take_response(Queue& queue, Question& question, wire::D2hRsp response);
  void take_data(Queue& queue, Question& question, const wire::Message& data);

  Client* client_;
  PlantedBug bug_;
  WordMap<Holders> holders_;
  LineMap<Queue> lines_;
  Pool<Question> asked_;  // By UQID.
  Ring<Question> unasked_;
  std::size_t snoops_in_flight_ = 0;
  Counters counters_;
};

}  // namespace flitlab::coherence
