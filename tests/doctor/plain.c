// Ordinary functions, each with a frame.
#include <stdio.h>

#define STEP(name, next) \
  __attribute__((noinline)) int name(int value) { return next(value + 1) * printf("%d", value); }

STEP(sixth, putchar)
STEP(fifth, sixth)
STEP(fourth, fifth)
STEP(third, fourth)
STEP(second, third)
STEP(first, second)

int main(int count, char** words) { return first(count) + puts(words[0]); }
