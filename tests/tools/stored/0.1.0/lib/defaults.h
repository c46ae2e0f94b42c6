#ifndef B_BLOCKED
#define B_BLOCKED 0
#endif
#ifndef FIRST
#define FIRST 0
#endif
