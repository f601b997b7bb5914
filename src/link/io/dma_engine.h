#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/ring.h"
#include "base/time.h"
#include "regs/function.h"
#include "wire/tlp.h"

namespace flitlab::io {

/// What gives a DMA engine its work. It must not submit more from inside these calls.
class DmaClient {
 public:
  DmaClient() = default;
  DmaClient(const DmaClient&) = delete;
  DmaClient(DmaClient&&) = delete;
  DmaClient& operator=(const DmaClient&) = delete;
  DmaClient& operator=(DmaClient&&) = delete;
  virtual ~DmaClient() = default;

  /// A write has left, or a read's data has come.
  virtual void on_done(std::size_t cookie, std::span<const std::uint8_t> data) = 0;
  virtual void on_failed(std::size_t cookie) = 0;
};

/// The requester of memory reads and writes in a root port or a device's function. Requests leave in order,
/// one TLP each. A read holds one of 256 tags until its completion comes. It fails at its Completion
/// Timeout (PCIe 6.2 §2.8), but keeps the tag, so that a late completion is taken for no other read's.
class DmaEngine {
 public:
  struct Request {
    DmaClient* client = nullptr;
    std::size_t cookie = 0;
    std::uint64_t address = 0;
    std::size_t dwords = 0;
    std::vector<std::uint32_t> data;  ///< Empty for a read.
  };

  /// It logs its errors in `function`, and bears that one's ID unless it has its `own`. It calls `wake` when
  /// it is given a request.
  DmaEngine(regs::Function& function, std::optional<wire::Bdf> own, Duration timeout,
            std::function<void()> wake);

  /// Keeps a client for as long as the engine lives.
  void adopt(std::unique_ptr<DmaClient> client) { clients_.push_back(std::move(client)); }
  void submit(Request request);

  /// The class of the request that could leave now. Reads fail here once every tag has timed out.
  std::optional<wire::FcType> next();
  /// Only if there is a next().
  wire::Tlp pop(Instant now);
  /// Fails the requests that have not left, as when Bus Master Enable is clear.
  void fail_queued();

  void handle_completion(const wire::Tlp& completion);
  /// No read times out before this.
  [[nodiscard]] Instant poll_timeout() const { return earliest_; }
  void handle_timeout(Instant now);

  [[nodiscard]] Duration timeout() const { return timeout_; }
  [[nodiscard]] std::size_t reads_in_flight() const {
    return reads_.size() - free_tags_.size() - timed_out_.count();
  }

 private:
  static constexpr std::size_t kTags = 256;

  struct Read {
    Request request;
    Instant deadline = kNever;  // kNever: nobody waits for it.
  };

  [[nodiscard]] wire::Bdf id() const { return own_.value_or(function_.id()); }

  regs::Function& function_;
  std::optional<wire::Bdf> own_;
  Duration timeout_;
  std::function<void()> wake_;
  Ring<Request> queue_;
  std::array<Read, kTags> reads_;
  std::bitset<kTags> timed_out_;
  Ring<std::uint8_t> free_tags_;
  Instant earliest_ = kNever;
  std::vector<std::unique_ptr<DmaClient>> clients_;
};

}  // namespace flitlab::io
