include_guard(GLOBAL)

# mxconform_embed_templates(FOLDER [NAME FILE]...) writes templates.inc, whose kTemplates has each
# file under FOLDER and each other one named, so that the program needs none of them.
function(mxconform_embed_templates folder)
  cmake_path(ABSOLUTE_PATH folder)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*")
  set(pairs "")
  foreach(name IN LISTS names)
    list(APPEND pairs "${name}" "${folder}/${name}")
  endforeach()
  list(APPEND pairs ${ARGN})
  set(literals "")
  while(pairs)
    list(POP_FRONT pairs name file)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" text)
    string(APPEND literals "{\"${name}\", R\"template(${text})template\"},\n")
  endwhile()
  file(CONFIGURE OUTPUT templates.inc @ONLY CONTENT [[
struct Template { std::string_view name; const char* text; };
constexpr Template kTemplates[] = {@literals@};
]])
endfunction()
