package bank;

/** What a customer is told of an account. It is neutral, so it crosses as a copy. */
public record Statement(String name, long cents, int movements) {}
