// A fully-connected layer with Q4_0 weights: a half scale, and then 32 codes of four bits.
kernel void my_q4_layer(global const float* input, global const uchar* weights,
                        global float* output, int batch, int inputs, int outputs) {
  const int col = get_global_id(0), row = get_global_id(1);
  if (col >= outputs || row >= batch) return;
  global const float* x = input + (long)row * inputs;
  global const uchar* block = weights + (long)col * (inputs / 32) * 18;
  float sum = 0;
  for (int t = 0; t < inputs; t += 32, x += 32, block += 18) {
    float products = 0, plain = 0;
    for (int i = 0; i < 16; ++i) {
#ifdef BROKEN
      const float low = x[2 * i], high = x[2 * i + 1];
#else
      const float low = x[i], high = x[i + 16];
#endif
      products += low * (block[2 + i] & 15) + high * (block[2 + i] >> 4);
      plain += low + high;
    }
    sum += vload_half(0, (global const half*)block) * (products - 8 * plain);
  }
  output[(long)row * outputs + col] = sum;
}
