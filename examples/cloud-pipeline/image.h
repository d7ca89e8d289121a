/* Stretches the contrast of an image, so that its pixels go from 0 to 255. */
void normalise(unsigned char *pixels);
