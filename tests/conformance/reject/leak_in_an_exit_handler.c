// Code that only the C library calls is checked too.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) secret = 1;

static void farewell(void) {
    printf("%d\n", secret); // error
}

int main(void) { return atexit(farewell); }
