/* `large MIB FILES` writes a large file and many small ones if they are not there, and checks them.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static long piece[500];

int main(int count, char **words) {
  const long pieces = (atol(words[1]) << 20) / (long)sizeof piece, names = atol(words[2]);
  const int is_new = !mkdir("many", 0700), large = open("large", O_RDWR | O_CREAT, 0600);
  char path[64];
  for (long next = 0; is_new && next < pieces; next++) {
    piece[499] = next;
    if (write(large, piece, sizeof piece) != sizeof piece)
      return 1;
  }
  for (long next = 0; is_new && next < names; next++) {
    sprintf(path, "many/%ld", next);
    if (close(open(path, O_CREAT, 0600)))
      return 2;
  }
  for (long next = 0; next < pieces; next++) {
    const long which = next * 7919 % pieces;
    if (pread(large, piece, sizeof piece, which * (long)sizeof piece) < 0 || piece[499] != which)
      return 3;
  }
  long listed = -2;
  for (DIR *folder = opendir("many"); readdir(folder);)
    listed++;
  return listed != names;
}
