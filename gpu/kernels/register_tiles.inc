# Part of a kernel file: the tile settings of register_tiles.h, and its choice of tile and of a
# split of k. A file that extends this lets `rows`, `cols` and `terms` be its m, n and k.
[defines]
ITEMS = 128
BAND = 8
LARGE_ROWS = 64
LARGE_DEPTH = 16
SMALL_ROWS = 32
SMALL_DEPTH = 32
THIN = 16
THIN_DEPTH = 16

[let]
matrices = "1"
large_count = "ceildiv(rows, LARGE_ROWS) * ceildiv(cols, ITEMS * 64 / LARGE_ROWS)"
enough_work = "matrices * large_count * max(1, terms / 512) * 4 >= compute_units * 3"
large = "rows > SMALL_ROWS && cols > 2 * SMALL_ROWS && enough_work"
wide = "rows <= THIN"
tile_rows = "wide ? THIN : cols <= THIN ? ITEMS * 16 / THIN : SMALL_ROWS"
tiles = "large ? large_count : ceildiv(rows, tile_rows) * ceildiv(cols, ITEMS * 16 / tile_rows)"
groups = "matrices * tiles"
# Split k to fill the device, while parts stay long enough to pay for writing their sums out, or to
# even out a last round of tiles that would leave much of it idle.
filling_parts = "min(compute_units * (large ? 3 : 5) / groups, terms / (128 + 8 * tiles))"
uneven = "terms >= 1000 && groups * 5 < roundup(groups, compute_units) * 4"
span = "roundup(ceildiv(terms, max(uneven ? 3 : 1, filling_parts)), SMALL_DEPTH)"
parts = "ceildiv(terms, span)"
partial_count = "parts > 1 ? matrices * parts * rows * roundup(cols, WIDTH) : 0"
