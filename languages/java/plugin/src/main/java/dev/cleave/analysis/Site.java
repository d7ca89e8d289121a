package dev.cleave.analysis;

import dev.cleave.program.Member;

/** A line in a method. It is 0 if the class has no lines. */
record Site(Member method, int line) {}
