add_library(device-tiles STATIC tile.cpp)
target_include_directories(device-tiles PUBLIC "${PROJECT_SOURCE_DIR}/adapters")
target_link_libraries(device-tiles PUBLIC mxconform::adapter)
