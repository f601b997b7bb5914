#include "host/io/error_handler.h"

#include <fmt/format.h>

#include <vector>

#include "regs/pci.h"

namespace flitlab::host {

namespace aer = regs::aer;

void ErrorHandler::handle_interrupt(std::size_t segment, regs::Function& root_port) {
  regs::RegisterFile& config = root_port.config();
  if (config.read(regs::place::kAer + aer::kRootCommand) == 0) return;
  const std::uint32_t status = config.read(regs::place::kAer + aer::kRootStatus);
  const std::uint32_t ids = config.read(regs::place::kAer + aer::kSourceId);
  config.write(regs::place::kAer + aer::kRootStatus, status, RegisterBus::kAllOnes);

  correctable_ += aer::kCorrectableReceived.get(status);
  nonfatal_ += aer::kNonfatalReceived.get(status);
  fatal_ += aer::kFatalReceived.get(status);
  if (aer::kCorrectableReceived.get(status) != 0)
    unexamined_.emplace(segment, static_cast<wire::Bdf>(aer::kCorrectableSource.get(ids)));
  if (aer::kUncorrectableReceived.get(status) == 0) return;
  const Source source{segment, static_cast<wire::Bdf>(aer::kUncorrectableSource.get(ids))};
  unexamined_.insert(source);
  Record& record = records_[source];
  record.root_port = root_port.port_number();
  record.fatal = record.fatal || aer::kFatalReceived.get(status) != 0;
}

/// A round takes each source once, so that one which never stops cannot hide the others.
Task<> ErrorHandler::examine(RegisterBus* bus) {
  while (has_work()) {
    const std::set<Source> round = std::exchange(unexamined_, {});
    for (const Source& source : round) co_await examine(bus, source);
  }
}

Task<> ErrorHandler::examine(RegisterBus* bus, Source source) {
  if (!capabilities_.contains(source)) co_return;
  const ConfigAddress at = capabilities_.at(source).aer;
  const auto tally = [this](aer::Causes found) {
    for (std::size_t i = 0; i < causes_.size(); ++i)
      causes_.at(i) += (found & bit(aer::kCauseNames.at(i).cause)) != 0 ? 1U : 0U;
  };
  const std::uint32_t uncorrectable = co_await bus->read(at + aer::kUncorrectableStatus);
  if (uncorrectable == RegisterBus::kAllOnes) co_return;
  tally(uncorrectable);
  const auto record = records_.find(source);
  if (record != records_.end() &&
      std::exchange(record->second.status, record->second.status | uncorrectable) == 0) {
    wire::Tlp logged;
    for (unsigned i = 0; i < logged.header.size(); ++i) {
      const std::uint32_t dword = co_await bus->read(at + aer::kHeaderLog + 4 * i);
      logged.header.at(i) = dword;
    }
    if (logged.kind() != wire::TlpKind::kReserved) record->second.header = logged;
  }
  if (uncorrectable != 0) {
    constexpr unsigned kHighHalf = 0b1100;
    const ConfigAddress status = capabilities_.at(source).express + regs::pci::kDeviceControlStatus;
    co_await bus->write(status, regs::pci::kErrorsDetected.mask(), kHighHalf);
    co_await bus->write(at + aer::kUncorrectableStatus, uncorrectable);
  }

  const std::uint32_t correctable = co_await bus->read(at + aer::kCorrectableStatus);
  if (correctable == 0 || correctable == RegisterBus::kAllOnes) co_return;
  tally(aer::Causes{correctable} << 32U);
  co_await bus->write(at + aer::kCorrectableStatus, correctable);
}

std::string ErrorHandler::sentence(Source source, const Record& record) {
  std::vector<std::string_view> names;
  for (const aer::CauseName& known : aer::kCauseNames) {
    if ((record.status & bit(known.cause)) != 0) names.push_back(known.name);
  }
  if (names.empty()) names.emplace_back("its registers had not been read when the run ended");
  return fmt::format("AER: root port {} logged a {} error of {}: {}{}", record.root_port,
                     record.fatal ? "fatal" : "non-fatal", to_string(source.second), fmt::join(names, ", "),
                     record.header ? "; its header log holds " + describe(*record.header) : "");
}

void ErrorHandler::report(sim::Report& report) const {
  report.count("io.errors.correctable", correctable_);
  report.count("io.errors.nonfatal", nonfatal_);
  report.count("io.errors.fatal", fatal_);
  for (std::size_t i = 0; i < causes_.size(); ++i)
    report.count(fmt::format("io.error_causes.{}", aer::kCauseNames.at(i).key), causes_.at(i));
  for (const auto& [source, record] : records_) report.problems.push_back(sentence(source, record));
}

}  // namespace flitlab::host
