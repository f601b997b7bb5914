find_program(VERILATOR verilator)
# A simulation has no sanitizer, and so cannot load a library that has.
if(NOT VERILATOR OR FLITLAB_SANITIZE)
  message(STATUS "The SystemVerilog tests are left out: they need Verilator, and a build without sanitizers")
  return()
endif()

set(out "${CMAKE_CURRENT_BINARY_DIR}")
set(sources "${PROJECT_SOURCE_DIR}/bindings/systemverilog")
set(library "$<TARGET_FILE_DIR:flitlab_c>")
set(make make -s -C "${PROJECT_SOURCE_DIR}/examples/systemverilog" "OUT=${out}" "FLITLAB_LIB=${library}")

# The simulations are compiled by tests, so that a plain build does not wait for them. They share
# Verilator's own objects through the compiler's cache.
function(flitlab_verilate name)
  add_test(NAME SystemVerilog.Builds.${name} COMMAND ${ARGN})
  set_tests_properties(SystemVerilog.Builds.${name} PROPERTIES FIXTURES_SETUP systemverilog_${name} TIMEOUT 900
                       RESOURCE_LOCK verilator ENVIRONMENT "OBJCACHE=${CMAKE_CXX_COMPILER_LAUNCHER}")
endfunction()

function(flitlab_simulate name built ending)
  add_test(NAME SystemVerilog.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/expect.sh" ${ending} ${ARGN})
  set_tests_properties(SystemVerilog.${name} PROPERTIES FIXTURES_REQUIRED systemverilog_${built} TIMEOUT 600)
endfunction()

flitlab_verilate(good ${make} "${out}/good/bench")
flitlab_verilate(bug ${make} "${out}/bug/bench")
flitlab_verilate(wire "${VERILATOR}" --binary -j 0 --top-module wire_bench --Mdir "${out}/wire" -CFLAGS -std=c++20
                 -LDFLAGS "-L${library} -Wl,-rpath,${library} -lflitlab" "${sources}/flitlab_pkg.sv"
                 "${sources}/flitlab_partner.sv" "${sources}/flitlab_monitor.sv"
                 "${CMAKE_CURRENT_SOURCE_DIR}/wire_bench.sv")

flitlab_simulate(TheExampleSleepsAbortsAndRecovers good passes "^PASSED" "^Coverage: [1-9][0-9]+ of"
                 "io vLSM L1.0. reported" "an EIOS came that nobody" "snapshot Retrain: taken" -- ${make} run ARGS=+ladder)
flitlab_simulate(TheExampleIsADownstreamPortToo good passes "^PASSED" -- ${make} run ARGS=+dsp)
flitlab_simulate(TheExampleHas256BFlitsToo good passes "^PASSED" "Active.PMNAK. reported"
                 -- ${make} run "ARGS=+set=link.slot.flit=256b +ladder")
flitlab_simulate(ThePlantedBugFailsWithTheRuleAndTheLadder bug fails "^FAILED: arbmux.vlsm-state .*from Active to L1.0"
                 "the io link layer asks for L1.0" -- ${make} bug)
flitlab_simulate(TheExampleIsCompliantAsAnUpstreamPort good passes "^15 passed, 0 failed" -- ${make} compliance)
flitlab_simulate(TheExampleIsCompliantAsADownstreamPort good passes "^15 passed, 0 failed"
                 -- ${make} compliance ARGS=+dsp)
flitlab_simulate(ThePlantedBugFailsCompliance bug fails "^14.5.1 +passed" "^14.5.3 +FAILED"
                 -- "${out}/bug/bench" +compliance=14.5.1,14.5.3)

flitlab_simulate(PartnersTrainUnderAMonitor wire passes "^PASSED" "^No violation" "^table-5-3 +[1-9]"
                 -- "${out}/wire/Vwire_bench")
flitlab_simulate(PartnersHave256BFlitsToo wire passes "^PASSED" "^No violation"
                 -- "${out}/wire/Vwire_bench" +set=link.slot.flit=256b)
flitlab_simulate(ARefusedReportGivesTheMessage wire fails "flitlab: the handle runs no compliance tests"
                 -- "${out}/wire/Vwire_bench" +junit)
flitlab_simulate(TheMonitorFindsABadAlmp wire passes "^FAILED: arbmux.almp-encoding" -- "${out}/wire/Vwire_bench" +spoil)
