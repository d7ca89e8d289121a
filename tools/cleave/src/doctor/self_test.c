/* What `cleave doctor --self-test` runs: one check, which its argument names. */
#include <cleave.h>
#include <cleave/attest.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 20 };

static long color(blue) total;
static long color(red) doubled;
static unsigned char color(blue) first[32], again[32], other[32];
static struct cleave_key_id color(blue) id;
static unsigned char color(blue) evidence[CLEAVE_MAX_EVIDENCE], data[32];

static int computes(void) {
  long color(blue) *numbers = malloc(COUNT * sizeof *numbers);
  for (long index = 0; index < COUNT; index++)
    numbers[index] = index;
  for (long index = 0; index < COUNT; index++)
    total += numbers[index];
  free(numbers);
  return cleave_declassify(total) == (long)COUNT * (COUNT - 1) / 2;
}

static int links(void) {
  total = 21;
  doubled = 2 * cleave_declassify(total);
  return cleave_declassify(doubled) == 42;
}

static int seals(void) {
  int failures = cleave_new_key_id(&id, CLEAVE_THIS_PRODUCT);
  failures |= cleave_sealing_key(first, &id);
  failures |= cleave_sealing_key(again, &id);
  failures |= cleave_new_key_id(&id, CLEAVE_THIS_BUILD);
  failures |= cleave_sealing_key(other, &id);
  return cleave_declassify(!failures && !memcmp(first, again, 32) && memcmp(first, other, 32));
}

static int attests(void) {
  static unsigned char shown[CLEAVE_MAX_EVIDENCE];
  const ssize_t size = cleave_declassify(cleave_evidence(evidence, sizeof evidence, data));
  cleave_declassify_bytes(shown, evidence, sizeof shown);
  return size > 0 && fwrite(shown, (size_t)size, 1, stdout) == 1;
}

int main(int count, char **words) {
  const char *check = count == 2 ? words[1] : "";
  if (!strcmp(check, "computing"))
    return !computes();
  if (!strcmp(check, "links"))
    return !links();
  if (!strcmp(check, "sealing"))
    return !seals();
  return !attests();
}
