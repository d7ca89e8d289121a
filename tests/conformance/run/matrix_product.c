// Secret weights multiply classified input, through variably modified parameters.
// args: 5
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static double color(model) weights[6][6];

static void multiply(int n, double out[n][n], double left[n][n], double right[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++) sum += left[i][k] * right[k][j];
            out[i][j] = sum;
        }
}

int main(int argc, char **argv) {
    double request[6][6], input[6][6], output[6][6];
    for (int i = 0; i < 36; i++) {
        weights[i / 6][i % 6] = i * 0.25;
        request[i / 6][i % 6] = atoi(argv[argc - 1]) - i;
    }
    cleave_classify_bytes(input, sizeof input, request, sizeof request);
    multiply(6, output, weights, input);
    cleave_declassify_bytes(request, output, sizeof output);
    printf("%g %g\n", request[0][0], request[5][4]);
    return 0;
}
