#pragma once

#include <deque>
#include <span>

#include "base/ring.h"
#include "formats/decode/record.h"
#include "wire/control68.h"
#include "wire/unpack68.h"

namespace flitlab::formats::decode {

/// Turns the CXL.cachemem flits that a receiver accepts into messages, in the order of their headers.
class CacheMem68 {
 public:
  explicit CacheMem68(Direction way) : way_{way}, unpacker_{way} {}

  /// False until it is known how many data slots are owed.
  [[nodiscard]] bool footed() const { return footed_; }
  void find_footing(std::span<const wire::Payload> flits, Record& record);
  void lose(Record& record);

  [[nodiscard]] bool expects_all_data() const { return unpacker_.expects_all_data(); }
  void take_control(const wire::Payload& flit, Record& record);
  /// A protocol or an all-data flit.
  void take(const wire::Payload& flit, Record& record);
  /// Names the fields of the flit's header, if it has one, and takes nothing from it.
  void show(const wire::Payload& flit, bool all_data, Record& record) const;
  /// Gives the record `message`, once those before it are whole.
  void pass(Record message, Record& record);

 private:
  struct Waiting {
    Record message;
    bool lacks_data = false;
  };

  void take_headers(const wire::Payload& flit, Record& record);
  void show_credits(std::uint32_t header, Node& out) const;
  void release(Record& record);

  Direction way_;
  wire::Unpacker68 unpacker_;
  Ring<wire::Message> unpacked_;
  std::deque<Waiting> waiting_;
  bool footed_ = false;
  unsigned unclaimed_ = 0;  // Messages whose headers were not seen.
};

}  // namespace flitlab::formats::decode
