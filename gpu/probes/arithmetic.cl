// One small computation for each question. Each has inputs of its own, so that none shares a
// result.
kernel void arithmetic(global const float* x, global float* y) {
  y[0] = mad(x[0], x[1], x[2]);
  y[1] = x[3] * x[4] + x[5];
  y[2] = fma(x[6], x[7], x[8]);
  y[3] = x[9] * x[10];
  y[4] = x[11] * x[12];
  y[5] = (x[13] + x[14]) - x[14];
  y[6] = isnan(x[15]) ? 1.0f : 0.0f;
}

// Adds 1 as often as x[0] says, in a way that no compiler can work out beforehand.
kernel void count(global const float* x, global float* y) {
  float sum = 0;
  for (int i = 0; i < (int)x[0]; ++i) sum += x[1 + (i & 1)];
  y[0] = sum;
}
