// A host does not link with switches and devices, but its enumeration is tested on the real ones.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "device/endpoint.cpp"
#include "switch/io/pipeline.cpp"
// NOLINTEND(bugprone-suspicious-include)
