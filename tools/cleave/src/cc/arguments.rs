//! The command line of `cc`. Its grammar predates option parsers: order matters, and values are
//! joined, separate or both. Options that mean nothing to Cleave pass through to clang.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::response_files;
use crate::settings::Settings;
use crate::toolchain;

const MAX_COLOR_LENGTH: usize = 63;

/// clang's options whose value can be the next argument.
const TAKE_A_VALUE: &str = "-A -B -D -I -L -MF -MJ -MQ -MT -T -U -Xassembler -Xclang \
    -Xpreprocessor -e -idirafter -imacros -include -iprefix -iquote -isysroot -isystem \
    -iwithprefix -iwithprefixbefore -mllvm -rpath -target -u -z --param --sysroot";

/// Prefixes of options that need a run-time library, or system calls, inside enclaves.
const INSTRUMENTATION: &str = "-fsanitize= -fsanitize-coverage= --coverage -coverage \
    -ftest-coverage -fcoverage-mapping -fprofile-arcs -fprofile-generate -fprofile-instr-generate \
    -fcs-profile-generate -finstrument-function -fxray-instrument -fmemory-profile -pg";

const QUERIES: &str = "--version -dumpversion -dumpmachine -print- --print-";

const OTHER_LANGUAGES: &str = "m mm M cu cppm ixx";

/// The command that this one stands in for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Driver {
    #[default]
    Cc,
    /// It reads `.c` files as C++, and links the C++ library.
    Cxx,
}

/// How far to go. The earliest that is asked for wins.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Stage {
    Help,
    Query,
    Preprocess,
    Syntax,
    Assembly,
    Object,
    #[default]
    Link,
}

/// Values of `-O`, from slowest code to fastest.
pub const LEVELS: [&str; 6] = ["-O0", "-O1", "-Oz", "-Os", "-O2", "-O3"];

/// What an object remembers of its command line, since link commands often say neither.
#[derive(Clone, Copy, Default)]
pub struct Codegen {
    /// An index into `LEVELS`.
    pub level: u8,
    pub debug_info: bool,
    /// A link that forgot `--whole` would otherwise make a program with no enclave.
    pub whole: bool,
}

impl Codegen {
    pub fn level_option(self) -> &'static str {
        LEVELS[usize::from(self.level)]
    }
}

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    /// As `-x` spells it.
    pub language: &'static str,
}

impl Source {
    pub fn is_assembly(&self) -> bool {
        self.language.starts_with("assembler")
    }

    pub fn is_header(&self) -> bool {
        self.language.ends_with("-header")
    }

    pub fn object_name(&self) -> PathBuf {
        Path::new(self.path.file_name().unwrap_or_default()).with_extension("o")
    }
}

/// The arguments whose order matters to a linker.
#[derive(Clone)]
pub enum Input {
    Source(Source),
    File(PathBuf),
    Library(String),
    LinkerOption(String),
}

/// Where to write the diagnostics for a code scanner.
pub enum Sarif {
    BesideOutput,
    At(PathBuf),
}

#[derive(Default)]
pub struct Invocation {
    pub driver: Driver,
    pub stage: Stage,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    /// For clang, at every step that reads the user's files.
    pub options: Vec<String>,
    pub codegen: Codegen,
    pub relaxed: bool,
    pub settings: Option<PathBuf>,
    /// In place of those in any file.
    pub fixed_settings: Option<Vec<Settings>>,
    /// The host runtime's function that stands for `main`, if the program has no host code.
    pub host_main: Option<&'static str>,
    /// The color of every C and C++ source.
    pub color: Option<String>,
    /// The enclave, written by hand, that all the inputs are gathered into.
    pub enclave: Option<String>,
    /// The plan of enclaves that another language's front end has compiled.
    pub guests: Option<PathBuf>,
    /// Debuggers may enter the enclaves.
    pub debug: bool,
    pub lvi: bool,
    pub key: Option<PathBuf>,
    /// 0 for a development build.
    pub security_version: u16,
    is_release: bool,
    pub sarif: Option<Sarif>,
    language: Option<&'static str>,
}

