#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "host/guest/bridge.h"
#include "serve/guest/front_end.h"

namespace flitlab::serve::vfio {

/// The server's side of the vfio-user protocol (docs/interop/vfio-user.rst of QEMU), for a device that is
/// nothing but its BARs. Bytes go in and bytes come out.
class Session {
 public:
  /// `apertures` must outlive it.
  explicit Session(std::span<const Aperture> apertures);

  /// Answers each command that `bytes` complete. After an Error the stream has no framing left.
  Expected<> handle(std::span<const std::uint8_t> bytes, host::Bridge& bridge);
  /// As a DMA write that wants no reply. The first waits for the client to show how it reads one.
  void interrupt(host::Interrupt interrupt);
  /// What is still to be sent. The caller erases what it has sent.
  [[nodiscard]] Bytes& output() { return output_; }
  [[nodiscard]] bool has_output() const { return !output_.empty(); }

 private:
  struct Header;
  struct Access;
  /// The body of a reply, or an errno.
  using Reply = tl::expected<Bytes, int>;

  Reply answer(const Header& header, std::span<const std::uint8_t> body, host::Bridge& bridge);
  Reply access(std::span<const std::uint8_t> body, bool write, host::Bridge& bridge);
  void access_config(Access& access, bool write);
  [[nodiscard]] host::Range region(std::uint32_t index) const;
  void handle_reply(const Header& header);
  void send(Header header, const Bytes& body);

  std::span<const Aperture> apertures_;
  std::optional<bool> wide_count_;  // Of a DMA write, as the client reads it.
  std::vector<host::Interrupt> waiting_;
  Bytes config_;
  Bytes input_;
  Bytes output_;
};

}  // namespace flitlab::serve::vfio
