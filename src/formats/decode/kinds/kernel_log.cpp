#include "formats/decode/kinds/kernel_log.h"

#include <array>
#include <bit>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/decode/kinds/aer_causes.h"
#include "formats/decode/kinds/packets.h"
#include "formats/decode/kinds/words.h"
#include "formats/quantity.h"
#include "formats/text.h"

namespace flitlab::formats::decode {
namespace {

constexpr std::array<std::string_view, 2> kHeaderMarks{"TLP Header", "HeaderLog:"};
constexpr std::array<std::string_view, 8> kLogMarks{
    "[Hardware Error]", "Bus Error:", "AER:",     "cxl_aer_",
    "status/mask=",     "kernel:",    "pcieport", "Linux version"};
/// The kernel's names for correctable errors. An "aer_status:" report has nothing else to say that it is one.
constexpr std::array<std::string_view, 8> kCorrectableNames{
    "RxErr", "BadTLP", "BadDLLP", "Rollover", "Timeout", "NonFatalErr", "CorrIntErr", "HeaderOF"};
constexpr std::string_view kLogSeparators = " \t,{}=:";
constexpr std::size_t kLeastLoggedWords = 4;

/// The first function that a line names.
std::string_view device_in(std::string_view line) {
  for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
    if (word.ends_with(':')) word.remove_suffix(1);
    if (function_address(word)) return word;
  }
  return {};
}

/// "[  311.402118] ...".
bool has_timestamp(std::string_view line) {
  return line.starts_with('[') && whole_word(take_word(line, "[ ."), 10) && line.starts_with('.') &&
         line.find(']') == std::string_view{".000000"}.size();
}

/// What the kernel prints of one error, over several lines.
struct AerReport {
  std::uint64_t line = 0;
  std::string device;
  std::string_view severity;  ///< Empty if no line gave it.
  std::optional<std::uint32_t> status;
  std::uint32_t mask = 0;
  std::optional<unsigned> first;  ///< The bit that the header log belongs to.
  std::string names;              ///< The kernel's own, which serve where the severity is not known.
};

std::string_view severity_in(std::string_view line) {
  const std::string text = lower_case(after(line, "severity=").value_or(""));
  if (text.starts_with("correct")) return "correctable";
  return has(text, "non-fatal") ? "non-fatal" : has(text, "fatal") ? "fatal" : "";
}

/// The trace's "severity=Corrected, Bad TLP|Timeout, TLP Header=..." has names, and no status.
std::string_view traced_names(std::string_view line) {
  const std::size_t end = line.find(", TLP Header=");
  if (end == std::string_view::npos) return {};
  const std::size_t comma = line.substr(0, end).rfind(',');
  return comma == std::string_view::npos ? "" : without_spaces(line.substr(comma + 1, end - comma - 1));
}

/// Lists the errors, and gives the one to speak of.
std::optional<unsigned> list_causes(const AerReport& aer, Node& out) {
  if (aer.severity.empty() || (!aer.status && !aer.first)) {
    Node& named = out.list("causes");
    for (std::string_view names = aer.names; !names.empty();) {
      named.text({}, without_spaces(take_word(names, ",|")));
    }
    return std::nullopt;
  }
  const unsigned base = aer.severity == "correctable" ? 32 : 0;
  std::uint32_t bits = aer.status.value_or(0) & ~aer.mask;
  if (aer.first) bits |= 1U << *aer.first;
  Node& causes = out.list("causes");
  for (unsigned bit = 0; bit < 32; ++bit) {
    if ((bits >> bit & 1U) != 0) causes.text({}, aer_title(base + bit));
  }
  if (bits == 0) return std::nullopt;
  return base + aer.first.value_or(static_cast<unsigned>(std::countr_zero(bits)));
}

/// `about` is the sentence of the TLP that it logged, if any.
Record aer_message(const AerReport& aer, std::string_view about) {
  Record message{.origin = {.line = aer.line}, .group = "AER"};
  message.fields.text("channel", message.group);
  message.fields.text("device", aer.device);
  aer.severity.empty() ? message.fields.unknown("severity") : message.fields.text("severity", aer.severity);
  if (aer.status) {
    message.fields.hex("status", *aer.status, 8);
    message.fields.hex("mask", aer.mask, 8);
  }
  const std::optional<unsigned> cause = list_causes(aer, message.fields);
  if (cause) message.kind = aer_name(*cause);
  message.text = fmt::format("{} reports {}", aer.device.empty() ? "a function" : aer.device,
                             cause               ? aer_title(*cause)
                             : aer.names.empty() ? "an error"
                                                 : aer.names);
  if (!aer.severity.empty()) message.text += fmt::format(" ({})", aer.severity);
  if (!about.empty()) message.text += fmt::format(" for {}", about);
  if (cause && !aer_meaning(*cause).empty()) message.text += fmt::format(": {}", aer_meaning(*cause));
  return message;
}

/// "cxl_aer_uncorrectable_error: memdev=mem0 host=0000:21:00.0 serial=0: status: 'Memory Data ECC Error'
/// ...".
Record ras_message(std::string_view line, std::uint64_t number) {
  const auto value = [line](std::string_view key) {
    std::string_view rest = after(line, key).value_or("");
    return take_word(rest);
  };
  std::string_view status = after(after(line, "status").value_or(""), "'").value_or("");
  status = status.substr(0, status.find('\''));
  const std::string_view device = has(line, "memdev=") ? value("memdev=") : value("device=");
  Record message{.origin = {.line = number}, .group = "CXL RAS"};
  message.kind = has(line, "uncorrectable_error") ? "uncorrectable" : "correctable";
  message.text =
      fmt::format("{} reports {} ({}) on CXL.cache or CXL.mem", device.empty() ? "a component" : device,
                  status.empty() ? "an error" : status, message.kind);
  message.fields.text("channel", message.group);
  message.fields.text("device", device);
  message.fields.text("severity", message.kind);
  Node& causes = message.fields.list("causes");
  while (!status.empty()) causes.text({}, without_spaces(take_word(status, "|")));
  return message;
}

/// Takes DWORDs from the start of `text`, and leaves what follows them.
std::vector<std::uint32_t> take_dwords(std::string_view& text) {
  std::vector<std::uint32_t> dwords;
  for (std::string_view rest = text;; text = rest) {
    const std::string_view word = take_word(rest, kLogSeparators);
    const std::optional<std::uint32_t> dword = whole_word(word);
    if (!dword || (word.size() != 8 && !word.starts_with("0x"))) return dwords;
    dwords.push_back(*dword);
  }
}

class KernelLog {
 public:
  KernelLog(bool flit_mode, Report& report) : flit_mode_{flit_mode}, report_{report} {}

