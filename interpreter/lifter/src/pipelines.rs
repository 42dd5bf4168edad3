//! The calls that make the stages of a pipeline, and calls of `functools.partial` and `itemgetter` objects.
//!
//! Arguments that the real class would refuse, or that are out of the ordinary, are left to it.

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::ir::{Binary, Emit, Op, Value};
use rustpython_compiler_core::bytecode::Opcode;

use crate::builtin::{Builtin, Native};
use crate::calls::Arguments;
use crate::code::{Code, Instr, Name};
use crate::combinatorics::is_pool;
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::live::{IteratorKind, Look, Path, Step};
use crate::profile::Doubt;
use crate::region::{HostOp, HostSite, Region};
use crate::stages::{Form, Stage};
use crate::state::{ENDED, Object};
use crate::types::{LONGEST_TUPLE, SeqKind};
use crate::value::Val;

impl Lifter<'_> {
    /// `None` if there is no fast form. The last of `args` are those with `keywords`.
    pub(crate) fn make_stage(&mut self, stage: Stage, args: &[Val], keywords: &[String]) -> Flow<Option<Val>> {
        use Stage::*;
        let args = args.iter().map(|arg| self.narrow(arg)).collect::<Flow<Vec<_>>>()?;
        let (args, named) = args.split_at(args.len() - keywords.len());
        let keyword = |name: &str| keywords.iter().position(|it| it == name).map(|index| &named[index]);
        let known: &[&str] = match stage {
            Accumulate if args.len() == 1 => &["func", "initial"],
            Accumulate => &["initial"],
            Product => &["repeat"],
            _ => &[],
        };
        if args.len() > LONGEST_TUPLE || keywords.iter().any(|name| !known.contains(&name.as_str())) {
            return Ok(None);
        }
        let (fixed, changing) = match (stage, args) {
            (Map, [function, _, ..]) | (Filter | FilterFalse | StarMap | TakeWhile | DropWhile, [function, _]) => {
                ([vec![function.clone()], self.iterators(&args[1..])?].concat(), vec![])
            }
            (Compress, [_, _]) | (Pairwise, [_]) => (self.iterators(args)?, vec![]),
            (Accumulate, [items] | [items, _]) => {
                let [function, initial] =
                    [args.get(1).or(keyword("func")), keyword("initial")].map(|it| it.map_or(Val::None, Val::clone));
                (vec![function, self.iterator(items, false)?, initial], vec![])
            }
            (ISlice, [items, bounds @ ..]) if let Some(bounds) = self.slice_bounds(bounds)? => {
                let items = self.iterator(items, false)?;
                ([items].into_iter().chain(bounds.map(Val::Int)).collect(), vec![Val::Int(self.int(0))])
            }
            (Chain, _) => {
                let all = self.make_tuple(args)?;
                (vec![self.state.create(Object::Unrolled(all, 0))], vec![])
            }
            (Count, [] | [_] | [_, _]) if args.iter().all(|it| matches!(it, Val::Int(_) | Val::Float(_))) => {
                let [start, step] = [0, 1].map(|it| args.get(it).cloned().unwrap_or(Val::Int(self.int(it as i64))));
                (vec![step], vec![start])
            }
            (Repeat, [item]) => (vec![self.settle(item)?], vec![]),
            (Repeat, [item, Val::Int(times)]) => {
                (vec![self.settle(item)?], vec![Val::Int(self.with_int(Binary::Max, *times, 0))])
            }
            (Product, _) => {
                let times = keyword("repeat").map_or(Some(1), |times| self.small_constant(times));
                return self.make_combinatoric(stage, args, times.map(|times| times * args.len()));
            }
            (Combinations | Multisets | Permutations, [_, width]) => {
                let width = self.small_constant(width);
                return self.make_combinatoric(stage, &args[..1], width);
            }
            (Permutations, [pool]) if is_pool(pool) || matches!(pool, Val::Seq(..)) => {
                let len = Val::Int(self.length(pool)?);
                let width = self.small_constant(&len);
                return self.make_combinatoric(stage, args, width);
            }
            _ => return Ok(None),
        };
        let usable = !stage.calls() || self.may_be_stage_function(&fixed[0]);
        Ok(usable.then(|| self.create_stage(stage, fixed, changing, 0)))
    }

    /// `chain.from_iterable(source)`.
    pub(crate) fn flatten(&mut self, class: &Val, source: &Val) -> Flow<Option<Val>> {
        if !self.is_builtin(class, Builtin::Stage(Stage::Chain)) {
            return Ok(None);
        }
        let source = self.iterator(source, false)?;
        Ok(Some(self.create_stage(Stage::Chain, vec![source], vec![], 0)))
    }

    pub(crate) fn is_builtin(&mut self, val: &Val, wanted: Builtin) -> bool {
        let is_it = |look| matches!(look, Look::Native(Native { builtin, .. }) if builtin == Some(wanted));
        matches!(*val, Val::Entry(path) if is_it(self.glance(path)) && is_it(self.look(path)))
    }

    /// Whether this operand of a call is the NULL that stands for no receiver.
    pub(crate) fn is_null(&mut self, val: &Val) -> bool {
        match *val {
            Val::Entry(path) => self.glance(path) == Look::Unbound && self.look(path) == Look::Unbound,
            _ => *val == Val::Unbound,
        }
    }

    /// `stored` is how many positional arguments the object holds, and `names` its keywords.
    pub(crate) fn call_partial(
        &mut self,
        path: Path,
        (stored, names): (u8, &[Option<Name>]),
        mut arguments: Arguments,
        operands: usize,
    ) -> Flow<Val> {
        let (function, dict) = (self.path(Step::Callee(path)), self.path(Step::KeywordDefaults(path)));
        // The program can reach the keywords, and so could add one.
        self.canonical(dict);
        let first: Vec<_> = (0..stored).map(|index| Val::Entry(self.path(Step::Part(path, index.into())))).collect();
        arguments.values.splice(..0, first);
        for &name in names.iter().flatten() {
            if arguments.keywords.iter().any(|it| it == name.text) || !matches!(self.look(function), Look::Function(_))
            {
                return unsupported("these keywords of a `partial`");
            }
            arguments.values.push(self.keyword_default(path, name)?);
            arguments.keywords.push(name.text.to_owned());
        }
        self.call(&Val::Entry(function), arguments, operands)
    }

    pub(crate) fn get_items(&mut self, indexes: &[Option<i16>], arguments: &Arguments) -> Flow<Val> {
        let ([container], []) = (&arguments.values[..], &arguments.keywords[..]) else { return raises() };
        let container = self.narrow(container)?;
        let item = |&index: &i16| {
            let key = Val::Int(self.int(index.into()));
            self.subscript(&container, &key)
        };
        match &indexes.iter().flatten().map(item).collect::<Flow<Vec<_>>>()?[..] {
            [only] => Ok(only.clone()),
            several => self.make_tuple(several),
        }
    }

    /// A builtin such as `eval` looks at its caller, which must not come to be a frame of the prelude.
    pub(crate) fn may_be_stage_function(&mut self, function: &Val) -> bool {
        let path = match *function {
            Val::Entry(path) => path,
            Val::Object(_, example) => match self.live.pin_functions(example).first() {
                Some(&pinned) => self.path(Step::Pinned(pinned)),
                None => return false,
            },
            _ => return true,
        };
        self.glance(path).is_stage_function()
    }

    fn create_stage(&mut self, stage: Stage, fixed: Vec<Val>, changing: Vec<Val>, width: usize) -> Val {
        let form = Form::new(stage, fixed.len(), changing.len(), width);
        self.state.create(Object::Iterator(IteratorKind::Stage(form), [fixed, changing].concat()))
    }

    fn make_combinatoric(&mut self, stage: Stage, sources: &[Val], width: Option<usize>) -> Flow<Option<Val>> {
        let is_list = |val: &Val| matches!(val, Val::Seq(SeqKind::List, ..));
        let width = width.filter(|&width| stage.allows(width));
        let Some(width) = width.filter(|_| sources.iter().all(|it| is_pool(it) || is_list(it))) else {
            return unsupported("combinations of a length that varies, or of such an iterable");
        };
        let pool = |source| if is_list(source) { self.copy_as(SeqKind::Tuple, source) } else { Ok(source.clone()) };
        let mut pools = sources.iter().map(pool).collect::<Flow<Vec<_>>>()?;
        if stage == Stage::Product {
            pools = pools.into_iter().cycle().take(width).collect();
        }
        let digits = self.first_digits(stage, &pools, width)?;
        Ok(Some(self.create_stage(stage, pools, digits, width)))
    }

    fn small_constant(&self, val: &Val) -> Option<usize> {
        let &Val::Int(value) = val else { return None };
        u8::try_from(self.func.int_constant(value)?).ok().map(usize::from)
    }

    /// The start, the number of items that it takes at most, and the step.
    fn slice_bounds(&mut self, bounds: &[Val]) -> Flow<Option<[Value; 3]>> {
        let given = match bounds {
            [stop] => [&Val::None, stop, &Val::None],
            [start, stop] => [start, stop, &Val::None],
            [start, stop, step] => [start, stop, step],
            _ => return Ok(None),
        };
        let mut numbers = Vec::new();
        for (bound, (default, least)) in given.into_iter().zip([(0, 0), (ENDED, 0), (1, 1)]) {
            numbers.push(match *bound {
                Val::None => self.int(default),
                Val::Int(number) => {
                    let modest = self.between(number, least, ENDED);
                    self.guard_value(modest, number, Doubt::Raises)?
                }
                _ => return Ok(None),
            });
        }
        Ok(Some([numbers[0], self.max(numbers[0], numbers[1]), numbers[2]]))
    }
}

