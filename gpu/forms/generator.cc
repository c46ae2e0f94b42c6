#include "ulpscope/gpu/forms/generator.h"

#include <algorithm>

#include "ulpscope/gpu/forms/operands.h"
#include "ulpscope/gpu/forms/work.h"

namespace ulpscope::forms {
namespace {

Text local_type(const Form& form, const LocalArray& array) {
  return local_qualifiers(form) + vector_of(array.scalar, array.lanes);
}

// The kernel's own statements that give each local array its name.
Text declare_locals(Draft& draft) {
  const Form& form = draft.form;
  Text members, lines;
  for (const LocalArray& array : draft.locals) {
    const Text type = local_type(form, array);
    if (form.is("local", "argument")) {
      const int bytes = array.count * size_of(array.scalar, array.lanes);
      draft.parameters.push_back({type + '*', array.name, "local: " + str(bytes)});
    } else if (form.is("local", "struct")) {
      members +=
          fmt::format(" {} {}[{}];", vector_of(array.scalar, array.lanes), array.name, array.count);
      lines += fmt::format("  {0}* {1} = shared.{1};\n", type, array.name);
    } else {
      lines += fmt::format("  {} {}[{}];\n", type, array.name, array.count);
    }
  }
  return members.empty() ? lines : "  local struct { char tag;" + members + " } shared;\n" + lines;
}

Text signature(const Text& name, const std::vector<KernelParameter>& parameters) {
  Text text = "void " + name + '(';
  size_t line = 0;
  for (const KernelParameter& parameter : parameters) {
    const Text declaration = parameter.type + ' ' + parameter.name;
    if (&parameter != parameters.data()) {
      const bool wraps = text.size() - line + declaration.size() > 85;
      if (wraps) line = text.size();
      text += wraps ? ",\n    " : ", ";
    }
    text += declaration;
  }
  return text + ')';
}

// Moves the work into a function or another kernel, and returns the call.
Text call_work(Draft& draft) {
  std::vector<KernelParameter> parameters = draft.parameters;
  for (const LocalArray& array : draft.locals) {
    parameters.push_back({local_type(draft.form, array) + '*', array.name});
  }
  const Text body = draft.code.text(), head = signature("work", parameters);
  if (draft.form.is("body", "kernel")) {
    draft.define("kernel " + head + " {\n" + body + '}');
  } else {
    draft.helper(head, {body.substr(2, body.size() - 3)});
  }
  std::vector<Text> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &KernelParameter::name);
  return "  work(" + joined(names) + ");\n";
}

Text source_of(Draft& draft) {
  const Form& form = draft.form;
  const Text work = form.has("body") ? call_work(draft) : draft.code.text();
  const Text locals = declare_locals(draft);
  Text text;
  for (const Text& extension : draft.extensions) {
    if (extension.starts_with("cl_")) {
      text += "#pragma OPENCL EXTENSION " + extension + " : enable\n";
    }
  }
  for (const Text& definition : draft.definitions) text += definition + "\n\n";
  if (form.is("launch", "required") || form.is("launch", "hinted")) {
    std::vector<Text> local = launch_sizes(form).local;
    local.resize(3, "1");
    text +=
        fmt::format("__attribute__(({}({})))\n",
                    form.is("launch", "required") ? "reqd_work_group_size" : "work_group_size_hint",
                    joined(local));
  }
  return text + "kernel " + signature("form", draft.parameters) + " {\n" + locals + work + "}\n";
}

Text list_of(const std::vector<Text>& words) {
  return words.empty() ? "[]" : "[\"" + joined(words, "\", \"") + "\"]";
}

Text toml_of(const Draft& draft, const OperationCode& operation) {
  const Form& form = draft.form;
  std::vector<Text> options, arguments;
  if (form.has("options")) options.push_back(fmt::format("-cl-{}", form.word("options")));
  if (!draft.extensions.empty() && draft.extensions.begin()->starts_with('_')) {
    options.emplace_back("-cl-std=CL3.0");
  } else if (form.has("std")) {
    options.push_back(fmt::format("-cl-std={}", form.word("std")));
  }
  Text text = fmt::format(
      "op = \"{}\"\nsource = \"kernel.cl\"\noptions = {}\nextensions = {}\n{}"
      "let = {{ form_rows = \"{}\", form_cols = \"{}\" }}\n[scratch]\n{}\n[operands]\n",
      form.word("op"), list_of(options),
      list_of({draft.extensions.begin(), draft.extensions.end()}), operation.keys, operation.rows,
      operation.cols, draft.scratch);
  for (const Operand& of : operands(form)) {
    const bool is_added_to = of.name == "c" && form.is("combine", "global_atomic");
    text += fmt::format("{} = {{ type = \"{}\"{}{}{} }}\n", of.role, of.type,
                        of.by_columns ? ", layout = \"col\"" : "",
                        of.is_image() ? ", storage = \"image\"" : "",
                        is_added_to ? ", init = \"zero\"" : "");
  }
  for (const KernelParameter& parameter : draft.parameters) arguments.push_back(parameter.argument);
  LaunchSizes sizes = launch_sizes(form);
  if (form.is("launch", "unsized")) sizes.local.clear();
  return text + fmt::format("[[launch]]\nkernel = \"form\"\nargs = {}\nglobal = {}\nlocal = {}\n",
                            list_of(arguments), list_of(sizes.global), list_of(sizes.local));
}

}  // namespace

Files generate(const Form& form) {
  Draft draft(form);
  const OperationCode operation =
      is_product(form) ? product_operation(form) : expand_operation(form);
  write_work(draft, operation);
  Text source = source_of(draft);
  return {toml_of(draft, operation), std::move(source)};
}

Form pruned(Form form) {
  const Files files = generate(form);
  for (size_t i = form.choices().size(); i-- > 0;) {
    if (form.choices()[i] == 0) continue;
    if (Form plainer = form.with(i, 0); generate(plainer) == files) form = std::move(plainer);
  }
  return form;
}

}  // namespace ulpscope::forms