  void take(std::string_view line, std::uint64_t number) {
    number_ = number;
    const auto* mark =
        std::ranges::find_if(kHeaderMarks, [line](std::string_view part) { return has(line, part); });
    if (has(line, "Bus Error:")) begin(line);
    if (mark != kHeaderMarks.end()) {
      take_header(line, *after(line, *mark));
    } else if (has(line, "cxl_aer_") && has(line, "_error:")) {
      end();
      emit(ras_message(line, number));
    } else if (!has(line, "Bus Error:") && !take_status(line) && !take_bit(line) && !take_severities(line) &&
               !take_firmware_record(line)) {
      take_other(line);
    }
  }

  void end() {
    if (open_) emit(aer_message(*open_, {}));
    open_.reset();
  }

  [[nodiscard]] std::uint64_t skipped() const { return skipped_; }

 private:
  void begin(std::string_view line) {
    end();
    open_ = {.line = number_,
             .device = std::string{device_in(line)},
             .severity = severity_in(line),
             .names = std::string{traced_names(line)}};
  }

  [[nodiscard]] bool continues(std::string_view line) const {
    const std::string_view device = device_in(line);
    return open_ && (device.empty() || device == open_->device);
  }

  void emit(Record message) {
    Record& aside = report_.open({});
    aside.add_message(std::move(message));
    report_.add_aside(aside);
  }

  /// "error status/mask=00100000/00000000", or from firmware "aer_status: 0x00100000, aer_mask: 0x00000000".
  bool take_status(std::string_view line) {
    std::string_view rest = after(line, "status/mask=").value_or(after(line, "aer_status:").value_or(""));
    const std::optional<std::uint32_t> status = whole_word(take_word(rest, " ,/"));
    if (!status) return false;
    if (!continues(line) || open_->status) begin(line);
    rest = after(rest, "aer_mask:").value_or(rest);
    open_->status = status;
    open_->mask = whole_word(take_word(rest, " ,/")).value_or(0);
    return true;
  }

  /// Where firmware handles errors first: "[Hardware Error]: device_id: 0000:3b:00.0", and some lines later
  /// "aer_uncor_status: 0x00100000, aer_uncor_mask: 0x00000000".
  bool take_firmware_record(std::string_view line) {
    if (!has(line, "[Hardware Error]")) return false;
    if (has(line, " device_id: ") && !device_in(line).empty()) {
      firmware_device_ = device_in(line);
      return true;
    }
    std::string_view rest = after(line, "cor_status:").value_or("");
    const std::uint32_t status = whole_word(take_word(rest, " ,")).value_or(0);
    rest = after(rest, "cor_mask:").value_or("");
    const std::uint32_t mask = whole_word(take_word(rest, " ,")).value_or(0);
    if ((status & ~mask) == 0) return false;
    end();
    open_ = {number_, firmware_device_, has(line, "uncor_status:") ? "uncorrectable" : "correctable", status,
             mask};
    return true;
  }

