// A fully connected layer whose weights are u4 or i8 codes, in groups with a half scale each. The
// zero is stored as a u4 for each group, or else is ZERO.

enum {
  NONE,
  ZERO_PLUS_ONE,
  ZERO_OF_FIRST_GROUP,
  PARTIAL_GROUP_TAKES_PREVIOUS,
  GROUPS_ROUNDED_DOWN,
  SCALES_TRANSPOSED,
};

int nibble(global const uchar* bytes, long at) { return bytes[at / 2] >> at % 2 * 4 & 15; }

kernel void layer(global const float* input, global const uchar* codes, global const half* scales,
                  global const uchar* zeros, global float* output, int batch, int inputs,
                  int outputs, long offset, long stride, int group) {
  const long unit = get_global_id(0), sample = get_global_id(1);
  if (sample >= batch || unit >= outputs) return;
  const int groups = (inputs + group - 1) / group, whole_groups = max(inputs / group, 1);
  const long first = unit * (FAULT == GROUPS_ROUNDED_DOWN ? whole_groups : groups);
  float sum = 0;
  for (int g = 0; g < groups; ++g) {
    const long own = first + (FAULT == PARTIAL_GROUP_TAKES_PREVIOUS ? min(g, whole_groups - 1) : g);
    const float scale = vload_half(FAULT == SCALES_TRANSPOSED ? g * outputs + unit : own, scales);
    int zero = zeros ? nibble(zeros, FAULT == ZERO_OF_FIRST_GROUP ? first : own) : ZERO;
    if (FAULT == ZERO_PLUS_ONE) ++zero;
    float products = 0, plain = 0;
    for (int i = g * group; i < min((g + 1) * group, inputs); ++i) {
      const long at = offset + unit * stride + i;
      const int code = BITS == 4 ? nibble(codes, at) : (char)codes[at];
      const float x = input[sample * inputs + i];
      products += x * (FACTOR_ZERO ? code : code - zero);
      plain += x;
    }
    sum += scale * (FACTOR_ZERO ? products - zero * plain : products);
  }
  output[sample * outputs + unit] = sum;
}
