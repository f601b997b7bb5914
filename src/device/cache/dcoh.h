#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "coherence/home.h"
#include "coherence/processor.h"
#include "device/memory.h"

namespace flitlab::device {

/// The coherency engine of a Type 2 device: the home of its own memory, with a bias for each line
/// (CXL 2.0 §2.2.1, §3.5.1).
///
/// In Host bias, a request of the device's cache goes to the host first, and queues here only when MemRdFwd
/// or MemWrFwd comes back. The host's requests queue as they come, and so never wait for the host.
class Dcoh final : private coherence::Home::Client {
 public:
  Dcoh(sim::Scheduler& scheduler, Bias bias, link::Port& port, Memory& memory,
       coherence::Processor& processor);

  /// A plain read or write of the media is not for it.
  static bool concerns(const wire::Message& request);

  /// What the cache says of a line of this memory.
  void handle_d2h(const wire::Message& message) { from_cache_.push({}, message); }
  void handle_m2s(const wire::Message& request);

  void report(sim::Report& report) const;

 private:
  static constexpr coherence::Agent kCache = 0;

  void on_d2h(const wire::Message& message);
  void handle_forward(const wire::Message& forward);
  void send_to_host(const wire::Message& message);
  void on_media(Hpa line);

  void send(coherence::Agent /*to*/, const wire::Message& message) override { processor_.handle(message); }
  std::optional<wire::Block> acquire(Hpa line, wire::Snoop snoop, bool reads) override;
  bool write(Hpa line, const wire::Block& block) override;
  void on_recalled(const coherence::Home::Recall& recall, const wire::Block& block) override;
  void violation(coherence::Agent /*from*/, const Rule& rule, const std::string& detail) override {
    port_.violation(rule, detail);
  }

  Bias bias_;
  link::Port& port_;
  Memory& memory_;
  coherence::Processor& processor_;
  coherence::Home home_;
  coherence::Stage<wire::Message> from_cache_;
  coherence::Stage<Hpa> media_;
  WordMap<bool> flipped_;           // Lines that have left Device bias.
  WordMap<wire::Message> at_host_;  // The cache's requests, by CQID.
  coherence::Pool<wire::Message> host_requests_;
  std::uint64_t to_host_bias_ = 0;
  std::uint64_t to_device_bias_ = 0;
  std::uint64_t local_ = 0;
  std::uint64_t forwarded_ = 0;
};

}  // namespace flitlab::device
