# Writes OUTPUT, a C++ file whose function NAME returns the contents of FILES.
set(entries "")
foreach(path IN LISTS FILES)
  file(READ "${path}" text)
  string(APPEND entries "      {\"${path}\", R\"ulpscope(${text})ulpscope\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"ulpscope/base/embedded.h\"
namespace ulpscope {
const EmbeddedFiles& ${NAME}() {
  static const EmbeddedFiles kFiles = {
${entries}  };
  return kFiles;
}
}  // namespace ulpscope
")
