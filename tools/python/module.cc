#include <nanobind/stl/filesystem.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/run/result.h"
#include "ulpscope/gpu/process.h"
#include "ulpscope/tools/python/bindings.h"

NB_MODULE(_core, module) {
  using namespace ulpscope;
  using namespace ulpscope::python;
  // A result that a notebook or a traceback keeps to the end is no leak.
  nb::set_leak_warnings(false);

  const nb::exception<Error> error(module, "Error", PyExc_ValueError);
  error.attr("__doc__") = "An argument cannot be used. The message says why.";
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Shortage& shortage) {
          PyErr_SetString(PyExc_MemoryError, shortage.what());
        } catch (const Error& mistake) {
          PyErr_SetString(static_cast<PyObject*>(type), printable(mistake.what()).c_str());
        }
      },
      error.ptr());

  module.def("version", version);
  module.def(
      "set_worker_folder", [](const std::filesystem::path& folder) { worker_folder() = folder; },
      nb::sig("def set_worker_folder(folder: os.PathLike[str], /) -> None"));
  bind_results(module);
  bind_compare(module);
  bind_checks(module);
}
