struct network;

/* The network of the training example. Its description is compiled in, and so is measured. */
void build_model(struct network *network);
