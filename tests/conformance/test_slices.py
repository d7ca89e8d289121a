"""What an enclave is told, as its report lists it: no more than its own code needs."""

from support import report

SEARCH = """
#include <cleave.h>
#include <stdio.h>
static int color(vault) key = 7;
static int length(const char *text) { int n = 0; while (text[n]) n++; return n; }
int main(int argc, char **argv) {
  for (int attempts = 0; attempts < 4; attempts++) {
    if (argc > 1) printf("%d\\n", length("a constant"));
    printf("%d\\n", cleave_declassify(key));
  }
}
"""


def directions(program):
    (enclave,) = report(program)["enclaves"]
    return {item["line"] for item in enclave["inputs"] if item["kind"] == "direction"}


def test_a_search_of_constants_is_left_to_the_host(build):
    assert directions(build.partitioned(SEARCH)) == set()
    steered = SEARCH.replace('length("a constant")', "cleave_declassify(key)")
    assert directions(build.partitioned(steered, name="steered")) == {8}
