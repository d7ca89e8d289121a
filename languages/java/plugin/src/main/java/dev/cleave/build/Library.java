package dev.cleave.build;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.cleave.analysis.Analysis;
import dev.cleave.analysis.Boundary;
import dev.cleave.analysis.Place;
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
    JsonArray entries = new JsonArray();
    for (Releases.Entry entry : releases.entries()) {
      entries.add(
          at(
              entry.place(),
              Map.of(
                  "function",
                  entry.function(),
                  "id",
                  entry.id(),
                  "once",
                  false,
                  "opened_at",
                  List.of(),
                  "returns",
                  entry.returns())));
    }
    JsonArray released = new JsonArray();
    for (Releases.Release release : releases.releases()) {
      released.add(
          at(
              release.place(),
              Map.of(
                  "function",
                  release.function(),
                  "kind",
                  release.kind(),
                  "site",
                  release.site(),
                  "to",
                  List.of("host"),
                  "guards",
                  List.of())));
    }
    Path tools = toolchain.folder();
    List<String> link =
        List.of(
            "@" + tools.resolve("link.args"),
            tools.resolve("enclave.o").toString(),
            tools.resolve("libjdk.a").toString(),
            tools.resolve("libz.a").toString());
    enclaves.add(
        gson.toJsonTree(
            Map.of(
                "color",
                boundary.side.enclave(),
                "has_threads",
                true,
                "entries",
                entries,
                "releases",
                released,
                "object",
                object.toString(),
                "link",
                link)));
  }

  private JsonObject at(Place place, Map<String, Object> facts) {
    JsonObject object = gson.toJsonTree(place).getAsJsonObject();
    facts.forEach((key, value) -> object.add(key, gson.toJsonTree(value)));
    return object;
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
