/* A small workload: blur a row of pixels again and again, then print a checksum.
 * Usage: kernel ROUNDS SEED */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define WIDTH 4096

static uint32_t row[WIDTH], next[WIDTH];

static void blur(const uint32_t *from, uint32_t *to, int width) {
    for (int i = 1; i < width - 1; i++)
        to[i] = (from[i - 1] + 2 * from[i] + from[i + 1]) / 4 + (from[i] & 7);
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? atol(argv[1]) : 1000;
    uint32_t state = argc > 2 ? (uint32_t)atol(argv[2]) : 1, sum = 0;
    for (int i = 0; i < WIDTH; i++)
        row[i] = (state = state * 1664525u + 1013904223u) >> 16;
    for (long round = 0; round < rounds; round++) {
        blur(row, next, WIDTH);
        blur(next, row, WIDTH);
    }
    for (int i = 0; i < WIDTH; i++)
        sum = sum * 31 + row[i];
    printf("%u\n", sum);
    return 0;
}
