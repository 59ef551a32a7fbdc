#include <mxconform/gtest.hpp>

const bool kRegistered =
    mxconform::register_tests("Conformance", {PROGRAM, ADAPTER, BASELINE, {"--tier", "full"}});