impl Code {
    /// Whether `pc` calls the global with this name on one argument, and its result is then the only one of a call.
    pub fn is_only_argument(&self, pc: u32, name: &str) -> bool {
        let is_call = |instr: &Instr| (instr.op, instr.arg) == (Opcode::Call, 1) && !instr.is_target;
        if self.at(pc).filter(is_call).and_then(|call| self.at(call.next)).filter(is_call).is_none() {
            return false;
        }
        // Going back through code without jumps, the callee is the third value that has been pushed.
        let mut pushed = 0;
        for instr in (0..pc).rev().filter_map(|start| self.at(start)) {
            pushed += instr.op.as_instruction().stack_effect(instr.arg);
            match instr.op {
                Opcode::LoadGlobal if pushed == 3 => return self.names[instr.arg as usize >> 1].text == name,
                Opcode::LoadName if pushed == 3 => return self.names[instr.arg as usize].text == name,
                _ if pushed >= 3 || instr.is_target => break,
                _ => {}
            }
        }
        false
    }
}

impl Region {
    /// Whether its loops do little but have the host work on strings, which is faster without copying them in and out.
    pub fn is_mostly_text(&self) -> bool {
        /// So many instructions take about as long as one such operation.
        const HOST_WORK: usize = 100;
        let is_on_text = |site: &HostSite| match site.op {
            HostOp::Call => site.operands[1].is_text(),
            op => matches!(op, HostOp::Format | HostOp::Stringify(_) | HostOp::Join),
        };
        let cfg = Cfg::new(&self.func);
        let ops: Vec<_> = cfg.loops.iter().flat_map(|nest| nest.insts(&self.func)).map(|it| self.func[it].op).collect();
        let texts = ops.iter().filter(|op| matches!(op, Op::Host(site, _) if is_on_text(&self.hosts[*site as usize])));
        ops.len() < HOST_WORK * texts.count()
            && cfg.loops.iter().all(|nest| nest.parent.is_none())
            && self.helpers.is_empty()
    }
}
