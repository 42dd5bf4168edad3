//! Writes one random program for the dependence analysis: a nest whose iterations may or may not meet.
//!
//! Its values are ordinary and each one that is read reaches the output, so the only question is who touches what.
//! The code comes from the grammars beside this file, as does that of the recursive programs.

mod grammar;

use std::sync::LazyLock;

use fastrand::Rng;

use super::generate::mentions;
use grammar::{Expansion, Grammar};

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::parse(&[include_str!("loops.txt"), include_str!("data.txt")]));

/// Each is defined by the rule `define_NAME` if the code after it mentions it.
#[rustfmt::skip]
const HELPERS: &[&str] = &["Body", "at", "heavy", "power", "digits", "even", "walk", "put", "relax", "median"];
const CONTAINERS: &[&str] =
    &["a", "b", "c", "f", "t", "u", "cube", "p", "ptr", "col", "counts", "scratch", "bodies", "out"];
const SCALARS: &[&str] = &["i", "s", "v", "w", "total", "amount", "best", "where", "last", "cursor"];

static RECURSION: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::parse(&[include_str!("recursion.txt"), include_str!("data.txt")]));
const RECURSION_HELPERS: &[&str] = &["heavy", "tick", "fib", "gcd", "climb", "by_loop", "from_left", "from_right"];

/// Linear and tree recursion, divide and conquer, backtracking and folds, with errors and effects here and there.
pub fn recursive_program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let traits = vec![if rng.f64() < 0.6 { "int" } else { "float" }];
    let mut expansion = Expansion::new(&RECURSION, rng, traits);
    let family = expansion.of("family");
    let used = RECURSION_HELPERS.iter().filter(|name| mentions(&[&family], name));
    let helpers = used.map(|name| expansion.of(&format!("define_{name}")) + "\n").collect();
    expansion.fix("helpers", helpers);
    expansion.fix("family", family);
    expansion.of("recursive") + "\n"
}

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let traits = vec![
        if rng.f64() < 0.4 { "int" } else { "float" },
        if rng.f64() < 0.35 { "numpy" } else { "lists" },
        if rng.f64() < 0.4 { "square" } else { "tall" },
    ];
    // NumPy takes `t[i][j]` too.
    let commas = traits.contains(&"numpy") && rng.f64() < 0.85;
    let mut expansion = Expansion::new(&GRAMMAR, rng, traits);
    let mut nest = expansion.of("nest");
    if commas {
        nest = nest.replace("][", ", ");
    }
    let used = |names: &[&'static str], code: &str| -> Vec<_> {
        names.iter().copied().filter(|name| mentions(&[code], name)).collect()
    };
    let (containers, scalars) = (used(CONTAINERS, &nest), used(SCALARS, &nest));
    let mut define =
        |names: &[&str]| names.iter().map(|name| expansion.of(&format!("define_{name}")) + "\n").collect::<String>();
    let (data, variables) = (define(&containers), define(&scalars));
    let helpers = define(&used(HELPERS, &format!("{data}{nest}")));

    // A change between two calls must be to something that exists.
    let is_defined = |change: &String| used(CONTAINERS, change).iter().all(|name| containers.contains(name));
    let change = std::iter::repeat_with(|| expansion.of("change")).find(is_defined).expect("an endless search");
    expansion.fix("nest", format!("{variables}{nest}"));
    expansion.fix("change", change);
    expansion.fix("data", format!("{helpers}{data}"));
    expansion.fix("parameters", [&containers[..], &["n", "m", "k"]].concat().join(", "));
    expansion.fix("results", scalars.join(", "));
    expansion.of("program") + "\n"
}
