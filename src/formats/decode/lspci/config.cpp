#include "formats/decode/lspci/config.h"

#include <map>
#include <utility>
#include <vector>

#include "formats/decode/lspci/function.h"
#include "formats/text.h"

namespace flitlab::formats::decode {
namespace lspci {
namespace {

/// Those of one PCI segment.
constexpr std::size_t kMostFunctions = 65'536;
constexpr std::size_t kRowBytes = 16;

class DumpReader {
 public:
  void take(std::string_view line, std::uint64_t number) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t>"), line.size()));  // A mail may quote it.
    std::string_view rest = line;
    const std::string_view first = take_word(rest);
    if (const auto address = function_address(first)) {
      begin(number);
      current_->name = first;
      current_->address = address;
    } else if (const Register offset = row_offset(first)) {
      // Rows without a heading begin a function where they start over.
      if (!current_ || (*offset == 0 && space_.dword(0))) begin(number);
      take_row(*offset, rest, number);
    } else if (current_) {
      texts_ += read_text(line, *current_) ? 1U : 0U;
    } else if (Function function; read_text(line, function)) {
      begin(number);
      texts_ += read_text(line, *current_) ? 1U : 0U;
    }
  }

  [[nodiscard]] std::size_t size() const { return functions_.size(); }
  [[nodiscard]] bool understood() const { return understood_; }

  std::vector<Function> finish() {
    end();
    return std::move(functions_);
  }

 private:
  static Register row_offset(std::string_view word) {
    if (!word.ends_with(':') || word.size() < 3) return std::nullopt;
    return whole_word(word.substr(0, word.size() - 1));
  }

  void begin(std::uint64_t line) {
    end();
    current_.emplace().record.origin.line = line;
    space_ = {};
    texts_ = 0;
  }

  void end() {
    if (!current_) return;
    if (space_.known_bytes() > 0) {
      read_space(space_, *current_);
    } else if (texts_ == 0) {
      current_->record.error(
          "the dump is too short: it has none of this function's bytes. Run lspci -xxxx as root");
    }
    understood_ = understood_ || texts_ > 0 || space_.known_bytes() > 0;
    functions_.push_back(std::move(*current_));
    current_.reset();
  }

  void take_row(std::size_t offset, std::string_view text, std::uint64_t line) {
    std::vector<std::uint8_t> bytes;
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
      if (word.starts_with('#') || word.starts_with("//")) break;
      const Register byte = word.size() == 2 ? whole_word(word) : std::nullopt;
      if (!byte || bytes.size() == kRowBytes || offset + bytes.size() >= regs::pci::kConfigSpaceBytes) {
        if (current_->record.problems.size() < kRowBytes) {
          current_->record.error(
              "line {} is left out at '{}': a row is an offset below 1000h and up to 16 bytes of two hex "
              "digits",
              line, printable(word.substr(0, kRowBytes)));
        }
        return;
      }
      bytes.push_back(static_cast<std::uint8_t>(*byte));
    }
    for (const std::uint8_t byte : bytes) space_.set(offset++, byte);
  }

  std::vector<Function> functions_;
  std::optional<Function> current_;
  Space space_;
  unsigned texts_ = 0;  // Lines that told something of the current function.
  bool understood_ = false;
};

void report_all(const std::vector<Function>& functions, Report& report) {
  // The two ends of a link are a Downstream Port and the functions on its secondary bus.
  using Bus = std::pair<std::uint32_t, std::uint32_t>;
  std::map<Bus, const Function*> above;
  std::map<Bus, const Function*> on;
  for (const Function& function : functions) {
    if (!function.address) continue;
    if (is_downstream_port(function) && function.secondary_bus > 0U)
      above.try_emplace({function.address->domain, *function.secondary_bus}, &function);
    if (!is_downstream_port(function))
      on.try_emplace({function.address->domain, function.address->bus}, &function);
  }
  for (const Function& function : functions) {
    const Function* partner = nullptr;
    if (function.address) {
      const bool downstream = is_downstream_port(function);
      const auto& others = downstream ? on : above;
      const auto found =
          others.find({function.address->domain,
                       downstream ? function.secondary_bus.value_or(0) : function.address->bus});
      if (found != others.end() && found->first.second != 0) partner = found->second;
    }
    Record record{.origin = function.record.origin, .problems = function.record.problems};
    explain(function, partner, record);
    report.add(record);
  }
}

}  // namespace
}  // namespace lspci

Expected<> decode_config(intake::Lines& lines, Report& report) {
  lspci::DumpReader reader;
  while (const std::optional<std::string_view> line = lines.next()) {
    reader.take(as_printed(*line), lines.number());
    if (reader.size() >= lspci::kMostFunctions)
      return fail(lines.where(lines.number()), "a dump may have at most {} functions", lspci::kMostFunctions);
  }
  if (Expected<> status = lines.status(); !status) return status;
  const std::vector<lspci::Function> functions = reader.finish();
  if (!reader.understood()) {
    return fail(lines.name(),
                "holds no configuration space: expected what lspci -xxxx prints as root, with rows such as "
                "'00: 98 1e 04 00 ...', or its -vv text");
  }
  lspci::report_all(functions, report);
  return {};
}

Expected<> decode_config(ByteView space, Report& report) {
  if (space.size() > regs::pci::kConfigSpaceBytes)
    return fail("input", "a configuration space has at most 4096 bytes, and there are {}", space.size());
  lspci::Space known;
  for (std::size_t at = 0; at < space.size(); ++at) known.set(at, space[at]);
  std::vector<lspci::Function> functions(1);
  functions.front().record.origin.line = 1;
  read_space(known, functions.front());
  lspci::report_all(functions, report);
  return {};
}

}  // namespace flitlab::formats::decode
