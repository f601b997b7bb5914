#pragma once

#include "base/field.h"

/// The four bytes of a DLLP as one big-endian word, in either mode (PCIe 6.2 §3.5.1).
namespace flitlab::wire::dllp_fields {

inline constexpr Field kType{"DLLP Type", 24, 8};
inline constexpr Field kSequence{"AckNak_Seq_Num", 0, 12};

// Figure 3-14.
inline constexpr unsigned kFeatureType = 0x02;
inline constexpr Field kFeatureAck{"Feature Ack", 23, 1};
inline constexpr Field kFeatureSupported{"Feature Supported", 0, 23};

// Figures 3-9 to 3-11.
inline constexpr Field kFcPacket{"InitFC1, UpdateFC or InitFC2", 30, 2};
inline constexpr Field kFcType{"P, NP or Cpl", 28, 2};
inline constexpr Field kDedicated{"Dedicated", 27, 1};  ///< Flit Mode only.
inline constexpr Field kVc{"VC", 24, 3};
inline constexpr Field kHdrScale{"HdrScale", 22, 2};
inline constexpr Field kHdrFc{"HdrFC", 14, 8};
inline constexpr Field kDataScale{"DataScale", 12, 2};
inline constexpr Field kDataFc{"DataFC", 0, 12};

// Tables 4-18 and 4-19.
inline constexpr Field kIsMarker{"Flit_Marker Indicator", 31, 1};
inline constexpr Field kOptimizedVc{"VC", 28, 3};
inline constexpr Field kNonPostedHdrFc{"Shared Non-Posted HdrFC", 20, 8};
inline constexpr Field kPostedHdrFc{"Shared Posted HdrFC", 12, 8};
inline constexpr Field kFlitStatus{"Flit_Status", 29, 2};

}  // namespace flitlab::wire::dllp_fields
