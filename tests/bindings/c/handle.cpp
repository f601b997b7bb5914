#include <gmock/gmock.h>

#include "flitlab/flitlab.h"

namespace {

TEST(CHandle, TheLibraryHasTheVersionOfItsHeader) { EXPECT_EQ(flitlab_abi_version(), FLITLAB_ABI_VERSION); }

}  // namespace
