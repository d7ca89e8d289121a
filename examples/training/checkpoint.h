struct cleave_mirror;
struct network;

/* Opens a mirror of the weights, their velocities and the count of iterations, and fills them if an
 * earlier run has saved it. It fails as the functions of <cleave/store.h> do. */
int restore_model(struct cleave_mirror **mirror, struct network *network, int *done);
