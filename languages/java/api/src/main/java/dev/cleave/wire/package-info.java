/**
 * What both sides of a boundary run, and generated code calls. Programs use none of it but {@link
 * dev.cleave.wire.CannotCrossException}. docs/interfaces.md has the format.
 */
package dev.cleave.wire;
