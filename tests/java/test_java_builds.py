"""The Maven plugin: its errors, its cache, and what the `cleave` command makes of its jars."""

import json
import re
import shutil
from zipfile import ZipFile

from java_support import Project

from support import diagnostics, report, run, succeed


def entries_of(jar):
    return {it["function"]: it for enclave in report(jar)["enclaves"] for it in enclave["entries"]}


def test_each_error_is_reported_on_its_line_and_no_jar_is_left(tmp_path):
    project = Project.copy("refused", tmp_path)
    result = project.attempt()
    assert result.returncode == 1
    assert not project.jar.exists()
    log = re.sub(r"(?m)^\[ERROR] ", "", result.stdout)
    found = [it for it in diagnostics(log) if it.severity == "error"]
    expected = {
        (str(file.relative_to(tmp_path)), number): line.split("// error: ")[1]
        for file in tmp_path.rglob("*.java")
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if "// error: " in line
    }
    assert sorted((it.file, it.line) for it in found) == sorted(expected), log
    assert all(expected[it.file, it.line] in it.message for it in found), log
    assert "in the field refused.Types$Job.worker, java.lang.Thread is a class of the JDK's" in log
    assert "note: reached from refused.Types$Vault.work(String)" in log


def test_a_program_with_no_trusted_class_is_not_passed_off_as_protected(tmp_path):
    project = Project.copy("whole", tmp_path)
    assert "nothing would be protected" in project.attempt().stdout
    assert not project.jar.exists()
    assert "protects nothing" in succeed(project.attempt("-Dcleave.skip")).stdout
    assert project.partitioned("exit").returncode == 7


def test_a_main_counts_only_if_java_can_start_it(tmp_path):
    project = Project.copy("whole", tmp_path)

    def check(members, *options):
        project.source("Main.java").write_text(
            f"package whole; @dev.cleave.Trusted class Main {{ {members} }}"
        )
        return project.attempt("-Dcleave.check", *options)

    succeed(check("void main() {}"))
    assert "nothing would be protected" in check("private Main() {} void main() {}").stdout
    refusal = check("private static void main() {}", "-Dcleave.whole")
    assert "needs a Main-Class that `java` can start" in refusal.stdout


def test_a_change_to_the_host_alone_does_not_rebuild_an_enclave(small, tmp_path):
    project = Project.copy("crossing", tmp_path)
    shutil.copy(small.folder / "cleave.toml", tmp_path)
    for name, old, new in [("Main.java", '": "', '" = "'), ("Calls.java", '"sorted"', '"order"')]:
        project.source(name).write_text(project.source(name).read_text().replace(old, new))
    for _ in range(2):
        assert succeed(project.attempt()).stdout.count("has not changed") == 2
    assert "order = " in succeed(project.partitioned("calls")).stdout
    measurements = [
        [it["measurement"] for it in report(p.jar)["enclaves"]] for p in (small, project)
    ]
    assert measurements[0] == measurements[1]


def test_the_report_lists_only_what_the_host_can_call_and_what_each_returns(small, cleave):
    entries = entries_of(small.jar)
    assert "crossing.Services$Keeper.secret()" not in entries
    assert "new crossing.Values$Mirror()" not in entries
    assert entries["crossing.Calls$Counter.step()"]["returns"] == ["int"]
    assert entries["crossing.Lifetimes$Cell.next()"]["returns"] == [
        "a reference to crossing.Lifetimes$Cell"
    ]
    doubled = entries["crossing.Values$Mirror.doubled(crossing.Values$Term)"]
    assert "crossing.Values$Literal {long value}" in doubled["returns"]
    line = (small.folder / doubled["file"]).read_text().splitlines()[doubled["line"] - 1]
    assert "static Term doubled" in line
    pay = entries["crossing.Failures$Till.pay(int)"]
    assert pay["returns"] == ["nothing", "all of a thrown crossing.Failures$Declined"]
    text = succeed(cleave("report", small.jar, cwd=small.folder)).stdout
    assert "can return int" in text
    assert "| static Term doubled(Term term) {" in text
    assert "Can return int" in succeed(cleave("report", "--html", small.jar)).stdout


def test_a_baseline_notices_an_entry_that_returns_more(small, cleave, tmp_path):
    baseline, now = tmp_path / "baseline.json", report(small.jar)
    baseline.write_text(json.dumps(now))
    succeed(cleave("report", "--check", baseline, small.jar))
    baseline.write_text(json.dumps(now).replace("Literal {long value}", "Literal {}"))
    result = cleave("report", "--check", baseline, small.jar)
    assert result.returncode == 1
    assert 'doubled(crossing.Values$Term) in enclave "trusted" can return more' in result.stdout


def test_a_jar_can_be_signed_as_a_release(small, cleave, tmp_path):
    project, key = Project(tmp_path, "crossing"), tmp_path / "key.pem"
    project.jar.parent.mkdir()
    shutil.copy(small.jar, project.jar)
    succeed(cleave("keygen", key))
    succeed(cleave("sign", "--key", key, "--security-version", "3", project.jar))
    identities = json.loads(succeed(cleave("measure", "--json", project.jar)).stdout)
    assert {it["security_version"] for it in identities} == {3}
    assert succeed(project.partitioned("calls")).stdout == small.plain("calls").stdout


def test_a_plain_jar_has_no_report(cleave, tmp_path):
    with ZipFile(tmp_path / "plain.jar", "w") as jar:
        jar.writestr("Main.class", "")
    result = cleave("report", tmp_path / "plain.jar")
    assert result.returncode == 1
    assert "has no enclaves" in result.stderr


def test_annotated_dependencies_are_merged_and_other_subclasses_refused(tmp_path):
    """The program is in a jar of its own, which the project depends on."""
    library = Project.copy("crossing", tmp_path / "library")
    succeed(library.attempt("-Dcleave.skip"))
    project = Project(tmp_path, "crossing")
    pom = (library.folder / "pom.xml").read_text()

    def depend_on(*jars):
        listed = "".join(
            f"<dependency><groupId>x</groupId><artifactId>j{number}</artifactId>"
            f"<version>1</version><scope>system</scope><systemPath>{jar}</systemPath></dependency>"
            for number, jar in enumerate(jars)
        )
        (tmp_path / "pom.xml").write_text(
            pom.replace("</dependencies>", listed + "</dependencies>")
        )
        return project.attempt()

    succeed(depend_on(library.jar))
    assert succeed(project.partitioned("calls")).stdout == library.plain("calls").stdout
    assert not (tmp_path / "target/lib").exists()

    source = tmp_path / "S.java"
    source.write_text("package crossing; class S extends Calls.Square { S() { super(1); } }")
    succeed(run("javac", "-cp", library.jar, "-d", tmp_path / "stray", source))
    succeed(run("jar", "cf", tmp_path / "stray.jar", "-C", tmp_path / "stray", "."))
    assert "would be shipped as it is" in depend_on(library.jar, tmp_path / "stray.jar").stdout
