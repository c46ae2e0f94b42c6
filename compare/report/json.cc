#include "ulpscope/compare/report/json.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;
constexpr int kMaxDepth = 16;
constexpr size_t kMaxFileBytes = size_t{4} << 30;
// JSON has no infinity. An infinite error is stored as this, so that it still compares as large.
constexpr double kLargest = std::numeric_limits<double>::max();

// Each structure's fields are listed once, for a Writer or a Reader to visit.
template <class T, class Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

void fields(auto& io, Is<Distribution> auto& d) {
  io("max", d.max)("mean", d.mean)("rms", d.rms)("p50", d.p50)("p90", d.p90)("p99", d.p99);
}
void fields(auto& io, Is<Element> auto& e) {
  io("index", e.index).any_number("got", e.got).any_number("expected", e.expected);
  io("got_bits", e.got_bits)("expected_bits", e.expected_bits)("ulp", e.ulp);
}
void fields(auto& io, Is<Verdict> auto& v) {
  io.sparse("rule", v.rule)
      .sparse("where", v.where)
      .sparse("where_kinds", v.places)
      .sparse("cause", v.cause)
      .sparse("cause_kind", v.fault)
      .sparse("cause_bits", v.cause_bits)
      .sparse("remedy", v.remedy)("outputs", v.metrics.count);
  if (v.metrics.count == 0) return;
  io("max_ulp", v.metrics.ulp.max)("max_rel", v.metrics.relative.max);
  io("ulp", v.metrics.ulp)("rel", v.metrics.relative)("ulp_histogram", v.metrics.histogram);
  io("wrong", v.wrong)("exact", v.exact)("unjudged", v.unjudged).sparse("excused", v.excused);
  io("bound", v.bound)("bound_used", v.bound_used)("scaled_rms", v.scaled_rms);
  io.sparse("detectable", v.detectable).sparse("detectable_bits", v.detectable_bits);
  io.sparse("input_bits", v.input_bits)
      .sparse("sum_bits", v.sum_bits)
      .sparse("worst", v.worst)
      .sparse("map", v.map);
}
void fields(auto& io, Is<Timing> auto& t) {
  io("seconds", t.seconds)("seconds_p10", t.low)("seconds_p90", t.high);
  io("seconds_with_transfers", t.with_transfers)("gflops", t.gflops)("gbytes", t.gbytes)(
      "peak_share", t.peak_share);
}
void fields(auto& io, Is<Result> auto& r) {
  io.required("case", r.test)
      .required("kernel", r.kernel)
      .required("device", r.device)
      .required("status", r.status);
  io.reason(r).sparse("phase", r.phase).sparse("known", r.known);
  io.sparse("command", r.command).sparse("smallest", r.smallest).sparse("evidence", r.evidence);
  io.sparse("reduced", r.reduced).sparse("trigger", r.trigger);
  io.sparse("output_hash", r.output_hash)
      .inlined("seconds", r.timing)
      .inlined("outputs", r.verdict);
}
void fields(auto& io, Is<DeviceRecord> auto& d) {
  io("name", d.name)("platform", d.platform)("version", d.version)(
      "driver_version", d.driver_version)("kind", d.kind);
  io.sparse("peak_gflops", d.peak_gflops).sparse("peak_gbytes", d.peak_gbytes);
}
void fields(auto& io, Is<KernelRecord> auto& k) {
  io("name", k.name)("hash", k.hash)("options", k.options)("claim", k.claim)
      .sparse("coverage", k.coverage);
}
void fields(auto& io, Is<Finding> auto& f) {
  io("device", f.device)("subject", f.subject)("property", f.property)("found", f.found);
  io("reported", f.reported)("contradicts", f.contradicts);
}
void fields(auto& io, Is<Shard> auto& s) { io("index", s.index)("count", s.count); }
void fields(auto& io, Is<Run> auto& r) {
  io("version", r.version)("command", r.command)("started", r.started)("suite", r.suite)("seed",
                                                                                         r.seed);
  io("shard", r.shard)("plan", r.plan)("devices", r.devices)("kernels", r.kernels)
      .sparse("findings", r.findings);
}

template <class T>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<std::vector<T>> = true;

struct Writer {
  Json json = Json::object();

  template <class T>
  static Json write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return name(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::isfinite(value) ? value : std::copysign(kLargest, value);
    } else if constexpr (requires { value.has_value(); }) {
      return write(*value);
    } else if constexpr (kIsList<T>) {
      Json list = Json::array();
      for (const auto& element : value) list.push_back(write(element));
      return list;
    } else if constexpr (std::is_aggregate_v<T>) {
      Writer writer;
      fields(writer, value);
      return std::move(writer.json);
    } else {
      return value;
    }
  }

  Writer& operator()(const char* key, const auto& value) {
    json[key] = write(value);
    return *this;
  }
  Writer& required(const char* key, const auto& value) { return (*this)(key, value); }
  Writer& reason(const Result& result) { return (*this)("reason", whole_reason(result)); }
  // Left out when empty or zero.
  template <class T>
  Writer& sparse(const char* key, const T& value) {
    if constexpr (requires { value.empty(); }) {
      return value.empty() ? *this : (*this)(key, value);
    } else {
      return value == T{} ? *this : (*this)(key, value);
    }
  }
  // "inf", "-inf" and "nan" are strings.
  Writer& any_number(const char* key, double value) {
    return std::isfinite(value) ? (*this)(key, value)
                                : (*this)(key, fmt::to_string(std::isnan(value) ? NAN : value));
  }
  // The fields of an optional part stand among its owner's. `key` is one that it always has.
  Writer& inlined(const char* /*key*/, const auto& part) {
    if (part) fields(*this, *part);
    return *this;
  }
};

