package refused;

import dev.cleave.Neutral;
import dev.cleave.Public;
import dev.cleave.Trusted;
import dev.cleave.Untrusted;
import java.io.InputStream;
import java.net.Socket;
import java.util.List;
import java.util.Map;

/** Classes, fields and types that cannot be kept where they are meant to be. */
final class Types {
  static class Job {
    Thread worker;
  }

  static class Stateful {
    int state;
  }

  @Public
  static class Broken extends RuntimeException { // error: marked @Public, but cannot cross
    Socket socket;
  }

  @Trusted
  static class Derived extends Stateful {
    Derived() {} // error: Derived cannot cross
  }

  @Trusted
  @Untrusted
  static class Both {} // error: more than one of

  @Trusted
  interface Abstract {} // error: is an interface

  @Neutral
  static class Escapee extends Vault {} // error: its superclass is in enclave "trusted"

  @Trusted("no spaces")
  static class Misnamed {} // error: not a name that an enclave can have

  @Trusted("other")
  static class Other {
    static void poke() {}
  }

  @Untrusted
  static class Screen {
    static int width;
  }

  @Trusted
  static class Vault {
    public static final int LIMIT = 5;
    public long open; // error: is public
    long balance;
    private int pin;

    native void magic(); // error: is native

    void read(InputStream stream) {} // error: InputStream cannot cross

    void run(Map<String, List<Job>> jobs) {} // error: Job>> cannot cross

    void meet(Other other) {} // error: Other cannot cross

    void work(String name) throws Exception {
      Other.poke(); // error: calls refused.Types$Other.poke(), which is in enclave "other"
      pin = Screen.width; // error: uses the field refused.Types$Screen.width
      Loader.load(name);
      throw new Broken();
    }
  }

  static final class Loader {
    static void load(String name) throws Exception {
      Class.forName(name); // error: reflection with no configuration
    }
  }

  static long use(Vault vault) throws Exception {
    new Derived();
    new Vault().read(null);
    vault.run(null);
    vault.meet(null);
    vault.work("");
    Class.forName("on the host");
    vault.pin = Vault.LIMIT; // error: the host uses the field refused.Types$Vault.pin
    return vault.balance; // error: the host uses the field refused.Types$Vault.balance
  }
}
