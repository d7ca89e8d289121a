"""The report as a page, as SARIF, and as a check against a baseline."""

import json
import re
from html.parser import HTMLParser

import pytest

from support import CLEAVE, run

MARKUP = """</code><script>document.title = "ran"</script><img src=x onerror="alert(1)">"""
PIN = f"""\
#include <cleave.h>
#include <stdio.h>
static int color(vault) pin = 7, key = 9;
int main(int argc, char **argv) {{
  if (cleave_declassify(cleave_classify(argc) == pin)) /* {MARKUP} */
    printf("%d", cleave_declassify(key));
  puts("only on the host");
  return 0;
}}
"""


class Page(HTMLParser):
    """The tags of a page, and the text of each line of source with its classes."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.lines, self.line = [], {}, None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.append((tag, attributes))
        if tag == "div" and "line" in attributes.get("class", "").split():
            self.line = self.lines[attributes["id"]] = [attributes["class"], ""]

    def handle_endtag(self, tag):
        if tag == "div":
            self.line = None

    def handle_data(self, data):
        if self.line:
            self.line[1] += data


def report_as(project, *options):
    return project.run(CLEAVE, "report", *options, "a.out").stdout


def test_a_browser_shows_the_source_tinted_and_as_text(project):
    project.write("<b>pin&.c", PIN)
    project.cc("./<b>pin&.c")
    project.write("report.html", report_as(project, "--html"))
    browser = ("chromium", "--headless", "--no-sandbox", "--disable-background-networking")
    profile = f"--user-data-dir={project / 'profile'}"
    page = Page(
        project.run(*browser, profile, "--dump-dom", (project / "report.html").as_uri()).stdout
    )

    assert not {"script", "img", "link"} & {tag for tag, _ in page.tags}
    assert MARKUP in page.lines["f0-5"][1]
    assert "inside" in page.lines["f0-3"][0]
    assert "release" in page.lines["f0-6"][1]
    assert page.lines["f0-7"][0] == "line"
    ids = {attributes.get("id") for _, attributes in page.tags}
    links = [attributes["href"] for tag, attributes in page.tags if tag == "a"]
    assert links
    assert all(link.startswith("#") and link[1:] in ids for link in links)


def test_source_that_has_changed_is_not_shown(project):
    project.write("pin.c", PIN)
    project.cc("pin.c")
    assert "cleave_declassify(key)" in report_as(project)
    project.write("pin.c", "\n" + PIN)
    result = project.run(CLEAVE, "report", "a.out")
    assert "cleave_declassify" not in result.stdout
    assert "pin.c has changed since the build" in result.stderr


def lines_of(log):
    [results] = [each["results"] for each in log["runs"]]
    places = [(it["level"], it["locations"][0]["physicalLocation"]) for it in results]
    return {
        (level, at["artifactLocation"]["uri"].split("/")[-1], at["region"]["startLine"])
        for level, at in places
    }


def test_a_refusal_and_a_report_can_be_sarif(project):
    project.cc_fails("--sarif=found.sarif", "leak.c")
    log = json.loads((project / "found.sarif").read_text())
    assert (log["version"], lines_of(log)) == ("2.1.0", {("error", "leak.c", 5)})
    project.write("the pin.c", PIN)
    project.cc("the pin.c")
    found = lines_of(json.loads(report_as(project, "--sarif")))
    assert {("the%20pin.c", 5), ("the%20pin.c", 6)} <= {place[1:] for place in found}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("#include <stdio.h>", "\n\n#include <stdio.h>", None),
        ('printf("%d", cleave_declassify(key));', 'puts("");', None),
        ("return 0;", "return cleave_declassify(pin);", "new release"),
        (
            "cleave_declassify(cleave_classify(argc) == pin)",
            "cleave_declassify(pin) == argc",
            "no longer decides",
        ),
        (
            "int main(",
            "__attribute__((destructor)) void end(void) { pin = 0; } int main(",
            "new entry",
        ),
    ],
)
def test_a_check_fails_only_if_more_is_exposed(project, old, new, complaint):
    project.write("pin.c", PIN)
    project.cc("pin.c")
    project.write("baseline.json", "\ufeff" + report_as(project, "--json").replace("\n", "\r\n"))
    assert old in PIN
    project.write("pin.c", PIN.replace(old, new))
    project.cc("pin.c")
    result = run(CLEAVE, "report", "--check", "baseline.json", "a.out", cwd=project.folder)
    assert result.returncode == (1 if complaint else 0), result.stdout
    assert re.search(complaint or "exposes no more", result.stdout)


@pytest.mark.parametrize("text", ["", "{}", "[1]", "not JSON"])
def test_a_baseline_that_is_no_report_fails_the_check(project, text):
    project.cc("main.c", "vault.c")
    project.write("baseline.json", text)
    result = run(CLEAVE, "report", "--check", "baseline.json", "a.out", cwd=project.folder)
    assert result.returncode == 1
    assert "baseline.json is not the output of" in result.stderr