struct Reader {
  const Json& json;

  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = parse_name<T>(json.get<std::string>(), "value");
    } else if constexpr (std::is_floating_point_v<T>) {
      value = json.get<T>();
      if (std::abs(value) == kLargest) value *= 2;
    } else if constexpr (requires { value.has_value(); }) {
      read(json, value.emplace());
    } else if constexpr (kIsList<T>) {
      for (const Json& element : json.get_ref<const Json::array_t&>()) {
        read(element, value.emplace_back());
      }
    } else if constexpr (std::is_aggregate_v<T>) {
      if (!json.is_object()) throw Error("expected an object");
      Reader reader{json};
      fields(reader, value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = printable(json.get<std::string>());
    } else {
      if (json.is_number_float()) throw Error("expected a whole number");
      json.get_to(value);
    }
  }

  Reader& operator()(const char* key, auto& value) {
    return json.contains(key) ? required(key, value) : *this;
  }
  Reader& required(const char* key, auto& value) {
    read(json.at(key), value);
    return *this;
  }
  Reader& sparse(const char* key, auto& value) { return (*this)(key, value); }
  // Takes apart what is stored as text: the evidence that ends the reason, and the case.
  Reader& reason(Result& result) {
    std::string evidence;
    (*this)("reason", result.reason)("evidence", evidence);
    if (!evidence.empty() && result.reason.size() >= evidence.size() + 2 &&
        result.reason.ends_with(evidence)) {
      result.reason.resize(result.reason.size() - evidence.size() - 2);
    }
    try {
      result.named = parse_case(result.test);
    } catch (const Error&) {
      result.named.reset();  // It is about a driver as a whole.
    }
    return *this;
  }
  Reader& any_number(const char* key, double& value) {
    if (!json.at(key).is_string()) return required(key, value);
    value = parse_number<double>(json.at(key).get<std::string>()).value_or(NAN);
    return *this;
  }
  Reader& inlined(const char* key, auto& part) {
    if (json.contains(key)) fields(*this, part.emplace());
    return *this;
  }
};

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// `take` may consume an object at the depth of a result, which keeps a large file out of memory.
template <class Take, class Finish>
auto parse(std::string_view text, const std::string& source, Take take, Finish finish) try {
  std::string top_key;
  return finish(Json::parse(text, [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > kMaxDepth) throw Error(fmt::format("nested more than {} deep", kMaxDepth));
    if (depth == 1 && event == Json::parse_event_t::key) top_key = value.get<std::string>();
    return depth != 2 || event != Json::parse_event_t::object_end || !take(top_key, value);
  }));
} catch (const std::exception& error) {
  throw Error(fmt::format("{} is not a run that this ulpscope can read: {}", source, error.what()));
}

}  // namespace

std::string to_json(const Result& result) { return dump(Writer::write(result)); }

std::string header_json(const Run& run) {
  Writer writer;
  fields(writer("schema", kSchema), run);
  return dump(writer("results", std::vector<int>()).json);
}

std::string to_json(const Run& run) {
  std::string text = header_json(run);
  text.resize(text.rfind(']'));
  for (const Result& result : run.results) {
    text += (&result == run.results.data() ? "\n" : ",\n") + to_json(result);
  }
  return text += "\n]}\n";
}

Run parse_run(std::string_view text, const std::string& source) {
  Run run;
  const auto take = [&](const std::string& key, const Json& value) {
    if (key == "results") Reader::read(value, run.results.emplace_back());
    return key == "results";
  };
  return parse(text, source, take, [&](const Json& json) {
    if (json.at("schema") != kSchema) throw Error("its schema is " + dump(json.at("schema")));
    if (json.at("results") != Json::array()) throw Error("its results are not a list of objects");
    Reader::read(json, run);
    if (run.shard.index < 1 || run.shard.index > run.shard.count || run.shard.count > kMaxShards) {
      throw Error("its shard is out of range");
    }
    return std::move(run);
  });
}

Result parse_result(std::string_view text, const std::string& source) {
  return parse(
      text, source, [](const std::string&, const Json&) { return false; },
      [](const Json& json) {
        Result result;
        Reader::read(json, result);
        return result;
      });
}

Run read_run(const std::filesystem::path& path) {
  return parse_run(read_text(path, kMaxFileBytes), path.string());
}

}  // namespace ulpscope
