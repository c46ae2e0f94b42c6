# Part of a kernel file: the settings of the layers with quantised weights, as they are on a CPU.
extends = "register_tiles.inc"
op = "fully_connected"
device = "cpu"
requires = ["inputs / 32 * outputs < 4294967296"]  # Blocks are counted in 32 bits.

[defines]
WIDTH = 16
ONE_COLS = 1
ONE_LANES = 1
FEW_ROWS = 8
FEW_COLS = 2
FEW_LANES = 1

[let]
rows = "batch"
cols = "outputs"
terms = "inputs"
parts = "batch > FEW_ROWS ? ceildiv(inputs, span) : 1"
few_rows_items = "ceildiv(batch, FEW_ROWS) * ceildiv(outputs, FEW_COLS) * FEW_LANES"
