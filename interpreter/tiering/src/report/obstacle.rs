//! What keeps a loop in order, in the program's own terms: the cause, the bound that it sets, and what might remove it.

use pyp_analyzer::dependence::{Kind, Witness};
use pyp_analyzer::kernel::Refusal;
use pyp_lifter::{Doubt, HostOp};

use super::source::{Label, Place, Sources};

#[derive(Clone, Debug)]
pub enum Obstacle {
    /// `places` are those of the earlier and the later access. `share` is the part of an iteration's work that lies
    /// between the load and the store, and `is_nested` says that they are in an inner loop.
    Elements {
        witness: Witness,
        places: [Option<Place>; 2],
        share: Option<f64>,
        /// It follows from the subscripts, and is not an accident of some data.
        is_regular: bool,
        is_nested: bool,
    },
    /// See [`pyp_analyzer::chains::Recurrence`].
    Variable {
        name: Option<&'static str>,
        is_attribute: bool,
        used: Option<Place>,
        computed: Option<Place>,
        always: bool,
        share: Option<f64>,
    },
    Host {
        op: HostOp,
        place: Option<Place>,
    },
    /// Compiled code handed back here.
    Interpreted {
        doubt: Doubt,
        place: Option<Place>,
    },
    Resizes(Place),
    UnknownTarget(Place),
    /// Nothing more is known.
    Refused(Refusal),
}

/// Words things for one loop.
#[derive(Clone, Copy)]
pub struct Voice<'a> {
    pub label: &'a Label,
    pub sources: &'a Sources,
}

impl Obstacle {
    /// A clause that can follow "because".
    pub fn cause(&self, voice: Voice<'_>) -> String {
        match self {
            Self::Elements { witness, places: [earlier, later], .. } => voice.elements(witness, earlier, later),
            Self::Variable { name, is_attribute, used, computed, always, .. } => {
                let what = match (name, voice.quote(used)) {
                    (Some(name), _) if *is_attribute => format!("the attribute {name}"),
                    (Some(name), _) => (*name).to_owned(),
                    (None, Some(text)) => format!("a running value of {text}"),
                    (None, None) => "a value".to_owned(),
                };
                let who =
                    if *always { "the previous iteration computed" } else { "an earlier iteration may have computed" };
                format!("{} uses {what}, which {who}{}", voice.subject(used), voice.on(computed))
            }
            Self::Host { op, place } => {
                format!("{} {}{}, which only the VM can do", voice.subject(place), action(*op).0, voice.within(place))
            }
            Self::Interpreted { doubt, place } => {
                let why = if let Doubt::Host(_) = doubt { String::new() } else { format!(": {doubt}") };
                let text = voice.quote(place).map_or(String::new(), |text| format!(" for {text}"));
                format!("{} needs the interpreter{text}{why}", voice.subject(place))
            }
            Self::Resizes(place) => {
                let place = &Some(place.clone());
                let (line, within) = (voice.subject(place), voice.within(place));
                format!("{line} resizes or reorders a container{within}, and other iterations can reach it")
            }
            Self::UnknownTarget(place) => {
                let place = &Some(place.clone());
                let (line, what) = (voice.subject(place), voice.element(place));
                format!("{line} writes {what}, and which list that is in cannot be told beforehand")
            }
            Self::Refused(refusal) => refusal.to_string(),
        }
    }

    /// The most that any schedule could gain, if that can be put in a number, and why.
    pub fn bound(&self) -> Option<(Option<f64>, String)> {
        let (share, distance) = match *self {
            Self::Elements {
                witness: Witness { distance, .. },
                share: Some(_),
                is_regular: true,
                is_nested: true,
                ..
            } => {
                let steps = if distance > 1 { format!("{distance} times as many") } else { "as many".to_owned() };
                let text = "the chain runs through an inner loop, so at most about";
                return Some((None, format!("{text} {steps} iterations can overlap as that loop has steps")));
            }
            Self::Elements { witness: Witness { distance, .. }, share, is_regular: true, .. } => {
                (share?, distance.max(1))
            }
            Self::Variable { share, always: true, .. } => (share?, 1),
            _ => return None,
        };
        let bound = distance as f64 / share.max(1e-3);
        let bound = if bound < 10.0 { (bound * 10.0).round() / 10.0 } else { bound.round() };
        let whose = if distance > 1 { format!("one iteration in {distance}") } else { "every iteration".to_owned() };
        let chain = format!("the chain holds about {:.0}% of the work of {whose}", (100.0 * share).max(1.0));
        let gain =
            if bound > 1.0 { format!("be more than about {bound} times as fast") } else { "gain much".to_owned() };
        Some((Some(bound), format!("{chain}, so no schedule can {gain}")))
    }

