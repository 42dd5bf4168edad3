//! Turns the last pass into a region: fills in the frame states, and optimises the graph.

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::ir::{Func, Op, Value};
use pyp_analyzer::{helpers, passes};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::Code;
use crate::lifter::{LiftError, Lifter};
use crate::live::Step;
use crate::region::{Region, Snapshot, Word};
use crate::state::State;
use crate::value::Val;

impl Lifter<'_> {
    pub(crate) fn finish(mut self) -> Result<Region, LiftError> {
        let classes = self.profile.classes.clone();
        self.func.classes = classes.all().map(|class| classes.columns(class)).collect();
        let records = self.records();
        if let Some(records) = &records {
            for class in
                records.fields.iter().map(|field| field.class).chain(self.profile.header).chain(self.profile.order)
            {
                self.func.classes[class].clone_from(&records.columns);
            }
        }
        drop_idle_collections(&mut self.func);
        let root = self.code(self.entry.spot.code);
        let may_hoist = |cause: u32| {
            let cause = self.causes[cause as usize];
            let lessons = if cause.in_prelude { &self.profile.lessons } else { self.lessons };
            !lessons.has(cause.spot, cause.doubt, true)
        };
        let helpers = helpers::cut_out(&mut self.func, &self.recursion.drafts, &may_hoist)?;

        let helper_codes = self.helper_codes();

        let used: FxHashSet<_> = self.func.exits.values().filter_map(|exit| exit.state).collect();
        let mut snapshots = Vec::new();
        for (id, state) in self.func.states.keys().zip(self.snapshots).filter(|(id, _)| used.contains(id)) {
            let (snapshot, values) = number_words(&self.func, state, &root);
            (self.func.states[id].snapshot, self.func.states[id].values) = (snapshots.len() as u32, values);
            snapshots.push(snapshot);
        }

        // What stays on the stack throughout, as the manager of a `with` around the loop does, is not dropped.
        self.inputs.overwritten.retain(|&path| {
            let Step::Stack(index) = self.profile.paths.step(path) else { return true };
            snapshots.iter().any(|it| it.state.frames[0].stack.get(index as usize) != Some(&Val::Entry(path)))
        });

        passes::optimise(&mut self.func, &may_hoist)?;
        Ok(Region {
            func: self.func,
            helpers,
            helper_codes,
            skeletons: self.recursion.skeletons,
            paths: self.profile.paths.clone(),
            classes,
            records,
            births: self.profile.births.clone(),
            checks: self.inputs.checks,
            inputs: self.inputs.values,
            watched: self.inputs.watched,
            overwritten: self.inputs.overwritten,
            depth: self.depth,
            snapshots,
            causes: self.causes,
            hosts: self.hosts,
            loops: self.loops,
            trail: self.trail,
        })
    }
}

/// The snapshot, and the values that the graph must save for it. The host knows constants and inputs already.
fn number_words(func: &Func, mut state: State, root: &Code) -> (Snapshot, Vec<Value>) {
    let (mut words, mut saved, mut numbers) = (Vec::new(), Vec::new(), FxHashMap::default());
    let mut number = |value: Value| {
        *numbers.entry(value).or_insert_with(|| {
            words.push(match func[value].op {
                Op::Const(bits) => Word::Constant(bits),
                Op::Input(word) => Word::Input(word),
                _ => {
                    saved.push(value);
                    Word::Saved(saved.len() as u32 - 1)
                }
            });
            Value::from_u32(words.len() as u32 - 1)
        })
    };
    state.canonicalise();
    state.visit(&mut |_, val| *val = val.map_words(&mut number));
    let in_loop = root.loops_around(state.frames[0].place()).next().is_some();
    (Snapshot { state, words, in_loop }, saved)
}

/// A loop needs to collect only if it allocates, outside any inner loop or in one.
fn drop_idle_collections(func: &mut Func) {
    let cfg = Cfg::new(func);
    for nest in &cfg.loops {
        if !nest.insts(func).any(|value| func[value].op.makes_garbage()) {
            let Func { blocks, values, .. } = func;
            blocks[nest.header].insts.retain(|&value| !matches!(values[value].op, Op::Collect(_)));
        }
    }
}
