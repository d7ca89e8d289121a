package dev.cleave.build;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.cleave.analysis.Analysis;
import dev.cleave.analysis.Boundary;
import dev.cleave.analysis.Releases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Has {@code cleave cc} link the enclaves' images into the library that the host loads. */
final class Library {
  private final Gson gson = new Gson();
  private final Toolchain toolchain;
  private final Analysis analysis;
  private final JsonArray enclaves = new JsonArray();

  Library(Toolchain toolchain, Analysis analysis) {
    this.toolchain = toolchain;
    this.analysis = analysis;
  }

  /** In the order of their numbers. docs/interfaces.md defines the plan. */
  void add(Boundary boundary, Path object) {
    Releases releases = new Releases(analysis, boundary);
    JsonObject enclave = new JsonObject();
    enclave.addProperty("color", boundary.side.enclave());
    enclave.addProperty("has_threads", true);
    enclave.add(
        "entries", listed(releases.entries(), Map.of("once", false, "opened_at", List.of())));
    enclave.add("inputs", listed(releases.inputs(), Map.of()));
    enclave.add(
        "releases",
        listed(releases.releases(), Map.of("to", List.of("host"), "guards", List.of())));
    enclave.addProperty("object", object.toString());
    JsonArray link = new JsonArray();
    link.add("@" + toolchain.folder().resolve("link.args"));
    for (String file : List.of("enclave.o", "libjdk.a", "libz.a")) {
      link.add(toolchain.folder().resolve(file).toString());
    }
    enclave.add("link", link);
    enclaves.add(enclave);
  }

  /** Each with the parts of its place, and the facts that hold of all. */
  private JsonArray listed(List<? extends Record> items, Map<String, Object> common) {
    JsonArray all = new JsonArray();
    for (Record item : items) {
      JsonObject object = gson.toJsonTree(item).getAsJsonObject();
      object.remove("place").getAsJsonObject().asMap().forEach(object::add);
      common.forEach((key, value) -> object.add(key, gson.toJsonTree(value)));
      all.add(object);
    }
    return all;
  }

  /** It runs in the project's folder, where cleave.toml is. */
  byte[] link(Path project, Path work, List<String> options, Consumer<String> log)
      throws BuildFailure, IOException {
    String mode = analysis.program.isWhole ? "whole" : "classes";
    Path plan =
        Files.writeString(
            work.resolve("guests.json"), gson.toJson(Map.of("mode", mode, "enclaves", enclaves)));
    Path library = work.resolve("libenclaves.so");
    List<Object> command =
        new ArrayList<>(
            List.of(
                toolchain.cleave(),
                "cc",
                "-shared",
                "--guests=" + plan,
                toolchain.folder().resolve("host.o"),
                "-o",
                library));
    command.addAll(options);
    List<String> lines = new ArrayList<>();
    if (!Toolchain.run(command, project, lines::add)) {
      throw new BuildFailure("cannot link the enclaves\n" + String.join("\n", lines));
    }
    lines.forEach(log);
    return Files.readAllBytes(library);
  }
}
