// §14.12.1, and the viral tests of §14.9: reliability, availability and serviceability.

#include <algorithm>

#include "verify/compliance/jammers.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"
#include "wire/message_fields.h"

namespace flitlab::compliance {
namespace {

// Uncorrectable Error Status, and Root Error Status.
constexpr unsigned kPoisonedTlp = 12;
constexpr unsigned kCompletionTimeout = 14;
constexpr unsigned kUnexpectedCompletion = 16;
constexpr unsigned kNonFatalReceived = 5;
constexpr unsigned kFatalReceived = 6;

// The CXL RAS capability.
constexpr unsigned kRasCapability = 2;
constexpr unsigned kCachePoisonReceived = 4;
constexpr unsigned kMemPoisonReceived = 5;

constexpr const char* kOneWrite =
    R"(traffic.write={ region = "hdm", requests = 1, reads = 0, writes = 1, footprint = "64B" })";
constexpr const char* kOneRead = R"(traffic.read={ region = "hdm", requests = 1, footprint = "64B" })";
constexpr unsigned kRwdSlot = 4;

std::uint32_t root_error_status(const Registers& root_port) {
  return root_port.read(root_port.extended(1) + 0x30);
}

/// Unmasks the receiver's correctable CXL errors, takes the steps, and looks for that one alone.
void expect_poison_logged(Trial& trial, const Registers& receiver, unsigned bit,
                          const std::function<void()>& steps) {
  const unsigned ras = receiver.capability(kRasCapability);
  receiver.store(ras + 0x10, 0);
  steps();
  const std::uint32_t status = receiver.load(ras + 0x0C);
  trial.expect(status == 1U << bit,
               "the receiver logs poison in bit {} of its Correctable Error Status, but that is {:#x}", bit,
               status);
}

void expect_retries(Bench& bench, Direction way) {
  bench.trial().expect(bench.analyzer().damaged_flits(way) > 0, "CRC errors are injected");
  bench.trial().expect(!bench.analyzer().controls(opposite(way), wire::Control68::Kind::kRetryReq).empty() &&
                           !bench.analyzer().controls(way, wire::Control68::Kind::kRetryAck).empty(),
                       "they trigger retries");
}

void viral(Trial& trial, std::string_view topology, std::string_view traffic) {
  Bench bench{trial, topology, {"host.host.viral=true"}};
  const Software software{bench};
  software.disable_error_interrupts();
  bench.start(traffic);
  bench.pass(1us);
  bench.system().devices.front()->io().raise_internal_error(0);
  bench.settle();
  trial.expect(std::ranges::any_of(
                   bench.analyzer().controls(Direction::kUp, wire::Control68::Kind::kRetryAck),
                   [](const wire::Control68& ack) { return wire::retry_ack::kViral.get(ack.payload) != 0; }),
               "the device signals viral");
  trial.expect(has_bit(root_error_status(software.port()), kFatalReceived),
               "the host logs a fatal error in AER");
}

void aer_support(Trial& trial) {
  Bench bench{trial, kDirect};
  trial.expect(Software{bench}.device().extended(1) != 0, "the endpoint has the AER capability");
}

void io_poison(Trial& trial) {
  Bench bench{trial, kDirect, {"traffic.io_up.reads=0", armed("poison", R"(kind = "poison_tlp")")}};
  const Software software{bench};
  software.disable_error_interrupts();
  bench.trigger();
  bench.pass(1us);
  bench.run("io_up");
  trial.expect(has_bit(software.port().uncorrectable_errors(), kPoisonedTlp),
               "the host logs Poisoned TLP Received");
}

void cache_poison_up(Trial& trial) {
  Bench bench{trial,
              kDirectCache,
              {"traffic.device.reads=0", "traffic.device.requests=1", "traffic.device.poison_every=1",
               R"(traffic.device.write_as="WrInv")"}};
  expect_poison_logged(trial, Software{bench}.port(), kCachePoisonReceived, [&] { bench.run("device"); });
}

void cache_poison_down(Trial& trial) {
  Bench bench{
      trial,
      kDirectCache,
      {R"(traffic.cpu={ protocol = "cache", from = "host", requests = 1, reads = 0, writes = 1, footprint = "64B", poison_every = 1 })",
       R"(traffic.device={ protocol = "cache", from = "dut", requests = 1, reads = 0, writes = 1, footprint = "64B" })"}};
  expect_poison_logged(trial, Software{bench}.device(), kCachePoisonReceived, [&] {
    bench.run("cpu");
    bench.run("device");
  });
}

template <Direction Way>
void cache_crc(Trial& trial) {
  Bench bench{trial, kDirectCache};
  bench.jam(Way, spoil_crcs(3, 200));
  bench.start("cpu");
  bench.run("device");
  expect_retries(bench, Way);
  bench.expect_no_errors();
}

void mem_poison(Trial& trial) {
  Bench bench{trial, kDirect, {kOneWrite, kOneRead}};
  bench.jam(Direction::kDown, once(has_header_slot(kRwdSlot), set_in_header_slot(wire::m2s_rwd::kPoison, 1)));
  expect_poison_logged(trial, Software{bench}.device(), kMemPoisonReceived, [&] { bench.run("write"); });
  bench.run("read");
  const std::vector<wire::Message> data = bench.analyzer().messages(wire::Channel::kS2mDrs);
  trial.expect(data.size() == 1 && data.front().get(wire::s2m_drs::kPoison) != 0,
               "a read of the line brings the poison back");
}

void mem_crc(Trial& trial) {
  Bench bench{
      trial,
      kDirect,
      {kOneWrite, kOneRead,
       R"(traffic.rewrite={ region = "hdm", requests = 1, reads = 0, writes = 1, footprint = "64B" })"}};
  bench.run("write");
  bench.jam(Direction::kDown, once(has_header_slot(kRwdSlot), spoil_crcs(1, 1)));
  bench.run("rewrite");
  bench.run("read");
  expect_retries(bench, Direction::kDown);
  bench.expect_no_errors();
}

template <Direction Way>
void flow_control(Trial& trial) {
  Bench bench{trial, kDirect};
  bench.jam(Way, spoil_update_fcs(4));
  bench.start("io_down");
  bench.run("io_up");
  trial.expect(bench.analyzer().damaged_flits(Way) > 1, "flow control DLLPs are overridden");
  bench.expect_no_errors();
}

void unexpected_completion(Trial& trial) {
  Bench bench{trial, kDirect, {armed("stray", R"(kind = "unexpected_completion", at = "200ns")")}};
  const Software software{bench};
  software.disable_error_interrupts();
  bench.trigger();
  bench.run("io_up");
  trial.expect(has_bit(software.port().uncorrectable_errors(), kUnexpectedCompletion),
               "the host logs Unexpected Completion");
}

void completion_timeout(Trial& trial) {
  Bench bench{trial,
              kDirect,
              {R"(host.host.completion_timeout="50us")", R"(device.dut.io_bandwidth="10MB/s")",
               "traffic.io_down.writes=0", "traffic.io_down.requests=16"}};
  const Software software{bench};
  software.disable_error_interrupts();
  trial.expect(!has_bit(software.port().uncorrectable_errors(), kCompletionTimeout),
               "nothing has timed out before");
  bench.run("io_down");
  trial.expect(has_bit(software.port().uncorrectable_errors(), kCompletionTimeout),
               "the host logs Completion Timeout");
  trial.expect(has_bit(root_error_status(software.port()), kNonFatalReceived),
               "it is escalated as a non-fatal error");
  trial.expect(bench.stats("io_down").data_errors == 0, "no data is corrupted");
}

}  // namespace

Tests ras_tests() {
  constexpr std::string_view kFatal =
      "The device is given a fatal internal error, in place of the Compliance DOE.";
  constexpr std::string_view kFault = "A scenario's fault stands for the injection register.";
  constexpr std::string_view kSource = "The writer poisons its line, in place of the injection register.";
  constexpr std::string_view kJammer = "A jammer stands for the injection register.";
  return {
      {"14.9.10", "CXL.cache viral from a device", [](Trial& trial) { viral(trial, kDirectCache, "device"); },
       kFatal},
      {"14.9.11", "CXL.mem viral from a device", [](Trial& trial) { viral(trial, kDirect, "mem"); }, kFatal},
      {"14.12.1.1", "AER support", aer_support},
      {"14.12.1.2", "CXL.io poison, device to host", io_poison, kFault},
      {"14.12.1.3.1", "CXL.cache poison, device to host", cache_poison_up, kSource},
      {"14.12.1.3.2", "CXL.cache poison, host to device", cache_poison_down, kSource},
      {"14.12.1.4.1", "CXL.cache CRC errors, device to host", cache_crc<Direction::kUp>, kJammer},
      {"14.12.1.4.2", "CXL.cache CRC errors, host to device", cache_crc<Direction::kDown>, kJammer},
      {"14.12.1.5.1", "CXL.mem poison, host to device", mem_poison, kJammer},
      {"14.12.1.6.1", "CXL.mem CRC error, host to device", mem_crc, kJammer},
      {"14.12.1.7.1", "Flow control errors, device to host", flow_control<Direction::kUp>, kJammer},
      {"14.12.1.7.2", "Flow control errors, host to device", flow_control<Direction::kDown>, kJammer},
      {"14.12.1.8.1", "Unexpected completion", unexpected_completion, kFault},
      {"14.12.1.9.1", "Completion timeout", completion_timeout,
       "The device answers too late, in place of the injection register."},
  };
}

}  // namespace flitlab::compliance
