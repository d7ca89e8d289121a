package dev.cleave;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The objects, static fields and code of this class exist only in an enclave. So do those of its
 * subclasses and inner classes. The host holds proxies.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.TYPE)
public @interface Trusted {
  /** The name of the enclave, as {@code cleave.toml} and {@code cleave report} have it. */
  String value() default "trusted";
}
