// Conversions between half and float, four values a work-item.
kernel void store_buffer(global const float4* from, global half* to) {
  vstore_half4(from[get_global_id(0)], get_global_id(0), to);
}

kernel void load_buffer(global const half* from, global float4* to) {
  to[get_global_id(0)] = vload_half4(get_global_id(0), from);
}

#ifdef IMAGE_WIDTH
#define TEXEL (int2)(get_global_id(0) % IMAGE_WIDTH, get_global_id(0) / IMAGE_WIDTH)
constant sampler_t kNearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

kernel void store_image(global const float4* from, write_only image2d_t to) {
  write_imagef(to, TEXEL, from[get_global_id(0)]);
}

kernel void load_image(read_only image2d_t from, global float4* to) {
  to[get_global_id(0)] = read_imagef(from, kNearest, TEXEL);
}
#endif
