/* Shows one failure of an OpenCL kernel. It needs nothing but OpenCL:

     cc repro.c -o repro -lOpenCL && ./repro [PART OF A DEVICE'S OR A PLATFORM'S NAME]

   It exits 1 if the kernel does not build, crashes, hangs or gives a wrong result, 0 if all is
   right, and 2 if there is no such device. The launches are in run_case, at the end. */
#define _POSIX_C_SOURCE 200809L
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __unix__
#include <sys/wait.h>
#include <unistd.h>
#endif

/* KERNEL */

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A buffer or an RGBA image. The kernel is given the bytes between a buffer's two guards. */
typedef struct {
  const char* name;
  size_t bytes, guard, width, height;
  uint32_t *before, *after;
  cl_mem whole, given;
} Memory;

typedef struct {
  size_t position;
  double value, tolerance;
  uint32_t bits;
} Element;

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program programs[COUNT(sources)];
static cl_int status;
static size_t faults;

static void check(cl_int code, const char* call) {
  if (code == CL_SUCCESS) return;
  printf("FAIL: %s returned %d\n", call, code);
  exit(1);
}

/* The first device whose name, or whose platform's, contains the text. */
static cl_device_id find_device(const char* text) {
  cl_platform_id platforms[32];
  cl_uint platform_count = 0;
  clGetPlatformIDs(COUNT(platforms), platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < COUNT(platforms); ++p) {
    cl_device_id devices[32];
    cl_uint count = 0;
    char platform[1024] = "", name[1024] = "", driver[1024] = "";
    clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, COUNT(devices), devices, &count);
    for (cl_uint d = 0; d < count && d < COUNT(devices); ++d) {
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      clGetDeviceInfo(devices[d], CL_DRIVER_VERSION, sizeof driver, driver, NULL);
      if (!strstr(name, text) && !strstr(platform, text)) continue;
      printf("Running on %s (%s, driver %s)\n", name, platform, driver);
      return devices[d];
    }
  }
  return NULL;
}

static cl_program build(const char* text) {
  static char log[1 << 16];
  const cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &status);
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program, 1, &device, options, NULL, NULL);
  if (status != CL_SUCCESS) {
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    puts(log);
  }
  check(status, "clBuildProgram");
  /* Some drivers finish compiling only now. */
  static cl_kernel kernels[4096];
  status = clCreateKernelsInProgram(program, COUNT(kernels), kernels, NULL);
  check(status, "clCreateKernelsInProgram");
  return program;
}

/* Every word of it starts as `fill`. */
Memory memory(const char* name, size_t bytes, size_t guard, uint32_t fill) {
  const size_t words = (bytes + 2 * guard + 3) / 4;
  Memory m = {name, bytes, guard, 0, 0, calloc(words, 4), calloc(words, 4), NULL, NULL};
  if (!m.before || !m.after) exit(2);
  for (size_t i = 0; i < words; ++i) m.before[i] = fill;
  return m;
}

void make_buffer(Memory* m) {
  const cl_buffer_region region = {m->guard, m->bytes};
  m->given = m->whole = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                       m->bytes + 2 * m->guard, m->before, &status);
  check(status, "clCreateBuffer");
  if (m->guard == 0) return;
  m->given = clCreateSubBuffer(m->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  check(status, "clCreateSubBuffer");
}

void make_image(Memory* m, size_t width, size_t height, cl_channel_type channel) {
  const cl_image_format format = {CL_RGBA, channel};
  const cl_image_desc shape = {
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
  m->width = width;
  m->height = height;
  m->given = m->whole = clCreateImage(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, &format,
                                      &shape, m->before, &status);
  check(status, "clCreateImage");
}

cl_kernel kernel_named(const char* label, const char* name) {
  size_t i = 0;
  while (strcmp(sources[i][0], label) != 0) ++i;
  const cl_kernel kernel = clCreateKernel(programs[i], name, &status);
  check(status, "clCreateKernel");
  return kernel;
}

void pass(cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
  check(clSetKernelArg(kernel, index, bytes, value), "clSetKernelArg");
}

void pass_image1d(cl_kernel kernel, cl_uint index, const Memory* m, size_t width,
                  cl_channel_type channel) {
  const cl_image_format format = {CL_RGBA, channel};
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = width};
  shape.buffer = m->given;
  const cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, &status);
  check(status, "clCreateImage");
  pass(kernel, index, sizeof image, &image);
}

void pass_sampler(cl_kernel kernel, cl_uint index) {
  const cl_sampler sampler =
      clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &status);
  check(status, "clCreateSampler");
  pass(kernel, index, sizeof sampler, &sampler);
}

