//! The IR as text. Values, blocks and states are renumbered in order, so that dumps are stable.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::{End, Exit, Func, Op, State, Ty, Value};
use crate::cfg::reverse_postorder;

impl Display for Func {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let order = reverse_postorder(self);
        let blocks: FxHashMap<_, _> = order.iter().zip(0..).collect();
        let defined = order.iter().flat_map(|&block| self.blocks[block].params.iter().chain(&self.blocks[block].insts));
        let numbers = defined.copied().filter(|&value| self[value].ty != Ty::Unit).zip(0..).collect();
        let mut printer = Printer { func: self, numbers, states: FxHashMap::default() };

        for block in &order {
            let data = &self.blocks[*block];
            let params: Vec<_> = data.params.iter().map(|&param| printer.definition(param)).collect();
            writeln!(f, "b{}{}:", blocks[block], in_brackets(&params.join(", ")))?;
            for &value in &data.insts {
                printer.inst(f, value)?;
            }
            let values = printer.list(data.end.values());
            let end = match &data.end {
                End::Open => "open".to_owned(),
                End::Jump(target, _) => format!("jump b{}{}", blocks[target], in_brackets(&values)),
                End::Branch(_, yes, no) => format!("branch {values}, b{}, b{}", blocks[yes], blocks[no]),
                End::Exit(exit) => printer.exit(f, *exit)?,
                End::Return(_) => format!("return {values}"),
            };
            writeln!(f, "  {}", end.trim_end())?;
        }
        Ok(())
    }
}

struct Printer<'a> {
    func: &'a Func,
    numbers: FxHashMap<Value, usize>,
    states: FxHashMap<State, usize>,
}

impl Printer<'_> {
    fn inst(&mut self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let inst = &self.func[value];
        let tail = match (inst.op, inst.op.exit()) {
            (_, Some(exit)) => format!(" else {}", self.exit(f, exit)?),
            (Op::Collect(state), _) => format!(" {}", self.state(f, state)?),
            _ => String::new(),
        };
        let head = if inst.ty == Ty::Unit { String::new() } else { format!("{} = ", self.definition(value)) };
        let body = format!("{} {}", name(inst.op), self.list(&inst.args));
        writeln!(f, "  {head}{}{tail}", body.trim_end())
    }

    fn exit(&mut self, f: &mut Formatter<'_>, exit: Exit) -> Result<String, fmt::Error> {
        Ok(match self.func.exits[exit].state {
            Some(state) => format!("exit {}", self.state(f, state)?),
            None => "fail".to_owned(),
        })
    }

    /// Names a state, and prints it first if this is its first use.
    fn state(&mut self, f: &mut Formatter<'_>, state: State) -> Result<String, fmt::Error> {
        if !self.states.contains_key(&state) {
            writeln!(f, "  s{} = state({})", self.states.len(), self.list(&self.func.states[state].values))?;
            self.states.insert(state, self.states.len());
        }
        Ok(format!("s{}", self.states[&state]))
    }

    fn definition(&self, value: Value) -> String {
        let inst = &self.func[value];
        format!("{}: {}{}", self.value(value), inst.ty, if inst.wide { "[]" } else { "" })
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, value: Value) -> String {
        match (self.func[value].op, self.func[value].ty) {
            (Op::Const(bits), Ty::Bool) => (bits != 0).to_string(),
            (Op::Const(bits), Ty::Float) => format!("{:?}", f64::from_bits(bits)),
            (Op::Const(_), Ty::Ref) => "empty".to_owned(),
            (Op::Const(bits), _) => bits.cast_signed().to_string(),
            (Op::Input(index), _) => format!("in{index}"),
            (Op::Argument(index), _) => format!("arg{index}"),
            (Op::Context, _) => "context".to_owned(),
            _ => self.numbers.get(&value).map_or_else(|| format!("undefined({value})"), |number| format!("v{number}")),
        }
    }
}

fn in_brackets(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("({text})") }
}

fn name(op: Op) -> String {
    match op {
        Op::Unary(op) => op.to_string(),
        Op::Binary(op) => op.to_string(),
        Op::Math(routine) => routine.to_string(),
        Op::Patch(routine) => format!("patch_{routine}"),
        Op::Checked(op, _) => format!("checked_{op}"),
        Op::Reduce(op) => format!("reduce_{op}"),
        Op::Seq(op, class) => format!("{op}.{class}"),
        Op::Guard(_) => "guard".to_owned(),
        Op::Poll(_) => "poll".to_owned(),
        Op::Collect(_) => "collect".to_owned(),
        Op::Call(_) => "call".to_owned(),
        Op::Invoke(callee) => format!("invoke.{}", callee.helper),
        Op::Host(site, _) => format!("host.{site}"),
        // `Load(c0, 1)` becomes `load.c0.1`.
        other => format!("{other:?}").to_lowercase().replace(", ", ".").replace('(', ".").replace(')', ""),
    }
}
