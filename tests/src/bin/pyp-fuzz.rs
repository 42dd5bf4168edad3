//! The fuzzer's long mode.

use std::process::ExitCode;
use std::thread::available_parallelism;
use std::time::Instant;

use lexopt::prelude::*;
use pyp_tests::fuzz::{Campaign, Family};

const HELP: &str = "\
Runs generated loop programs in pyp's interpreter and in its other tiers, and compares what they print.

usage: pyp-fuzz [options]

  --programs N     how many programs to run (default 10000)
  --seed S         which programs (default: a random seed)
  --jobs N         processes at a time (default: one for each core)
  --all            run each program in every configuration, not in one
  --nests          generate only nests for the dependence analysis, not one program in three
  --recursion      generate only recursive programs, not one program in six
  --cpython PATH   also compare a fifth of the programs with this CPython 3.14, which needs NumPy (with --all, every one)
  --keep-going     do not stop at the first failure
  --out DIR        where to save shrunk failures (default target/fuzz)
  --show INDEX     print one program of this seed, and run nothing

It tests the pyp beside it, or the one that PYP_UNDER_TEST names.";

fn main() -> ExitCode {
    match parse() {
        Ok(Request::Help) => println!("{HELP}"),
        Ok(Request::Show(campaign, index)) => print!("{}", campaign.program(index).1),
        Ok(Request::Run(campaign)) => return run(&campaign),
        Err(error) => {
            eprintln!("pyp-fuzz: {error}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

enum Request {
    Help,
    Show(Campaign, usize),
    Run(Campaign),
}

fn run(campaign: &Campaign) -> ExitCode {
    println!("seed {}", campaign.seed);
    let start = Instant::now();
    let summary = campaign.run(|so_far| {
        if so_far.programs.is_multiple_of(5000) && so_far.programs < campaign.programs {
            println!("{:.0?}: {so_far}", start.elapsed());
        }
    });
    println!("{:.0?}: {summary}", start.elapsed());
    if summary.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn parse() -> Result<Request, lexopt::Error> {
    let mut campaign = Campaign {
        programs: 10_000,
        seed: fastrand::u32(..),
        jobs: available_parallelism().map_or(1, usize::from),
        all_setups: false,
        only: None,
        keep_going: false,
        cpython: None,
        out: "target/fuzz".into(),
    };
    let mut show = None;
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("programs") => campaign.programs = parser.value()?.parse()?,
            Long("seed") => campaign.seed = parser.value()?.parse()?,
            Long("jobs") => campaign.jobs = parser.value()?.parse::<std::num::NonZeroUsize>()?.get(),
            Long("all") => campaign.all_setups = true,
            Long("nests") => campaign.only = Some(Family::Nests),
            Long("recursion") => campaign.only = Some(Family::Recursion),
            Long("cpython") => campaign.cpython = Some(parser.value()?.into()),
            Long("keep-going") => campaign.keep_going = true,
            Long("out") => campaign.out = parser.value()?.into(),
            Long("show") => show = Some(parser.value()?.parse()?),
            Short('h') | Long("help") => return Ok(Request::Help),
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(match show {
        Some(index) => Request::Show(campaign, index),
        None => Request::Run(campaign),
    })
}
