#include <stdint.h>

void load(void);
int count_inconsistencies(void);

/* Of every row that a transaction can change. */
uint64_t digest(void);
