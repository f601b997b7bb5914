#pragma once

#include "verify/accuracy/figure.h"

// Each runs the simulations that its figures need. docs/accuracy.md has the sources in full.
namespace flitlab::accuracy {

// link_figures.cpp
Section overheads();
Section cachemem_bandwidth();
Section io_bandwidth();
Section latency_targets();

// system_figures.cpp
Section idle_systems();
Section vistara();
Section mess_curves();

}  // namespace flitlab::accuracy