  /// "[20] UnsupReq (First)".
  bool take_bit(std::string_view line) {
    const std::size_t close = line.rfind("] ");
    if (close == std::string_view::npos || close < 3 || line[close - 3] != '[' || !continues(line))
      return false;
    std::string_view digits = line.substr(close - 2, 2);
    const std::optional<std::uint32_t> bit = whole_word(take_word(digits), 10);
    if (!bit || *bit > 31) return false;
    std::string_view rest = line.substr(close + 1);
    if (has(rest, "(First)")) open_->first = bit;
    const std::string_view name = take_word(rest);
    if (open_->names.size() < 200) open_->names.append(open_->names.empty() ? "" : ", ").append(name);
    if (open_->severity.empty() && std::ranges::count(kCorrectableNames, name) != 0)
      open_->severity = "correctable";
    return true;
  }

  /// "aer_uncor_severity: 0x00462030" follows an uncorrectable "aer_status:", and has the bits that are
  /// fatal.
  bool take_severities(std::string_view line) {
    std::string_view rest = after(line, "aer_uncor_severity:").value_or("");
    const std::optional<std::uint32_t> fatal = whole_word(take_word(rest));
    if (!fatal || !continues(line) || !open_->severity.empty() || !open_->status) return false;
    open_->severity = (*open_->status & ~open_->mask & *fatal) != 0 ? "fatal" : "non-fatal";
    return true;
  }

  void take_header(std::string_view line, std::string_view rest) {
    if (has(rest, "Not available")) {
      ++skipped_;
      return;
    }
    const bool flit_mode = flit_mode_ || has(rest, "(Flit)");
    rest = after(rest, "(Flit)").value_or(rest);
    const std::vector<std::uint32_t> dwords = take_dwords(rest);
    std::string_view listed = after(rest, "Prefixes").value_or("");
    const std::vector<std::uint32_t> prefixes = take_dwords(listed);
    if (dwords.size() < kLeastLoggedWords) {
      report_.add_unreadable(
          number_, fmt::format("a header log has at least four words of eight hex digits, but this has {}",
                               dwords.size()));
      return;
    }
    Bytes bytes(4 * dwords.size());
    for (std::size_t i = 0; i < dwords.size(); ++i)
      store(std::span{bytes}.subspan(4 * i), __builtin_bswap32(dwords[i]));

    const bool reported = continues(line);
    if (!reported) end();
    Record& record = report_.open({.line = number_});
    read_logged_tlp(bytes, prefixes, flit_mode, record);
    if (const std::string_view device = device_in(line); !device.empty())
      record.fields.text("device", device);
    if (reported) record.add_message(aer_message(*open_, all_zero(bytes) ? "" : record.text));
    open_.reset();
    report_.add(record);
  }

  void take_other(std::string_view line) {
    if (const std::optional<Bytes> bytes = parse_hex_bytes(line); bytes && !bytes->empty()) {
      end();
      Record& record = report_.open({.line = number_});
      read_tlp_in_any_form(*bytes, flit_mode_, record);
      report_.add(record);
    } else if (!take_word(line).empty()) {
      ++skipped_;
    }
  }

  bool flit_mode_;
  Report& report_;
  std::uint64_t number_ = 0;
  std::uint64_t skipped_ = 0;
  std::optional<AerReport> open_;
  std::string firmware_device_;
};

}  // namespace

bool is_kernel_log(std::string_view head) {
  while (!head.empty()) {
    const std::string line = as_printed(take_word(head, "\r\n"));
    // A file of hex may speak of such things in its comments.
    const std::string_view text = std::string_view{line}.substr(0, std::min(line.find('#'), line.find("//")));
    const auto found = [text](std::string_view mark) { return has(text, mark); };
    if (has_timestamp(text) || std::ranges::any_of(kHeaderMarks, found) ||
        std::ranges::any_of(kLogMarks, found))
      return true;
  }
  return false;
}

Expected<> decode_kernel_log(intake::Lines& lines, bool flit_mode, Report& report) {
  KernelLog log{flit_mode, report};
  report.promise_messages();
  while (const std::optional<std::string_view> line = lines.next()) {
    log.take(as_printed(*line), lines.number());
    if (report.failed()) return {};
  }
  if (Expected<> status = lines.status(); !status) return status;
  log.end();
  if (report.tally().records() == 0 && !report.tally().has_messages())
    return fail(lines.name(), "holds no AER report and no logged TLP header");
  if (log.skipped() > 0)
    report.note(fmt::format("other lines of the log, which were skipped: {}", log.skipped()));
  return {};
}

}  // namespace flitlab::formats::decode