void launch(cl_kernel kernel, cl_uint dimensions, const size_t* global, const size_t* local) {
  check(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
  check(clFinish(queue), "clFinish");
}

void download(Memory* m) {
  const size_t origin[3] = {0, 0, 0}, region[3] = {m->width, m->height, 1};
  check(m->width != 0 ? clEnqueueReadImage(queue, m->whole, CL_TRUE, origin, region, 0, 0, m->after,
                                           0, NULL, NULL)
                      : clEnqueueReadBuffer(queue, m->whole, CL_TRUE, 0, m->bytes + 2 * m->guard,
                                            m->after, 0, NULL, NULL),
        "reading back");
  if (m->given != m->whole) clReleaseMemObject(m->given);
  clReleaseMemObject(m->whole);
}

void release(Memory* m) {
  free(m->before);
  free(m->after);
}

/* The output's elements are BITS wide, and packed from the lowest bits of each word. */
static const uint32_t mask = 0xFFFFFFFFu >> (32 - BITS);

static uint32_t bits_at(const Memory* m, const uint32_t* words, size_t position) {
  const size_t bit = m->guard * 8 + position * BITS;
  return words[bit / 32] >> bit % 32 & mask;
}

static double value_of(uint32_t bits) {
  const uint32_t sign = 1u << (BITS - 1), unit = 1u << FRACTION_BITS, size = bits & (sign - 1);
  if (FRACTION_BITS == 0) return SIGNED && (bits & sign) ? (double)size - sign : bits;
  double value = size < unit ? size : unit + size % unit;
  for (uint32_t exponent = size / unit; exponent > 1; --exponent) value *= 2;
  value *= LEAST_VALUE;
  if (size > LARGEST_BITS) value = size % unit == 0 ? INFINITY : NAN;
  return bits & sign ? -value : value;
}

/* Then puts the elements back as they were, so that only stray writes are left. */
void expect_elements(Memory* m, const Element* elements, size_t count, size_t cols, int by_bits) {
  for (size_t i = 0; i < count; ++i) {
    const Element e = elements[i];
    const uint32_t bits = bits_at(m, m->after, e.position);
    const double got = value_of(bits);
    const int is_right = by_bits ? bits == e.bits
                                 : got == e.value || (isnan(got) && isnan(e.value)) ||
                                       (got - e.value <= e.tolerance && e.value - got <= e.tolerance);
    if (!is_right && e.tolerance != INFINITY && ++faults <= 10) {
      printf("%s[%zu, %zu]: got %.10g (0x%x), expected %.10g", m->name, i / cols, i % cols, got,
             bits, e.value);
      printf(e.tolerance != 0 ? " within %.3g\n" : "\n", e.tolerance);
    }
    const size_t bit = m->guard * 8 + e.position * BITS;
    m->after[bit / 32] &= ~(mask << bit % 32);
    m->before[bit / 32] &= ~(mask << bit % 32);
  }
}

void expect_zeros(const Memory* m, size_t from, size_t to) {
  for (size_t i = from; i < to; ++i) {
    const double got = value_of(bits_at(m, m->after, i));
    if (got != 0 && ++faults <= 10) {
      printf("padding of %s, element %zu: got %.10g, expected 0\n", m->name, i, got);
    }
  }
}

void expect_unchanged(const Memory* m, size_t from, size_t to) {
  const unsigned char *before = (const void*)m->before, *after = (const void*)m->after;
  for (size_t i = from; i < to; ++i) {
    if (before[i] != after[i] && ++faults <= 10) {
      printf("byte %lld of %s, which is no output: got 0x%02x, expected 0x%02x\n",
             (long long)i - (long long)m->guard, m->name, after[i], before[i]);
    }
  }
}

static void run_case(void);

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  puts(title);
#ifdef __unix__
  /* A child does the work, so that a crash or a hang is reported too. */
  if (fork() > 0) {
    int end = 0;
    wait(&end);
    if (WIFEXITED(end)) return WEXITSTATUS(end);
    if (WTERMSIG(end) == SIGALRM) {
      printf("FAIL: no answer within %d s\n", DEADLINE);
    } else {
      printf("FAIL: killed by signal %d\n", WTERMSIG(end));
    }
    return 1;
  }
  alarm(DEADLINE);
#endif
  device = find_device(argc > 1 ? argv[1] : found_on);
  if (!device && argc == 1) device = find_device("");
  if (!device) {
    puts("There is no such OpenCL device");
    return 2;
  }
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  for (size_t i = 0; i < COUNT(sources); ++i) programs[i] = build(sources[i][1]);
  for (int run = 0; run < RUNS && faults == 0; ++run) run_case();
  printf(faults != 0 ? "FAIL: %zu wrong\n" : "PASS\n", faults);
  return faults != 0;
}

/* CASE */