impl Invocation {
    pub fn parse(driver: Driver, arguments: Vec<String>) -> Result<Self> {
        let mut invocation = Self {
            driver,
            ..Self::default()
        };
        let mut rest = response_files::expand(arguments)?.into_iter();
        while let Some(argument) = rest.next() {
            let value = || {
                let missing = || format!("{argument} needs a value after it");
                rest.next().with_context(missing)
            };
            invocation.take(&argument, value)?;
        }
        let is_option = |input: &Input| matches!(input, Input::LinkerOption(_));
        if invocation.inputs.iter().all(is_option) && invocation.stage != Stage::Help {
            let asks = invocation.has("-v") || !invocation.inputs.is_empty();
            ensure!(asks || invocation.stage == Stage::Query, "no input files");
            invocation.stage = Stage::Query;
        }
        if invocation.tells_linker(&["--version"]) {
            invocation.stop_at(Stage::Query);
        }
        ensure!(
            !invocation.codegen.whole || invocation.color.is_none(),
            "--whole puts everything in one enclave, so --color has no place beside it; remove one"
        );
        ensure!(
            invocation.enclave.is_none()
                || !invocation.codegen.whole
                    && invocation.color.is_none()
                    && invocation.stage != Stage::Assembly,
            "--enclave makes an object that is all one enclave; remove --whole, --color or -S"
        );
        let is_versioned = invocation.security_version != 0;
        ensure!(
            !invocation.is_release || invocation.key.is_some() && is_versioned && !invocation.debug,
            "--release needs --key=FILE and --security-version=NUMBER, and no --debug; `cleave keygen` makes a key"
        );
        ensure!(
            invocation.is_release || !is_versioned,
            "only a release has a security version; add --release"
        );
        Ok(invocation)
    }

    /// clang, as the driver that knows which libraries to link.
    pub fn clang(&self) -> Command {
        let mut clang = toolchain::clang();
        clang.args((self.driver == Driver::Cxx).then_some("--driver-mode=g++"));
        clang
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.iter().any(|given| given == option)
    }

    pub fn has_prefix(&self, prefixes: &str) -> bool {
        self.options.iter().any(|o| starts_with_any(o, prefixes))
    }

    pub fn choice_of_gcc(&self) -> Vec<&str> {
        let options = self.options.iter().map(String::as_str);
        options.filter(|it| it.starts_with("--gcc-")).collect()
    }

