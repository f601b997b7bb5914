#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/random.h"
#include "base/ring.h"
#include "host/io/root_complex.h"
#include "host/line_table.h"
#include "host/regions.h"
#include "link/ports.h"
#include "traffic/config.h"
#include "traffic/source.h"
#include "traffic/stats.h"

namespace flitlab::host {

/// A request needs a tag of its own, and tags have 16 bits. This holds for a host's sources together.
inline constexpr unsigned kMaxOutstanding = 1U << 16U;

/// A read or a write of one line whose data is its caller's, and then the answer to it.
struct Transfer {
  Hpa line{};
  bool write = false;
  bool poison = false;  ///< In an answer: the data is bad, or the request was given up on.
  std::uint64_t byte_enable = ~std::uint64_t{0};
  Line data{};
};

/// A host's CXL.mem master: it issues its sources' requests, matches the responses, and checks all data read.
class Requester final : public RegionUser {
 public:
  /// `on_idle` is called when a source of a paused region has had its last answer.
  Requester(link::Context context, const link::Ports& ports, const RootComplex& root_complex,
            std::function<void()> on_idle);
  Requester(const Requester&) = delete;
  Requester(Requester&&) = delete;
  Requester& operator=(const Requester&) = delete;
  Requester& operator=(Requester&&) = delete;
  ~Requester() override;

  /// `region` is the index of one that has a plan. `stats` must outlive it.
  void start(const traffic::Config& config, std::size_t region, Random random, traffic::Stats& stats);
  /// Takes its turn among the sources' requests, and `done` hears how it ended. False if no tag is left.
  /// Every source must have been started.
  [[nodiscard]] bool submit(std::size_t region, const Transfer& transfer,
                            std::function<void(const Transfer&)> done);
  /// Somebody else has written the line, so it may hold anything.
  void forget(Hpa line) { lines_.void_line(line); }
  /// False if it answers none of its requests.
  bool handle_response(const wire::Message& response);
  /// The range has been remapped, which moves no data.
  void void_contents(traffic::Range range) { lines_.void_contents(range); }

  /// Without those of closed regions, which wait to be sent.
  [[nodiscard]] std::size_t in_flight() const;
  /// A source of that region has requests still to make, or to be answered.
  [[nodiscard]] bool has_work(std::size_t region) const;
  void report(sim::Report& report) const;

  void set_gate(std::size_t region, Gate gate) override;
  [[nodiscard]] bool is_idle(std::size_t region) const override;
  void abandon(std::size_t region) override;
  void allow_zeros(const RegionPlan& plan) override;

 private:
  struct Source;
  struct Caller;
  struct Request {
    Source* source = nullptr;
    traffic::Access access;
    Instant made;
    std::uint32_t version = 0;
    bool sent = false;  // Or due to be, when its region is back.
    bool abandoned = false;

    void begin(Source& of, traffic::Access what, Instant now) {
      source = &of;
      access.line = what.line;
      access.write = what.write;
      made = now;
      sent = abandoned = false;
    }
  };

  [[nodiscard]] Line contents_of(Hpa line, std::uint32_t version) const;
  [[nodiscard]] bool is_excused(const Request& read, const Line& data) const;
  void note_wrong_data(const Request& read, const Line& data);
  [[nodiscard]] std::vector<std::uint16_t> unanswered(std::size_t region) const;
  void replace_tag(std::uint16_t tag);
  Source& add_source(const traffic::Config& config, std::size_t region, Random random, traffic::Stats& stats);
  void issue(Source& source);
  void issue_transfers(Source& source);
  [[nodiscard]] static wire::Message transfer_request(const Source& source, std::uint16_t tag);
  void finish_transfer(std::uint16_t tag, const wire::Message* response);
  void send_granted();
  void send(std::uint16_t tag);

  sim::Scheduler& scheduler_;
  const events::Stream& events_;
  const link::Ports& ports_;
  const RootComplex& root_complex_;
  std::function<void()> on_idle_;
  std::vector<Gate> gates_;                       // By region.
  std::vector<std::unique_ptr<Caller>> callers_;  // By region. Null until its first transfer.
  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<Request> requests_;  // By tag.
  std::vector<std::uint16_t> free_tags_;
  Ring<std::uint16_t> abandoned_;  // Tags that may yet be answered, the oldest first.
  LineTable lines_;
  std::uint64_t salt_ = 0;
  std::vector<LineTable::Grant> granted_;
};

}  // namespace flitlab::host
