#include "check/blind_spots.h"

#include <array>

#include "base/rules/catalogue.h"

namespace flitlab::check {
namespace blind {
namespace {

using namespace rules;

constexpr std::array kNeedSets{&kTrainingSet,     &kPollingCount, &kTs2Handshake, &kRecoveryLock,
                               &kTrainingTimeout, &kRateChange,   &kRecoveryOwed, &kIoThrottle,
                               &kUnexpectedAlmp,  &kSyncFirst,    &kSnapshot,     &kStatusResolution,
                               &kIdleWhileActive, &kInitFirst,    &kInitFirst256, &kRetryAfterRetrain};

constexpr std::array kNeedPolling{&kEnableNotOffered, &kEchoMismatch,   &kRetimerSetsBit,
                                  &kModifiedTsGate,   &kIllegalEnables, &kEchoIgnored};

constexpr std::array kNeedFirstFlit{&kUnexpectedAlmp,
                                    &kStatusResolution,
                                    &kFlitBeforeActive,
                                    &kDownstreamFirst,
                                    &kSyncFirst,
                                    &kSnapshot,
                                    &kIdleWhileActive,
                                    &kL0pOutstanding,
                                    &kIoCreditGrant,
                                    &kIoReceiverOverflow,
                                    &kIoErrorIgnored,
                                    &kIoInitFirst,
                                    &kIoUnexpectedCompletion,
                                    &kInitFirst,
                                    &kInitFirst256,
                                    &kInitTooEarly,
                                    &kCreditOverrun,
                                    &kAckOverrun,
                                    &kRetrySequence,
                                    &kUnexpectedRetryAck,
                                    &kReplay,
                                    &kRetryBuffer,
                                    &kErrorIgnored};

constexpr std::array kNeedMode{&kFlitType, &kIoThrottle, &kUnsupportedMessage, &kLdId};

constexpr std::array kNeedTimes{&kPollingCount,    &kTs2Handshake, &kRecoveryLock,
                                &kTrainingTimeout, &kRecoveryOwed, &kIoThrottle};
/// Only time tells that a request has been given up.
constexpr std::array kNeedTimeouts{&kIoTagInUse,    &kMemTagInUse, &kCacheIdInUse,   &kSnoopOverlap,
                                   &kSnoopBeforeGo, &kPullOverlap, &kRequestOverlap, &kBogusData};

constexpr std::array kNeedOrder{
    &kEnableNotOffered, &kEchoMismatch,  &kEchoIgnored,   &kModifiedTsGate,     &kRetimerSetsBit,
    &kTs2Handshake,     &kRecoveryLock,  &kAckOutOfRange, &kFlitSequence,       &kFlitErrorIgnored,
    &kIoAckSequence,    &kIoSequence,    &kIoTagInUse,    &kIoCompletionFields, &kIoCompletionClass,
    &kIoCompleterId,    &kMemResponse,   &kMemTagInUse,   &kSingleWriter,       &kH2dResponse,
    &kD2hResponse,      &kSnoopOverlap,  &kBogusData,     &kCacheIdInUse,       &kSnoopBeforeGo,
    &kPullOverlap,      &kRequestOverlap};

constexpr std::array kNeedProbes{&kTrainingSet,    &kTrainingTimeout, &kRateChange,       &kRetimerSetsBit,
                                 &kRecoveryOwed,   &kIoThrottle,      &kFlitErrorIgnored, &kIdleWhileActive,
                                 &kIoErrorIgnored, &kErrorIgnored};
/// Findings::damaged() reports these.
constexpr std::array kShowDamage{&kProtocolId, &kFlitCodes, &kIoFraming, &kIoLcrc, &kIoDllpCrc};

constexpr auto kConcessions = std::to_array<Concession>({
    {BlindSpot::kNoTraining,
     "no-training",
     "The capture has no training sets, so it shows no Recovery",
     kNeedSets,
     {},
     true},
    {BlindSpot::kNoPolling, "no-polling", "The capture does not show both ports in Polling", kNeedPolling},
    {BlindSpot::kMidStream, "mid-stream",
     "The flits could not be followed from the link's first, so a response to a request that was not seen "
     "passes too",
     kNeedFirstFlit},
    {BlindSpot::kNoMode, "no-mode", "What training enabled is not known", kNeedMode},
    {BlindSpot::kNoTimes, "no-times", "The capture has no times", kNeedTimes, kNeedTimeouts},
    {BlindSpot::kNoOrder, "no-order",
     "The capture does not show both directions in the order of their events", kNeedOrder},
    {BlindSpot::kUnknownProbe, "unknown-probe",
     "The capture shows neither the rate nor electrical idle, nor whether bytes were sent so or damaged on "
     "their way",
     kNeedProbes, kShowDamage},
});

}  // namespace
}  // namespace blind

std::span<const Concession> concessions() { return blind::kConcessions; }

}  // namespace flitlab::check