    pub fn tells_linker(&self, options: &[&str]) -> bool {
        self.inputs.iter().any(|input| input.is_one_of(options))
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source(source) => Some(source),
            _ => None,
        })
    }

    pub fn mode(&self) -> &'static str {
        if self.relaxed { "relaxed" } else { "hardened" }
    }

    fn take(&mut self, argument: &str, mut next: impl FnMut() -> Result<String>) -> Result<()> {
        if argument == "-" || !argument.starts_with('-') {
            return self.take_file(argument);
        }
        refuse_unsupported(argument)?;
        let mut value_after = |name: &str| match &argument[name.len()..] {
            "" => next(),
            joined => Ok(joined.to_owned()),
        };
        let is = |name| argument == name;
        let has_value = |name| argument.split('=').next() == Some(name);
        let begins = |prefixes| starts_with_any(argument, prefixes);

        match argument {
            "--help" => self.stop_at(Stage::Help),
            "-c" => self.stop_at(Stage::Object),
            "-S" => self.pass_and_stop_at(argument, Stage::Assembly),
            "-fsyntax-only" => self.pass_and_stop_at(argument, Stage::Syntax),
            "-E" | "-M" | "-MM" => self.pass_and_stop_at(argument, Stage::Preprocess),
            _ if begins(QUERIES) => self.pass_and_stop_at(argument, Stage::Query),

            _ if has_value("--mode") => self.choose_mode(&value_of(argument, next)?)?,
            _ if has_value("--settings") => self.settings = Some(value_of(argument, next)?.into()),
            _ if has_value("--color") => self.choose_color(&value_of(argument, next)?)?,
            _ if has_value("--enclave") => {
                self.enclave = Some(enclave_name(&value_of(argument, next)?, "--enclave")?)
            }
            _ if has_value("--guests") => self.guests = Some(value_of(argument, next)?.into()),
            _ if has_value("--key") => self.key = Some(value_of(argument, next)?.into()),
            _ if has_value("--security-version") => {
                self.security_version = security_version(&value_of(argument, next)?)?
            }
            "--release" => self.is_release = true,
            "--whole" => self.codegen.whole = true,
            "--debug" => self.debug = true,
            "--lvi" => self.lvi = true,
            "--sarif" => self.sarif = Some(Sarif::BesideOutput),
            _ if begins("--sarif=") => {
                self.sarif = Some(Sarif::At(argument["--sarif=".len()..].into()));
            }

            _ if begins("-o") => self.output = Some(value_after("-o")?.into()),
            _ if begins("-x") => self.language = language_named(&value_after("-x")?)?,
            _ if begins("-O") => self.choose_level(argument)?,
            _ if begins("-g") => self.choose_debug_info(argument),

            _ if begins("-l") => self.inputs.push(Input::Library(value_after("-l")?)),
            "-Xlinker" => self.inputs.push(Input::LinkerOption(next()?)),
            "-s" => self.inputs.push(Input::LinkerOption("-s".into())),
            "-rdynamic" => self.inputs.push(Input::LinkerOption("-E".into())),
            _ if begins("-Wl,") => {
                let options = argument.split(',').skip(1).map(str::to_owned);
                self.inputs.extend(options.map(Input::LinkerOption));
            }

            // The link is always whole-program, and always lld's.
            _ if begins("-flto -fuse-ld= -fuse-linker-plugin") || is("-ffat-lto-objects") => {}
            _ if TAKE_A_VALUE.split(' ').any(is) => {
                self.options.extend([argument.to_owned(), next()?]);
            }
            _ => self.options.push(argument.to_owned()),
        }
        Ok(())
    }

    fn take_file(&mut self, name: &str) -> Result<()> {
        let path = PathBuf::from(name);
        let extension = path.extension().and_then(|text| text.to_str());
        let is_cxx = self.driver == Driver::Cxx;
        let language = match (self.language, extension.unwrap_or_default()) {
            (Some(chosen), _) => chosen,
            (None, "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CPP") => "c++",
            (None, "ii") => "c++-cpp-output",
            (None, "hh" | "hpp" | "hxx" | "h++" | "H") => "c++-header",
            (None, "c") if is_cxx => "c++",
            (None, "i") if is_cxx => "c++-cpp-output",
            (None, "h") if is_cxx => "c++-header",
            (None, "c") => "c",
            (None, "i") => "cpp-output",
            (None, "h") => "c-header",
            (None, "s") => "assembler",
            (None, "S" | "sx") => "assembler-with-cpp",
            (None, _) if name == "-" => "c",
            (None, extension) if OTHER_LANGUAGES.split(' ').any(|other| other == extension) => {
                bail!("{name} is not C or C++; {COMPILE_ELSEWHERE}")
            }
            (None, _) => {
                self.inputs.push(Input::File(path));
                return Ok(());
            }
        };
        self.inputs.push(Input::Source(Source { path, language }));
        Ok(())
    }

    fn stop_at(&mut self, stage: Stage) {
        self.stage = self.stage.min(stage);
    }

    fn pass_and_stop_at(&mut self, option: &str, stage: Stage) {
        self.options.push(option.to_owned());
        self.stop_at(stage);
    }

    fn choose_mode(&mut self, mode: &str) -> Result<()> {
        ensure!(
            matches!(mode, "hardened" | "relaxed"),
            "there is no mode \"{mode}\"; use --mode=hardened or --mode=relaxed"
        );
        self.relaxed = mode == "relaxed";
        Ok(())
    }

    fn choose_color(&mut self, name: &str) -> Result<()> {
        let name = &enclave_name(name, "--color")?;
        let first = self.color.get_or_insert_with(|| name.to_owned());
        ensure!(
            first == name,
            "--color gives both {first} and {name}, but a file has one color; \
             compile each library with a command of its own"
        );
        Ok(())
    }

    fn choose_level(&mut self, option: &str) -> Result<()> {
        let level = match &option["-O".len()..] {
            "" | "g" => "-O1",
            "fast" => {
                self.options.push("-ffast-math".into());
                "-O3"
            }
            number if number.parse().is_ok_and(|number: u32| number > 3) => "-O3",
            _ => option,
        };
        let index = LEVELS.iter().position(|known| *known == level);
        let unknown = || format!("{option} is not a level; use one of {}", LEVELS.join(" "));
        self.codegen.level = index.with_context(unknown)?.try_into()?;
        Ok(())
    }

    /// The checker needs full debug info, so options that thin it out or move it are dropped.
    fn choose_debug_info(&mut self, option: &str) {
        if starts_with_any(option, "-gdwarf-") {
            self.options.push(option.to_owned());
        }
        if matches!(option, "-g0" | "-ggdb0") {
            self.codegen.debug_info = false;
        } else if option == "-g" || starts_with_any(option, "-g1 -g2 -g3 -ggdb -gdwarf -gline-") {
            self.codegen.debug_info = true;
        }
    }
}

