#include "mgmt/bench.h"

namespace flitlab::mgmt {
namespace {

class FirmwareUpdate : public ComponentBench {
 public:
  using enum cci::TransferAction;

  Code send(cci::TransferAction action, std::uint32_t offset, std::size_t units, std::uint8_t slot = 2,
            const Origin& origin = {}) {
    return code_of(cci::kTransferFw, cci::TransferFw{action, slot, offset, Bytes(units * 128)}, origin);
  }
  std::string revision(unsigned slot) {
    return ask<cci::FwInfo>(cci::kGetFwInfo).revisions.at(slot - 1).data();
  }
  unsigned slot_info() { return ask<cci::FwInfo>(cci::kGetFwInfo).slot_info; }
};

TEST_F(FirmwareUpdate, APartMayComeTwiceButNotOutOfOrder) {
  EXPECT_EQ(send(kContinue, 0, 2), Code::kFwTransferOutOfOrder);
  EXPECT_EQ(send(kInitiate, 0, 2), Code::kSuccess);
  EXPECT_EQ(send(kContinue, 2, 2), Code::kSuccess);
  EXPECT_EQ(send(kContinue, 2, 2), Code::kSuccess);
  EXPECT_EQ(send(kContinue, 3, 3), Code::kFwTransferOutOfOrder);
  EXPECT_EQ(send(kContinue, 5, 1), Code::kFwTransferOutOfOrder);
  EXPECT_EQ(send(kEnd, 4, 1), Code::kSuccess);
  EXPECT_EQ(revision(2), "crc 4b7716da");  // zlib's, of 640 zeros.
}

TEST_F(FirmwareUpdate, OneTransferRunsUntilItIsAbortedOrTimesOut) {
  send(kInitiate, 0, 1);
  EXPECT_EQ(send(kFull, 0, 1), Code::kFwTransferInProgress);
  EXPECT_EQ(send(kContinue, 1, 1, 2, mailbox()), Code::kFwTransferInProgress);
  EXPECT_EQ(send(kAbort, 0, 0), Code::kSuccess);
  EXPECT_EQ(send(kInitiate, 0, 1), Code::kSuccess);
  scheduler.run_until(scheduler.now() + Firmware::kPartTimeout);
  EXPECT_EQ(send(kEnd, 1, 1), Code::kFwTransferOutOfOrder);
  EXPECT_EQ(revision(2), "");
}

TEST_F(FirmwareUpdate, ABadPackageOrSlotIsRefused) {
  for (const std::uint8_t slot : Bytes{0, 1, 5}) EXPECT_EQ(send(kFull, 0, 1, slot), Code::kInvalidSlot);
  EXPECT_EQ(send(kFull, 0, 0), Code::kFwVerificationFailed);
  EXPECT_EQ(code_of(cci::kTransferFw, cci::TransferFw{kFull, 2, 0, Bytes(100)}), Code::kInvalidInput);
  EXPECT_EQ(call(cci::kActivateFw, {0, 1}).code, Code::kInvalidSlot);
  EXPECT_EQ(call(cci::kActivateFw, {0, 2}).code, Code::kInvalidSlot);
}

TEST_F(FirmwareUpdate, ItIsActivatedAtOnceOrOnReset) {
  Bytes package{'v', '2'};
  package.resize(128);
  EXPECT_EQ(code_of(cci::kTransferFw, cci::TransferFw{kFull, 3, 0, package}), Code::kSuccess);
  EXPECT_EQ(revision(3), "v2");
  call(cci::kActivateFw, {1, 3});
  EXPECT_EQ(slot_info(), 1U | 3U << 3U);
  component.reset();
  EXPECT_EQ(slot_info(), 3U);
  call(cci::kActivateFw, {0, 1});
  EXPECT_EQ(slot_info(), 1U);
}

}  // namespace
}  // namespace flitlab::mgmt