    pub fn advice(&self, voice: Voice<'_>) -> Option<String> {
        let advice = match self {
            Self::Elements { witness, places: [earlier, later], share, .. } => match witness.kind {
                Kind::Append => "append to a new list, and join the two after the loop",
                _ if !witness.certain => {
                    "compute the subscripts into a list before the loop, where they can be inspected"
                }
                _ if let Some((one, other)) = voice.aliases(earlier, later) => {
                    return Some(format!("{one} and {other} share their elements here; if they need not, copy one"));
                }
                Kind::Flow if share.is_none() => "do the writing in a loop of its own, before the reading",
                Kind::Flow => "if the old values would do, read those and write to a second list or array",
                Kind::Anti => "read from a copy that is made before the loop",
                Kind::Output => "give each iteration elements of its own to write",
            },
            Self::Variable { name: Some(name), share: None, .. } => {
                return Some(format!("set {name} in each iteration before using it"));
            }
            Self::Variable { name: Some(name), .. } => {
                return Some(format!(
                    "compute {name} from the loop's counter, or move other work to a loop without it"
                ));
            }
            Self::Host { op, .. } => action(*op).1,
            Self::Interpreted { .. } => "move that out of the loop, or into a loop of its own",
            Self::Resizes(_) => "use a list that has its full size already, or give each iteration a new container",
            Self::UnknownTarget(_) => "reach the list by subscripts from the loop's counter, as in rows[i][j]",
            Self::Refused(Refusal::Uncounted) => "if there is a limit, count to it with `for` and leave with `break`",
            Self::Variable { .. } | Self::Refused(_) => return None,
        };
        Some(advice.to_owned())
    }
}

impl Voice<'_> {
    fn elements(self, witness: &Witness, earlier: &Option<Place>, later: &Option<Place>) -> String {
        let who = match witness.distance {
            _ if !witness.certain => "another iteration may have".to_owned(),
            0 | 1 => "the previous iteration".to_owned(),
            distance => format!("the iteration {distance} before it"),
        };
        let wrote = if witness.certain { "wrote" } else { "written" };
        let (now, then) = match witness.kind {
            Kind::Flow => ("reads", wrote),
            Kind::Anti => ("overwrites", "read"),
            Kind::Output => ("overwrites", wrote),
            Kind::Append => {
                let (line, within) = (self.subject(later), self.within(later));
                return format!(
                    "{line} looks at a list{within}, to which an earlier iteration appends{}",
                    self.on(earlier)
                );
            }
        };
        // The write that a read depends on is plain from its line, unless it goes by another name.
        let is_named = later.as_ref().is_some_and(|place| place.is_element) && self.aliases(earlier, later).is_none();
        let (text, is_plain) = (self.quote(earlier), witness.kind == Kind::Flow && is_named);
        let other = text.filter(|text| !is_plain && Some(text) != self.quote(later).as_ref());
        let joint = if earlier.as_ref().is_some_and(|place| place.is_element) { "as" } else { "in" };
        let other = other.map_or(String::new(), |text| format!(" {joint} {text}"));
        format!("{} {now} {}, which {who} {then}{}{other}", self.subject(later), self.element(later), self.on(earlier))
    }

    /// The names that two subscripts start with, if they differ.
    fn aliases(self, one: &Option<Place>, other: &Option<Place>) -> Option<(String, String)> {
        let name = |place: &Option<Place>| {
            let text = self.quote(place).filter(|_| place.as_ref().is_some_and(|place| place.is_element))?;
            Some(text.split_once('[')?.0.to_owned())
        };
        name(one).zip(name(other)).filter(|(one, other)| one != other)
    }

    fn quote(self, place: &Option<Place>) -> Option<String> {
        self.sources.quote(place.as_ref()?)
    }

    fn subject(self, place: &Option<Place>) -> String {
        place.as_ref().map_or_else(|| "an iteration".to_owned(), |place| place.line(self.label))
    }

    fn on(self, place: &Option<Place>) -> String {
        place.as_ref().map_or(String::new(), |place| format!(" on {}", place.line(self.label)))
    }

    fn within(self, place: &Option<Place>) -> String {
        self.quote(place).map_or(String::new(), |text| format!(" in {text}"))
    }

    fn element(self, place: &Option<Place>) -> String {
        let text = self.quote(place).filter(|_| place.as_ref().is_some_and(|place| place.is_element));
        text.unwrap_or_else(|| format!("an element{}", self.within(place)))
    }
}

/// What an operation of the host does, and what could take its place.
fn action(op: HostOp) -> (&'static str, &'static str) {
    use HostOp::*;
    const LISTS: &str = "keep the data in lists or arrays that hold one type of number";
    const APART: &str = "do that in a loop of its own, before or after this one";
    match op {
        GetItem | SetItem | DeleteItem => ("subscripts a dict or another object", LISTS),
        Contains => ("searches a dict, a set or another object", LISTS),
        BuildDict | BuildSet | SetAdd | SetUpdate => ("builds a dict or a set", LISTS),
        Iter | Next | Unpack(_) | Len => ("goes through a dict, a set or another object", LISTS),
        Heads | Link => ("walks or builds a chain of cons cells", LISTS),
        Append => ("appends to a list of objects", LISTS),
        GetAttribute(_) | SetAttribute(_) | Lacks(_) => ("uses an attribute of an object", LISTS),
        Format | Stringify(_) | Join => ("builds a string", "collect the numbers, and format them after the loop"),
        Draw => ("draws a random number", "draw the numbers into a list before the loop"),
        Call => ("calls a built-in", APART),
        Binary(_) | Compare(_) | Negative | Positive | Invert | Truth => {
            ("computes with a huge integer or another object", "keep integers within 64 bits, and other objects out")
        }
        _ => ("handles an object", APART),
    }
}
