"""Times the reference on block weights against gguf's `dequantize` and a float64 product.

Usage: PYTHONPATH=build/python python3 bench/blocks_with_gguf.py
"""

import gguf
import numpy as np
import ulpscope
from assert_product import Array, seconds

INPUTS, OUTPUTS = 14336, 4096


def ratio_row(name: str, batch: int) -> str:
    kind = gguf.GGMLQuantizationType[name.upper()]
    elements, size = gguf.GGML_QUANT_SIZES[kind]
    random = np.random.default_rng(1)
    # With this bit clear in every byte, no scale is an infinity or a NaN.
    blocks = random.integers(0, 256, (OUTPUTS, INPUTS // elements * size), np.uint8) & 0xBF
    arrays = [random.standard_normal((batch, INPUTS), np.float32), blocks]

    def ours(x: Array, weights: Array) -> None:
        ulpscope.reference(x, weights, op="fully_connected", types={"weights": name})

    def theirs(x: Array, weights: Array) -> None:
        np.matmul(x.astype(np.float64), gguf.dequantize(weights, kind).astype(np.float64).T)

    own, peer = seconds(ours, arrays), seconds(theirs, arrays)
    return f"| {name} | {batch} | {1e3 * own:.3g} | {1e3 * peer:.4g} | {peer / own:.1f} |"


if __name__ == "__main__":
    print("| type | batch | reference, ms | gguf and NumPy, ms | ratio |\n|---|--:|--:|--:|--:|")
    for name in "q4_0", "q8_0", "q4_k", "q6_k":
        for batch in 1, 512:
            print(ratio_row(name, batch), flush=True)
