#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "check/link_checker.h"
#include "fabric/results.h"
#include "wire/almp.h"
#include "wire/control68.h"
#include "wire/dllp.h"
#include "wire/flit_dllp.h"
#include "wire/header256.h"
#include "wire/message.h"

namespace flitlab::testing {

/// A run with a checker on every link.
struct CheckedRun {
  fabric::Results results;
  std::vector<check::Tally> tallies;

  /// What the checkers reported, as opposed to the ports.
  [[nodiscard]] std::vector<std::string> findings() const;
  /// "cause rule" for each row of any link.
  [[nodiscard]] std::vector<std::string> excused(check::Excuse::Kind kind) const;
};
CheckedRun run_checked(const std::string& scenario, const std::vector<std::string>& settings = {});

/// What the transmitters of a scenario's last link sent, to be edited and then judged. What is appended comes
/// 10 ns after the record before it, with the next sequence number and the right codes.
class Recording {
 public:
  using Record = check::Record;
  using Which = std::function<bool(const wire::TrainingSet&)>;

  explicit Recording(const std::string& scenario);

  /// The ids of the rules that it breaks, in order.
  [[nodiscard]] std::vector<std::string> broken() const;

  /// The index of the `nth` record, from 0, that is sent `way` and matches.
  [[nodiscard]] std::size_t find(Direction way, const std::function<bool(const Record&)>& matches,
                                 std::size_t nth = 0) const;
  [[nodiscard]] std::size_t find_sets(Direction way, const Which& which) const;
  [[nodiscard]] std::size_t find_data_stream(Direction way, std::size_t nth = 0) const;
  [[nodiscard]] std::size_t find_flit(Direction way, wire::Protocol protocol, std::size_t nth = 0) const;
  [[nodiscard]] std::size_t find_control(Direction way, wire::Control68::Kind kind) const;
  [[nodiscard]] std::size_t find_almp(Direction way, wire::Almp almp, std::size_t nth = 0) const;

  /// On every lane.
  void edit_sets(std::size_t index, const std::function<void(wire::TrainingSet&)>& edit);
  void erase(std::size_t index, std::size_t count = 1);
  void insert(std::size_t index, Record record);
  /// Adds a copy of a record as the receiver saw it, and returns the copy's index.
  std::size_t arrive(std::size_t index);
  [[nodiscard]] wire::Flit68& flit68(std::size_t index);
  [[nodiscard]] wire::Flit256& flit256(std::size_t index);

  void append(Record record);
  void append68(Direction way, wire::Protocol protocol, const wire::Payload& payload);
  void append(Direction way, const wire::Control68& control);
  void append(Direction way, const wire::Dllp& dllp);
  void append_almp(Direction way, std::uint32_t word);
  /// Outside Flit Mode. `skip` is added to the sequence number.
  void append_tlp68(Direction way, const Bytes& tlp, int skip = 0, std::uint32_t lcrc_damage = 0);
  /// The rest are for Flit Mode.
  void append256(Direction way, wire::Protocol type, wire::Flit256 flit, bool dllp_type = false);
  void append_nop(Direction way, wire::ReplayCommand command, unsigned number);
  void append(Direction way, const wire::Tlp& tlp);
  void append(const wire::Message& message);
  /// From slot 0 on.
  void append_slots(Direction way, const std::vector<Uint128>& slots, std::uint16_t credits = 0);

  /// Of the last 256B payload flit.
  [[nodiscard]] unsigned last_number(Direction way) const;

  std::vector<Record> records;

 private:
  [[nodiscard]] unsigned tlps_sent68(Direction way) const;

  bool flit_mode_ = false;
};

}  // namespace flitlab::testing
