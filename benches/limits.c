// The machine's limits on all cores: adding two arrays of several sizes, and arithmetic that touches no memory.
// cc -O3 -march=native -mprefer-vector-width=512 -ffp-contract=off -fopenmp benches/limits.c -o target/limits

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static void bandwidth(long megabytes) {
    long n = (megabytes << 20) / 24, sweeps = 4000 / megabytes;
    double *a = aligned_alloc(64, 24 * n), *b = a + n, *c = b + n, best = 0;
    for (long i = 0; i < 3 * n; i++) a[i] = i;
    for (int round = 0; round < 5; round++) {
        double start = omp_get_wtime();
        for (long sweep = 0; sweep < sweeps; sweep++) {
#pragma omp parallel for
            for (long i = 0; i < n; i++) c[i] = a[i] + b[i];
        }
        double rate = 24.0 * n * sweeps / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    printf("%ld MB: %.0f GB/s\n", megabytes, best / 1e9);
    free(a);
}

static void arithmetic(void) {
    enum { WIDTH = 128, ROUNDS = 50000000 };
    double start = omp_get_wtime(), sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        double x[WIDTH];
        for (int i = 0; i < WIDTH; i++) x[i] = i;
        for (long round = 0; round < ROUNDS; round++)
            for (int i = 0; i < WIDTH; i++) x[i] = x[i] * 0.5 + 1.0;
        for (int i = 0; i < WIDTH; i++) sum += x[i];
    }
    double operations = 2.0 * WIDTH * ROUNDS * omp_get_max_threads();
    printf("%.0f billion operations/s, to get %g\n", operations / (omp_get_wtime() - start) / 1e9, sum);
}

int main(void) {
    bandwidth(3);
    bandwidth(36);
    bandwidth(96);
    arithmetic();
}
