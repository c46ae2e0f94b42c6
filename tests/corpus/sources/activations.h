// Activations in the forms that engines write them. ACTIVATION chooses one.

enum {
  IDENTITY,
  RELU_FMAX,
  RELU_COMPARE,
  RELU6_CLAMP,
  RELU6_FMIN,
  CLAMP_SELECT,
  LEAKY_SELECT,
  LEAKY_FMAX,
};

float activate(float x) {
  if (ACTIVATION == RELU_FMAX) return fmax(x, 0.0f);
  if (ACTIVATION == RELU_COMPARE) return x < 0 ? 0 : x;
  if (ACTIVATION == RELU6_CLAMP) return clamp(x, 0.0f, 6.0f);
  if (ACTIVATION == RELU6_FMIN) return fmin(fmax(x, 0.0f), 6.0f);
#ifdef LOW
  if (ACTIVATION == CLAMP_SELECT) {
    return select(select(x, (float)HIGH, x > (float)HIGH), (float)LOW, x < (float)LOW);
  }
#endif
#ifdef SLOPE
  if (ACTIVATION == LEAKY_SELECT) return select(x, x * (float)SLOPE, x < 0);
  // Holds only for slopes from 0 to 1.
  if (ACTIVATION == LEAKY_FMAX) return fmax(x, x * (float)SLOPE);
#endif
  return x;
}