impl Input {
    pub fn is_one_of(&self, linker_options: &[&str]) -> bool {
        matches!(self, Self::LinkerOption(option) if linker_options.contains(&option.as_str()))
    }
}

/// That of `--name=value` or `--name value`.
fn value_of(option: &str, next: impl FnOnce() -> Result<String>) -> Result<String> {
    option
        .split_once('=')
        .map_or_else(next, |(_, value)| Ok(value.into()))
}

fn security_version(text: &str) -> Result<u16> {
    let version = text.parse().ok().filter(|&version| version > 0);
    version.with_context(|| {
        format!("\"{text}\" is not a security version; give a number from 1 to 65535")
    })
}

pub fn is_enclave_name(name: &str) -> bool {
    let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_identifier && name.len() <= MAX_COLOR_LENGTH && name != "host"
}

fn enclave_name(name: &str, option: &str) -> Result<String> {
    ensure!(
        is_enclave_name(name),
        "\"{name}\" cannot name an enclave; give {option} an ASCII identifier of up to \
         {MAX_COLOR_LENGTH} characters, other than `host`"
    );
    Ok(name.to_owned())
}

const COMPILE_ELSEWHERE: &str =
    "compile it with its own compiler, and link the object with `cleave cc` as host code";

fn starts_with_any(text: &str, prefixes: &str) -> bool {
    prefixes.split(' ').any(|prefix| text.starts_with(prefix))
}

fn language_named(name: &str) -> Result<Option<&'static str>> {
    let known = "c cpp-output c-header c++ c++-cpp-output c++-header assembler assembler-with-cpp";
    let language = known.split(' ').find(|known| *known == name);
    ensure!(
        language.is_some() || name == "none",
        "-x {name} is not C or C++; {COMPILE_ELSEWHERE}"
    );
    Ok(language)
}

fn refuse_unsupported(option: &str) -> Result<()> {
    let reason = match option {
        _ if starts_with_any(option, INSTRUMENTATION) => {
            "sanitizers, coverage and profiling would carry secrets out of enclaves; \
             use it on a plain build of the same source"
        }
        "-m16" | "-m32" | "-mx32" => "Cleave builds for x86-64 only; remove it",
        "-stdlib=libc++" => "the C++ library of enclaves is libstdc++; remove it",
        "-fopenmp" => "enclaves have no OpenMP runtime; remove it",
        "-emit-llvm" | "-include-pch" | "-fmodules" | "-###" => {
            "it bypasses the steps that check colors; remove it"
        }
        _ => return Ok(()),
    };
    bail!("{option} is not supported: {reason}")
}
