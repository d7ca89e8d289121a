package bench;

import java.io.Serializable;

/** A small record. Only its baseline needs it to be serializable. */
public record Item(int id, String name, long quantity) implements Serializable {}
