# Part of a kernel file: the settings of the tuned f32 GEMMs, as they are on a CPU.
extends = "register_tiles.inc"
op = "gemm"
device = "cpu"

[defines]
A_COL = 0
B_COL = 0
C_COL = 0
WIDTH = 16
ROWS = 8
PANEL = 32
STRIPS = 8
PACK_ITEMS = 16

[let]
rows = "m"
cols = "n"
terms = "k"
panels = "ceildiv(n, PANEL)"
first_packed = "m <= ROWS && !B_COL ? n / PANEL : 0"
