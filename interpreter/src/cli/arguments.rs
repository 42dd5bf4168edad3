//! The grammar of the command line: options, then a program, then the program's own arguments.

use std::ffi::OsString;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use pyp::vm::vm::CheckHashPycsMode;
use pyp::{Options, Program};

use super::bench;

pub enum Request {
    Run(Arguments),
    Bench(Arguments, bench::Settings),
    Calibrate,
    Help,
    Version,
}

pub struct Arguments {
    pub program: Program,
    pub argv: Vec<OsString>,
    /// Python's one-letter switches, once for each time they were given.
    pub switches: Vec<char>,
    pub warnings: Vec<String>,
    pub x_options: Vec<(String, Option<String>)>,
    pub check_hash_based_pycs: CheckHashPycsMode,
    pub own_options: Vec<(String, OsString)>,
}

const SWITCHES: &str = "bBdEiIOPqRsStuvx";

pub fn parse() -> Result<Request, lexopt::Error> {
    let mut parser = Parser::from_env();
    // `-c=1` is the code `=1`, not the code `1`.
    parser.set_short_equals(false);
    let mut arguments = Arguments {
        program: Program::Stdin,
        argv: Vec::new(),
        switches: Vec::new(),
        warnings: Vec::new(),
        x_options: Vec::new(),
        check_hash_based_pycs: CheckHashPycsMode::default(),
        own_options: Vec::new(),
    };
    let (mut is_bench, mut settings, mut needs_bench) = (false, bench::Settings::default(), None);
    let (program, name) = loop {
        let Some(argument) = parser.next()? else { break (Program::Stdin, OsString::new()) };
        match argument {
            Short('c') => break (Program::Code(parser.value()?), "-c".into()),
            Short('m') => break (Program::Module(parser.value()?), "-m".into()),
            Value(name) if name == "-" => break (Program::Stdin, name),
            Value(name) if arguments.has('x') => break (Program::FileAfterFirstLine(name.clone().into()), name),
            Value(name) => break (Program::File(name.clone().into()), name),
            Short('h' | '?') | Long("help" | "help-all" | "help-env" | "help-xoptions") => return Ok(Request::Help),
            Long("calibrate") => return Ok(Request::Calibrate),
            Short('V') | Long("version") => return Ok(Request::Version),
            Short('W') => arguments.warnings.push(parser.value()?.string()?),
            Short('X') => {
                let option = parser.value()?.string()?;
                let (name, value) =
                    option.split_once('=').map_or((&*option, None), |(name, value)| (name, Some(value)));
                arguments.x_options.push((name.to_owned(), value.map(str::to_owned)));
            }
            Short(letter) if SWITCHES.contains(letter) => arguments.switches.push(letter),
            Long("check-hash-based-pycs") => {
                let mode = parser.value()?.parse();
                arguments.check_hash_based_pycs =
                    mode.map_err(|_| "--check-hash-based-pycs: expected default, always or never")?;
            }
            Long("bench") => is_bench = true,
            Long(name) if bench::Settings::NAMES.contains(&name) => {
                settings.set(needs_bench.insert(name.to_owned()), &mut parser)?;
            }
            Long(name) if Options::NAMES.contains(&name) => {
                let name = name.to_owned();
                let value = if Options::is_switch(&name) {
                    parser.optional_value().unwrap_or("1".into())
                } else {
                    parser.value()?
                };
                arguments.own_options.push((name, value));
            }
            _ => return Err(argument.unexpected()),
        }
    };
    arguments.program = program;
    arguments.argv = std::iter::once(name).chain(parser.raw_args()?).collect();
    match needs_bench {
        _ if is_bench => Ok(Request::Bench(arguments, settings)),
        Some(name) => Err(format!("--{name} needs --bench").into()),
        None => Ok(Request::Run(arguments)),
    }
}

impl Arguments {
    pub fn has(&self, switch: char) -> bool {
        self.switches.contains(&switch)
    }

    pub fn count(&self, switch: char) -> u8 {
        self.switches.iter().filter(|&&given| given == switch).count().try_into().unwrap_or(u8::MAX)
    }

    /// `Some(None)` for `-X name`, and `Some(Some(value))` for `-X name=value`.
    pub fn x_option(&self, name: &str) -> Option<Option<&str>> {
        self.x_options.iter().find(|(given, _)| given == name).map(|(_, value)| value.as_deref())
    }

    pub fn ignores_environment(&self) -> bool {
        self.has('E') || self.has('I')
    }

    /// An environment variable, unless it is empty or the switches say to ignore it.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name).filter(|value| !value.is_empty() && !self.ignores_environment())
    }
}
