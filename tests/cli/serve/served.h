#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "cli/program.h"
#include "serve/connection.h"
#include "support/scratch.h"
#include "wire/cci/generic.h"

namespace flitlab::testing {

/// `flitlab serve` on a socket of its own, which is listening by the time this is made.
class Served {
 public:
  /// Its switches are `sw`, with EID 8, and `far`, with EID 9.
  static constexpr const char* kScenario = "tests/cli/serve/fabric.toml";

  explicit Served(const std::vector<std::string>& options = {}, const std::string& scenario = kScenario);
  Served(const Served&) = delete;
  Served(Served&&) = delete;
  Served& operator=(const Served&) = delete;
  Served& operator=(Served&&) = delete;
  ~Served();

  [[nodiscard]] serve::Address address() const {
    return {serve::Address::Kind::kUnix, scratch_.path("socket")};
  }
  [[nodiscard]] serve::Descriptor connect() const;
  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Runs a shell command with the preload library aimed at this server.
  [[nodiscard]] Finished run_preloaded(const std::string& command) const;
  Finished stop(int signal);

 private:
  Scratch scratch_;
  std::optional<Program> program_;
  pid_t pid_ = 0;
};

/// A manager that writes the bytes itself, so that it can write wrong ones.
class RawClient {
 public:
  explicit RawClient(serve::Descriptor stream) : stream_{std::move(stream)} {}

  static Bytes framed(const wire::cci::Message& request, wire::mctp::Eid to = 8);

  [[nodiscard]] const serve::Descriptor& stream() const { return stream_; }
  void write(std::span<const std::uint8_t> bytes) const;
  /// None if the server closes the stream, or is silent for a minute.
  std::optional<wire::mctp::Message> receive();
  wire::cci::Message receive_cci();
  wire::cci::Message call(std::uint16_t opcode, Bytes input = {}, wire::mctp::Eid to = 8);

 private:
  serve::Descriptor stream_;
  wire::mctp::Deframer deframer_;
  wire::mctp::Reassembler reassembler_{4096};
};

}  // namespace flitlab::testing
