//! Writes a thread's function as WGSL statements.
//!
//! A value is a `let`, unless it is used after its loop. A block's parameter also has a variable that jumps assign.

use std::collections::BTreeSet;
use std::fmt::Write;

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::grid::{IDLE, MOST_AXES, RAGGED};
use pyp_analyzer::ir::{Block, Class, End, Func, Op, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Binding;
use super::frame::Scope;
use super::operations::{self, type_name};
use super::structure::{self, Node, Structure};

pub fn write(scope: &Scope<'_>) -> String {
    let func = &scope.thread.func;
    let cfg = Cfg::new(func);
    let structure = structure::run(func, &cfg);
    let blocks = || cfg.order.iter().map(|&block| (block, &func.blocks[block]));
    let on_device = |value: &Value| !scope.parameters.is_known(func, *value);
    let defined = blocks().flat_map(|(_, data)| data.params.iter().chain(&data.insts)).copied();
    let defined: Vec<_> = defined.filter(|value| on_device(value) && func[*value].ty != Ty::Unit).collect();
    let escaping = blocks().flat_map(|(block, data)| {
        let used = data.insts.iter().flat_map(|&value| &func[value].args).chain(data.end.values());
        let cfg = &cfg;
        used.copied()
            .filter(move |&it| cfg.innermost(cfg.home(it)).is_some_and(|nest| !cfg.loops[nest].contains(block)))
    });
    let mut writer = Writer {
        scope,
        func,
        structure: &structure,
        numbers: defined.iter().copied().zip(0..).collect(),
        escaping: escaping.collect(),
        text: String::new(),
        depth: 1,
    };
    // naga computes with bare literals as it parses, and rejects some that it could run.
    let used = blocks().flat_map(|(_, data)| {
        let insts = data.insts.iter().filter(|value| on_device(value));
        insts.flat_map(|&value| &func[value].args).chain(data.end.values())
    });
    let integers: BTreeSet<_> =
        used.filter(|&&it| func[it].ty == Ty::Int).filter_map(|&it| func.int_constant(it)).collect();
    for integer in integers {
        writer.line(&format!("let {} = {};", integer_name(integer), operations::literal(integer)));
    }
    for value in defined {
        let (number, ty) = (writer.numbers[&value], type_name(func[value].ty));
        if func[value].op == Op::Param {
            writer.line(&format!("var next{number}: {ty};"));
        }
        if writer.escaping.contains(&value) {
            writer.line(&format!("var v{number}: {ty};"));
        }
    }
    (0..structure.flagged.len()).for_each(|flag| writer.line(&format!("var go{flag} = false;")));
    writer.nodes(&structure.nodes);
    writer.text
}

struct Writer<'a> {
    scope: &'a Scope<'a>,
    func: &'a Func,
    structure: &'a Structure,
    numbers: FxHashMap<Value, usize>,
    escaping: FxHashSet<Value>,
    text: String,
    depth: usize,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "{:1$}{line}", "", 4 * self.depth);
    }

    fn flag(&self, block: Block) -> Option<String> {
        self.structure.flagged.iter().position(|&other| other == block).map(|flag| format!("go{flag}"))
    }

    fn nested(&mut self, opening: &str, nodes: &[Node]) {
        self.line(opening);
        self.depth += 1;
        self.nodes(nodes);
        self.depth -= 1;
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Block(block) => self.block(*block),
                Node::Choose(block) => self.flag(*block).into_iter().for_each(|it| self.line(&format!("{it} = true;"))),
                Node::Break => self.line("break;"),
                Node::Continue => self.line("continue;"),
                Node::If(condition, yes, no) => {
                    self.nested(&format!("if {} {{", self.name(*condition)), yes);
                    self.nested("} else {", no);
                    self.line("}");
                }
                Node::Loop(body) => {
                    self.nested("loop {", body);
                    self.line("}");
                }
                Node::When(block, body) => {
                    self.nested(&format!("if {} {{", self.flag(*block).expect("it has a flag")), body);
                    self.line("}");
                }
            }
        }
    }

    fn block(&mut self, block: Block) {
        let (func, data) = (self.func, &self.func.blocks[block]);
        if let Some(flag) = self.flag(block) {
            self.line(&format!("{flag} = false;"));
        }
        data.params.iter().for_each(|&param| self.define(param, &format!("next{}", self.numbers[&param])));
        let parameters = self.scope.parameters;
        data.insts.iter().filter(|&&value| !parameters.is_known(func, value)).for_each(|&value| self.inst(value));
        match &data.end {
            End::Jump(target, args) => {
                for (param, &arg) in func.blocks[*target].params.iter().zip(args).filter(|(param, arg)| param != arg) {
                    self.line(&format!("next{} = {};", self.numbers[param], self.name(arg)));
                }
            }
            End::Return(values) => {
                (0..).zip(values).for_each(|(index, &it)| self.line(&format!("out{index} = {};", self.name(it))));
                self.line("return;");
            }
            End::Exit(exit) => match func.exits[*exit].cause {
                IDLE => self.line("return;"),
                cause => self.line(&format!("{} = false; return;", sticky_flag(cause))),
            },
            End::Branch(..) | End::Open => {}
        }
    }

    fn name(&self, value: Value) -> String {
        let inst = &self.func[value];
        match (self.scope.parameters.position(value), inst.op, inst.ty) {
            (Some(field), _, Ty::Bool) => format!("bool(p.u{field})"),
            (Some(field), _, Ty::Ref) => format!("u32(p.u{field})"),
            (Some(field), ..) => format!("p.u{field}"),
            (None, Op::Const(bits), Ty::Int) => integer_name(bits.cast_signed()),
            (None, Op::Const(_), Ty::Ref) => "u32(p.zero)".to_owned(),
            (None, Op::Const(bits), _) => (bits != 0).to_string(),
            (None, Op::Argument(word), _) => format!("x{}_{}", word as usize % MOST_AXES, word as usize / MOST_AXES),
            _ => format!("v{}", self.numbers[&value]),
        }
    }

    fn define(&mut self, value: Value, expression: &str) {
        let keyword = if self.escaping.contains(&value) { "" } else { "let " };
        self.line(&format!("{keyword}v{} = {expression};", self.numbers[&value]));
    }

    fn inst(&mut self, value: Value) {
        let (func, inst) = (self.func, &self.func[value]);
        let args: Vec<_> = inst.args.iter().map(|&arg| self.name(arg)).collect();
        let index = || format!("(u32({}) + u32({}))", args[0], args[1]);
        let expression = match inst.op {
            Op::Unary(op) => operations::unary(op, &args[0]),
            Op::Binary(op) => operations::binary(op, &args[0], &args[1], func[inst.args[0]].ty),
            Op::Select => format!("select({}, {}, {})", args[2], args[1], args[0]),
            Op::Fma => format!("{}({})", if self.scope.abilities.fuses { "fma" } else { "fused" }, args.join(", ")),
            Op::Math(routine) => format!("{routine}({})", args.join(", ")),
            Op::Patch(routine) => format!("patched_{routine}({})", args.join(", ")),
            Op::Len(_) => format!("i64(heads[{}] >> 32u)", args[0]),
            Op::Column(..) if self.scope.bindings.routes.is_empty() => "0li".to_owned(),
            Op::Column(..) => format!("i64(u32(heads[{}]))", args[0]),
            Op::Load(class, column) => {
                let (name, binding) = self.binding(class, column, inst.args[0]);
                operations::load(&name, binding, &index())
            }
            Op::Store(class, column) => {
                let store = if class == self.scope.rows {
                    format!("rows[{}] = {};", index(), operations::as_word(&args[2], func[inst.args[2]].ty))
                } else {
                    let (name, binding) = self.binding(class, column, inst.args[0]);
                    operations::store(&name, binding.storage, &index(), &args[2])
                };
                return self
                    .line(&args.get(3).map_or_else(|| store.clone(), |mask| format!("if {mask} {{ {store} }}")));
            }
            Op::Guard(exit) => return self.line(&format!("{} &= {};", sticky_flag(func.exits[exit].cause), args[0])),
            Op::Poll(_) => return self.line(&format!("fuel -= i32({}); if (fuel < 0) | !ok {{ return; }}", args[0])),
            op => unreachable!("no thread has {op:?}"),
        };
        self.define(value, &expression);
    }

    fn binding(&self, class: Class, column: u8, base: Value) -> (String, &Binding) {
        let bindings = self.scope.bindings;
        let index = bindings.position(class, column, self.func[self.func[base].args[0]].op).expect("it is bound");
        (format!("b{index}"), &bindings.all[index])
    }
}

fn integer_name(integer: i64) -> String {
    format!("{}{}", if integer < 0 { "minus" } else { "n" }, integer.unsigned_abs())
}

fn sticky_flag(cause: u32) -> &'static str {
    if cause == RAGGED { "as_guessed" } else { "ok" }
}
