"""Colored members, where one file and its plain build cannot show what must happen."""

import pytest

from support import outcome, run


@pytest.mark.full
def test_a_second_run_of_a_destructor_releases_nothing(build):
    source = build.folder / "twice.cpp"
    source.write_text("""
        #include <cleave.h>
        #include <cstdio>
        #include <memory>
        static std::shared_ptr<int> color(b) first, second color(b);
        struct Holder { std::shared_ptr<int> color(b) held = first; };
        int main(int count, char **) {
          second = first = std::make_shared<int>(1);
          Holder *holder = new Holder;
          for (int turn = 0; turn <= count; ++turn) {
            std::printf("%ld ", cleave_declassify(first.use_count()));
            holder->~Holder();
          }
          std::printf("%ld", cleave_declassify(first.use_count()));
        }
    """)
    assert outcome(run(build.partitioned(source))) == (0, "3 2 2")


def test_c_and_cxx_share_a_struct_and_its_twins(build, cleave):
    shared = "#include <cleave.h>\nstruct account { int id; long color(b) n; };\n"
    (build.folder / "half.c").write_text(
        shared + "struct account doubled(struct account a) { a.n *= 2; return a; }"
    )
    source = build.folder / "main.cpp"
    source.write_text(
        shared + 'extern "C" account doubled(account);\n'
        "int main() { return cleave_declassify(doubled({1, 21}).n); }"
    )
    assert cleave("cc", "-c", "half.c", cwd=build.folder).returncode == 0
    assert run(build.partitioned(source, build.folder / "half.o")).returncode == 42
