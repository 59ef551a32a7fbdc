include("${PROJECT_SOURCE_DIR}/cmake/sdks.cmake")
set(summary "ggml's MXFP4 quantizer, dequantizer and dot product, on the CPU")
mxconform_install_as_source(ggml "${summary}" -DMXCONFORM_GGML_ROOT=/usr/local)

mxconform_find_sdk(ggml ggml OWN_COPY MXCONFORM_GGML_ROOT HOLDS lib/libggml-cpu.so)
if(NOT ggml)
  mxconform_list_target(ggml SUMMARY "${summary}"
    MISSING "ggml is not installed; run make sdks SDKS=ggml")
  return()
endif()

mxconform_add_target(ggml SUMMARY "${summary}" SOURCES ggml.cpp)
target_include_directories(adapter-ggml SYSTEM PRIVATE "${ggml}/include")
target_link_libraries(adapter-ggml PRIVATE "${ggml}/lib/libggml-cpu.so" "${ggml}/lib/libggml-base.so")
