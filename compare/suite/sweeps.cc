#include "ulpscope/compare/suite/sweeps.h"

#include <algorithm>
#include <set>

namespace ulpscope {
namespace {

constexpr int64_t kTile = 64;

// Raises one size in steps until the space admits the shape.
bool raise(const Space& space, Sizes& sizes, size_t axis, int64_t step, int steps) {
  Sizes raised = sizes;
  for (int i = 0; i < steps; ++i, raised[axis] += step) {
    if (!space.admits(raised)) continue;
    sizes = raised;
    return true;
  }
  return false;
}

// Those that are inside, cheapest first.
std::vector<Sizes> inside(const Space& space, std::span<const Sizes> shapes) {
  std::vector<Sizes> found;
  std::ranges::copy_if(shapes, std::back_inserter(found),
                       [&](const Sizes& s) { return space.admits(s); });
  std::ranges::stable_sort(found, {}, work);
  return found;
}

// An axis of one element hides a wrong index along the others, so a small shape has two if it can.
std::optional<Sizes> small_shape(const Space& space, std::span<const Sizes> known) {
  if (space.admits(space.least(2))) return space.least(2);
  const std::vector<Sizes> shapes = inside(space, known);
  if (shapes.empty()) return std::nullopt;
  Sizes sizes = shapes[0];
  for (size_t axis = 0; axis < space.axes().size(); ++axis) {
    Sizes wider = sizes;
    wider[axis] = std::max(wider[axis], space.least(2)[axis]);
    if (space.admits(wider)) sizes = wider;
  }
  return sizes;
}

// The edge between a shape inside and the same with `beyond` on one axis, which is outside.
std::pair<Sizes, Sizes> bisect(const Space& space, Sizes in, size_t axis, int64_t beyond) {
  Sizes out = in, middle = in;
  for (out[axis] = beyond; std::abs(out[axis] - in[axis]) > 1;) {
    middle[axis] = (out[axis] + in[axis]) / 2;
    (space.admits(middle) ? in : out) = middle;
  }
  return {in, out};
}

}  // namespace

std::vector<Sizes> remainder_sweep(const Space& space, std::span<const Sizes> known,
                                   Random random) {
  const std::optional<Sizes> base = small_shape(space, known);
  if (!base) return {};
  const size_t axes = space.axes().size();
  const auto is_wide = [&](const Sizes& sizes) {
    return std::ranges::equal(sizes, *base, [](int64_t size, int64_t least) {
      return size >= std::min<int64_t>(least, 2);
    });
  };
  std::vector<std::vector<int64_t>> wanted(axes);
  for (uint32_t axis = 0; axis < axes; ++axis) {
    std::set<int64_t> seen;
    for (const Sizes& sizes : known) {
      if (is_wide(sizes) && space.admits(sizes)) seen.insert(sizes[axis]);
    }
    for (int64_t i = 0; i < kTile; ++i) {
      Sizes sizes = *base;
      sizes[axis] += i;
      if (raise(space, sizes, axis, kTile, 16) && !seen.contains(sizes[axis])) {
        wanted[axis].push_back(sizes[axis]);
      }
    }
    std::ranges::stable_sort(wanted[axis], {},
                             [&](int64_t size) { return random[axis][size].bits(); });
  }
  // A case takes a size for as many axes as it can while it stays cheap.
  const double most_cost = 8 * space.cost(*base);
  std::vector<Sizes> shapes;
  for (size_t first = 0; first < axes; ++first) {
    while (!wanted[first].empty()) {
      Sizes& sizes = shapes.emplace_back(*base);
      for (size_t axis = first; axis < axes; ++axis) {
        if (wanted[axis].empty()) continue;
        Sizes more = sizes;
        more[axis] = wanted[axis].back();
        if (axis != first && (space.cost(more) > most_cost || !space.admits(more))) continue;
        sizes = more;
        wanted[axis].pop_back();
      }
    }
  }
  return shapes;
}

std::vector<std::pair<Sizes, Sizes>> edges(const Space& space, std::span<const Sizes> known,
                                           Random random) {
  constexpr uint32_t kStarts = 4;
  constexpr double kMostCost = 1e8;
  const std::vector<Sizes> shapes = inside(space, known);
  std::vector<std::pair<Sizes, Sizes>> found;
  for (uint32_t number = 0; number < kStarts && !shapes.empty(); ++number) {
    const Sizes start = number == 0 ? *small_shape(space, known)
                                    : shapes[random[number].between(0, int32_t(shapes.size() / 2))];
    for (size_t axis = 0; axis < space.axes().size(); ++axis) {
      for (const int64_t direction : {-1, 1}) {
        Sizes probe = start;
        for (int64_t step = 1; space.admits(probe) && space.cost(probe) < kMostCost; step *= 2) {
          if (direction < 0 && probe[axis] == 1) break;
          probe[axis] = std::max<int64_t>(1, start[axis] + direction * step);
        }
        if (!space.admits(probe)) found.push_back(bisect(space, start, axis, probe[axis]));
      }
    }
  }
  return found;
}

std::vector<Sizes> extremes(const Space& space, int64_t times, Random random) {
  const size_t axes = space.axes().size();
  std::vector<Sizes> shapes;
  for (uint32_t axis = 0; axis < axes; ++axis) {
    // Two elements on the next axis show a wrong step along this one.
    const size_t next = (axis + 1) % axes;
    Sizes unbounded = make_sizes({}), sizes = space.least();
    unbounded[axis] = space.axes()[axis].extreme * times;
    unbounded[next] = 2;
    sizes[next] = space.least(2)[next];
    for (int64_t size = unbounded[axis]; size > space.axes()[axis].largest; size /= 2) {
      sizes[axis] = (size + random[axis].between(256, 4096)) | 1;
      if (space.cost(sizes) > 2 * space.cost(unbounded)) continue;
      if (!raise(space, sizes, axis, 1, 1024)) continue;
      shapes.push_back(sizes);
      break;
    }
  }
  return shapes;
}

std::optional<Sizes> corner_shape(const Space& space, const Corner& corner, Random random) {
  Sizes sizes = corner.least;
  for (uint32_t axis = 0; axis < space.axes().size(); ++axis) {
    if (corner.is_ragged && sizes[axis] > 1) sizes[axis] += random[axis].between(0, 15) | 1;
    const std::vector<int64_t>& values = space.values(axis);
    sizes[axis] = *std::lower_bound(values.begin(), values.end() - 1, sizes[axis]);
  }
  if (!space.admits(sizes) || work(sizes) > 2 * work(corner.least)) return std::nullopt;
  return sizes;
}

}  // namespace ulpscope
