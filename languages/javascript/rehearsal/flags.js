// What the front end tells the rehearsal about the place of a call.

/** Nothing uses its result, so it is made for its effect. */
export const IS_DROPPED = 1;

/** It is a region, which knows what its callbacks might have done. */
export const IS_REGION = 2;

/** The number of its arguments may be unknown. */
export const HAS_SPREAD = 4;
