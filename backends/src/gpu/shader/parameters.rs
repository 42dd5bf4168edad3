//! Moves to the host whatever is the same for all threads, and passes it in as uniforms.
//!
//! That takes most bounds checks off the device. Float constants are passed too: a driver that could see them would
//! drop `x + 0.0` or fold `x * 0.0`.

use pyp_analyzer::cfg::reverse_postorder;
use pyp_analyzer::dependence::Memory;
use pyp_analyzer::grid::Evaluator;
use pyp_analyzer::ir::{Class, Func, Op, Ty, Value};
use rustc_hash::FxHashSet;

use super::bindings::{Bindings, Source};
use super::{Failure, Places};

pub struct Parameters {
    /// The instructions that the host runs, in order and as a set.
    steps: Vec<Value>,
    on_host: FxHashSet<Value>,
    /// The values that the shader is given. A column comes with its binding, unless it is that of the rows.
    pub fields: Vec<(Value, Option<usize>)>,
}

impl Parameters {
    pub fn of(func: &Func, bindings: &Bindings, rows: Class) -> Self {
        let mut this = Self { steps: Vec::new(), on_host: FxHashSet::default(), fields: Vec::new() };
        let binding = |value: Value| match func[value].op {
            Op::Column(class, column) => bindings.position(class, column, func[func[value].args[0]].op),
            _ => None,
        };
        for block in reverse_postorder(func) {
            let (data, mut used) = (&func.blocks[block], Vec::new());
            for &value in &data.insts {
                let inst = &func[value];
                let can_move = match inst.op {
                    Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Len(_) => true,
                    Op::Column(class, _) => {
                        class == rows
                            || binding(value).is_some_and(|it| matches!(bindings.all[it].source, Source::Argument(_)))
                    }
                    Op::Guard(_) => block == Func::ENTRY,
                    _ => false,
                };
                if can_move && inst.args.iter().all(|&arg| this.is_known(func, arg)) {
                    this.steps.push(value);
                    this.on_host.insert(value);
                } else {
                    used.extend(&inst.args);
                }
            }
            for &value in used.iter().chain(data.end.values()) {
                let is_literal = func.constant(value).is_some() && func[value].ty != Ty::Float;
                if !is_literal && this.is_known(func, value) && this.position(value).is_none() {
                    this.fields.push((value, binding(value)));
                }
            }
        }
        this
    }

    pub fn is_known(&self, func: &Func, value: Value) -> bool {
        matches!(func[value].op, Op::Const(_) | Op::Input(_)) || self.on_host.contains(&value)
    }

    pub fn position(&self, value: Value) -> Option<usize> {
        self.fields.iter().position(|field| field.0 == value)
    }

    /// Adds a word for each field.
    pub fn append(
        &self,
        func: &Func,
        inputs: &[u64],
        memory: &impl Memory,
        places: &impl Places,
        words: &mut Vec<u64>,
    ) -> Result<(), Failure> {
        let mut host = Evaluator::new(func, inputs, memory);
        for &step in &self.steps {
            match func[step].op {
                Op::Guard(_) if host.get(func[step].args[0]) != Some(1) => return Err(Failure::Guard),
                _ => host.step(step),
            }
        }
        words.extend(self.fields.iter().map(|&(value, binding)| {
            let word = host.get(value).expect("it depends on the inputs alone");
            match func[value].op {
                Op::Column(..) => binding.map_or(0, |binding| places.first(binding).cast_unsigned()),
                _ if func[value].ty == Ty::Ref => places.number(word).into(),
                _ => word,
            }
        }));
        Ok(())
    }
}
