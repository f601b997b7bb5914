#include "formats/decode/kinds/aer_causes.h"

#include <algorithm>
#include <array>

#include "formats/decode/record.h"
#include "regs/aer.h"

namespace flitlab::formats::decode {
namespace {

using regs::aer::Cause;

constexpr unsigned kSurpriseDown = 5;
constexpr unsigned kReceiverError = 32;

/// Those of PCIe 6.2 §7.8.4 that the model need not raise.
constexpr auto kMoreAerNames = std::to_array<Named>({{kSurpriseDown, "Surprise Down Error"},
                                                     {23, "MC Blocked TLP"},
                                                     {24, "AtomicOp Egress Blocked"},
                                                     {25, "TLP Prefix Blocked Error"},
                                                     {26, "Poisoned TLP Egress Blocked"},
                                                     {kReceiverError, "Receiver Error"},
                                                     {32 + 15, "Header Log Overflow"}});

constexpr std::string_view kNoisyLink = "the link has bit errors, and a replay made up for them";
constexpr std::string_view kInternalMeaning =
    "a CXL port reports CXL.cache and CXL.mem errors so, and their cause is in its CXL RAS registers";

constexpr auto kAerMeanings = std::to_array<Named>({
    {raw(Cause::kDataLinkProtocol), "an Ack or Nak named a TLP that was never sent"},
    {kSurpriseDown, "the link went down without warning"},
    {raw(Cause::kPoisonedTlp), "its sender marked the data as bad"},
    {raw(Cause::kFlowControlProtocol), "the partner broke the rules for returning credits"},
    {raw(Cause::kCompletionTimeout), "a request of this function was never answered"},
    {raw(Cause::kCompleterAbort), "the completer could not carry out a request that was meant for it"},
    {raw(Cause::kUnexpectedCompletion), "no request was waiting for that completion"},
    {raw(Cause::kReceiverOverflow), "the partner sent more than it had credits for"},
    {raw(Cause::kMalformedTlp), "the TLP breaks a rule of its format, or exceeds Max_Payload_Size"},
    {raw(Cause::kEcrc), "the TLP was changed between its source and here"},
    {raw(Cause::kUnsupportedRequest), "nothing there claims that address, ID or kind of request"},
    {raw(Cause::kAcsViolation), "access control forbids that route"},
    {raw(Cause::kInternal), kInternalMeaning},
    {kReceiverError, "the physical layer saw bad symbols or framing"},
    {raw(Cause::kBadTlp), kNoisyLink},
    {raw(Cause::kBadDllp), "the link has bit errors, and a DLLP was dropped"},
    {raw(Cause::kReplayRollover), "one TLP was replayed so often that the link retrained"},
    {raw(Cause::kReplayTimeout), "the partner did not acknowledge a TLP in time"},
    {raw(Cause::kAdvisory), "a non-fatal error was left for the requester to handle"},
    {raw(Cause::kCorrectedInternal), kInternalMeaning},
});

}  // namespace

std::string_view aer_name(unsigned cause) {
  const auto* row =
      std::ranges::find(regs::aer::kCauseNames, static_cast<Cause>(cause), &regs::aer::CauseName::cause);
  return row == regs::aer::kCauseNames.end() ? name_of(kMoreAerNames, cause) : row->name;
}

std::string_view aer_meaning(unsigned cause) { return name_of(kAerMeanings, cause); }

std::string aer_title(unsigned cause) {
  if (const std::string_view name = aer_name(cause); !name.empty()) return std::string{name};
  return fmt::format("{} error {}", cause < 32 ? "uncorrectable" : "correctable", cause % 32);
}

}  // namespace flitlab::formats::decode
