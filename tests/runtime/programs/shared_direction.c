/* Both enclaves follow one host branch, so their counts can never differ. */
#include <cleave.h>
#include <stdio.h>

static int color(blue) debits;
static int color(red) credits;

int main(void) {
  char text[8];
  for (int order; (order = getchar()) != EOF;) {
    if (order == '+') {
      debits++;
#ifdef HOST_DECIDES
    }
    if (order != '-') {
#endif
      credits++;
    }
    int released = cleave_declassify(debits);
    char color(red) books[8] = {'<', 's', 'u', 'm', ' ', 0, '>'};
    books[5] = released == credits ? '=' : '!';
    cleave_declassify_bytes(text, books, sizeof books);
    puts("checked");
  }
}
