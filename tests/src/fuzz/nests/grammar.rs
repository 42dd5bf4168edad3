//! Grammars of Python text, and random expansions of them.
//!
//! ```text
//! index = i ; i + 1          two choices
//! store * 3 = a[{index}] = 0 one that is three times as likely, with a hole
//! load if numpy = t[i, 0]    one that only programs with this trait have
//! nest =                     one of several lines
//!     for i in range(n):
//!         a[{=index}] += 1   a hole that is filled alike throughout a program
//! ```

use std::collections::HashMap;

use fastrand::Rng;

pub struct Grammar(HashMap<&'static str, Vec<Choice>>);

struct Choice {
    weight: usize,
    traits: Vec<&'static str>,
    text: String,
}

pub struct Expansion {
    grammar: &'static Grammar,
    rng: Rng,
    traits: Vec<&'static str>,
    fixed: HashMap<String, String>,
}

impl Grammar {
    pub fn parse(texts: &[&'static str]) -> Self {
        let mut rules: HashMap<_, Vec<Choice>> = HashMap::new();
        let lines = texts.iter().flat_map(|text| text.lines());
        let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
        while let Some(line) = lines.next() {
            let (head, choices) = line.split_once(" =").unwrap_or_else(|| panic!("`{line}` is no rule"));
            let (head, traits) = head.split_once(" if ").unwrap_or((head, ""));
            let (name, weight) = head.split_once(" * ").unwrap_or((head, "1"));
            let block: Vec<_> =
                std::iter::from_fn(|| lines.next_if(|it| it.starts_with("    "))).map(|it| &it[4..]).collect();
            let texts = match choices {
                "" => vec![block.join("\n")],
                _ => choices.split(" ; ").map(|text| text.trim().to_owned()).collect(),
            };
            let weight = weight.parse().expect("a weight");
            let choice = |text| Choice { weight, traits: traits.split_whitespace().collect(), text };
            rules.entry(name).or_default().extend(texts.into_iter().map(choice));
        }
        Self(rules)
    }
}

impl Expansion {
    pub fn new(grammar: &'static Grammar, rng: Rng, traits: Vec<&'static str>) -> Self {
        Self { grammar, rng, traits, fixed: HashMap::new() }
    }

    /// Says what fills the hole `{=name}`.
    pub fn fix(&mut self, name: &str, text: String) {
        self.fixed.insert(name.to_owned(), text);
    }

    /// One of the rule's choices, with its holes filled.
    pub fn of(&mut self, name: &str) -> String {
        let choices = self.grammar.0.get(name).unwrap_or_else(|| panic!("there is no rule `{name}`"));
        let open = choices.iter().filter(|choice| choice.traits.iter().all(|it| self.traits.contains(it)));
        let open: Vec<_> = open.flat_map(|choice| std::iter::repeat_n(choice, choice.weight)).collect();
        let choice = self.rng.choice(open).unwrap_or_else(|| panic!("`{name}` has no choice for {:?}", self.traits));
        let lines: Vec<_> = choice.text.lines().map(|line| self.fill(line)).collect();
        lines.join("\n")
    }

    fn fill(&mut self, line: &str) -> String {
        let next_line = format!("\n{}", &line[..line.len() - line.trim_start().len()]);
        let (mut filled, mut rest) = (String::new(), line);
        while let Some((before, hole)) = rest.split_once('{') {
            let (hole, after) = hole.split_once('}').expect("a hole ends");
            let text = match hole.strip_prefix('=') {
                Some(name) => self.fixed.get(name).cloned().unwrap_or_else(|| {
                    let text = self.of(name);
                    self.fix(name, text.clone());
                    text
                }),
                None => self.of(hole),
            };
            filled += before;
            filled += &text.trim_end().replace('\n', &next_line);
            rest = after;
        }
        filled + rest
    }
}
